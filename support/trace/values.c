#include "support/trace/values.h"

/* Most words need no decoding, as their destination field names a higher register. */
bool word_sets_sp(uint32_t word)
{
	struct insn insn;

	if ((word >> 21) % GPR_COUNT > STACK_POINTER || word_moves_sp(word))
		return false;
	insn = decode(word);
	return insn_sets_sp(&insn);
}

static bool word_is(uint32_t word, enum opcode opcode)
{
	return (word & insn_table[opcode].mask) == insn_table[opcode].match;
}

bool word_sets_mask(uint32_t word)
{
	struct insn insn;

	if (!word_is(word, OP_rfe) && !word_is(word, OP_mtspr))
		return false;
	insn = decode(word);
	return insn_sets_mask(&insn);
}

uint32_t trace_block_value_count(const struct trace_block *block)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < block->insn_count; i++)
		count += word_sets_sp(block->words[i]) || word_sets_mask(block->words[i]);
	return count;
}
