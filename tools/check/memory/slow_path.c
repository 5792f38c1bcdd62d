/* Checks instructions one by one: the specification of what fast_path.c does for whole blocks. */
#include "tools/check/memory/checker.h"

static void finish_jump(struct checker *checker)
{
	stacks_see_jump(checker, checker->jump);
	checker->jump.kind = JUMP_NONE;
}

/* A call or return takes effect after its delay slot, which often moves r1. */
static void see_control_flow(struct checker *checker, const struct executed *executed)
{
	if (checker->jump.kind != JUMP_NONE)
		finish_jump(checker);
	if (!insn_is_jump(executed->insn))
		return;
	checker->jump =
		(struct jump_site){ jump_kind_of(executed->insn, checker->flags), executed->pc };
	if (checker->flags & BLOCK_NO_DELAY_SLOT)
		finish_jump(checker);
}

static void check_instruction(struct checker *checker, const struct executed *executed)
{
	stacks_see_instruction(checker, executed);
	taints_see_instruction(checker, executed);
	see_control_flow(checker, executed);
}

void check_instructions(struct checker *checker, const struct trace_block *block,
			const struct insn *insns, const uint32_t *addresses, uint32_t first)
{
	bool faults = block->flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT);

	checker->flags = block->flags;
	if (!first) {
		taints_start_block(&checker->taints);
		stacks_start_block(&checker->stacks);
	}
	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct executed executed = { .insn = &insns[i],
					     .pc = block->pc + 4 * i,
					     .access = block->accesses[i] };

		if (executed.access) {
			executed.address = *addresses++;
			executed.physical_address = physical_address_of(checker, executed.address);
			executed.width = access_width(executed.access);
		}
		if (i < first)
			continue;
		if (!faults || i + 1 < block->insn_count)
			check_instruction(checker, &executed);
		else if (executed.access)
			check_faulted_access(checker, &executed);
		checker->last_pc = executed.pc;
	}
	set_slow_flag(checker, SLOW_DELAY_SLOT, checker->jump.kind != JUMP_NONE);
}
