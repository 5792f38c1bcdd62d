#include "support/trace/values.h"

bool word_sets_sp(uint32_t word)
{
	struct insn insn = decode(word);

	return insn_sets_sp(&insn);
}

bool word_sets_mask(uint32_t word)
{
	struct insn insn = decode(word);

	return insn_sets_mask(&insn);
}

uint32_t trace_block_value_count(const struct trace_block *block)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct insn insn = decode(block->words[i]);

		count += insn_has_value(&insn);
	}
	return count;
}
