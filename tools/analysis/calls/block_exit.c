#include "tools/analysis/calls/block_exit.h"

#include "cpu/isa/decode.h"

struct block_exit block_exit_of(const struct trace_block *block, struct code_origin origin)
{
	bool has_slots = !(block->flags & BLOCK_NO_DELAY_SLOT);
	uint32_t index = block->insn_count - 1;
	struct insn insn = decode(block->words[index]);
	struct block_exit leaving = { .awaits_slot = has_slots && insn_is_jump(&insn) };

	if (has_slots && index) {
		struct insn before = decode(block->words[index - 1]);

		if (insn_is_jump(&before)) {
			insn = before;
			index--;
			leaving.awaits_slot = false;
		}
	}
	leaving.pc = block->pc + 4 * index;
	leaving.index = index;
	leaving.jumps = insn_is_jump(&insn);
	leaving.branches = insn_info(&insn)->opclass == OPCLASS_BRANCH;
	leaving.transfer = (struct control_transfer){ transfer_of(&insn, has_slots ? 8 : 4),
						      leaving.pc + (has_slots ? 8 : 4),
						      origin_plus(origin, index) };
	return leaving;
}
