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

/* l.mtspr's constant has its top five bits in the field of rD, and the rest at the bottom. */
bool word_sets_mask(uint32_t word)
{
	const uint32_t constant_bits = 0x1fU << 21 | 0x7ff;

	return word_is(word, OP_rfe) ||
	       (word_is(word, OP_mtspr) && !(word & constant_bits & ~SPR_SR));
}

uint32_t trace_block_value_count(const struct trace_block *block)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < block->insn_count; i++)
		count += word_sets_sp(block->words[i]) || word_sets_mask(block->words[i]);
	return count;
}
