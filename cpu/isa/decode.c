#include "cpu/isa/decode.h"

#include "support/base/bits.h"
#include "support/trace/trace.h"

const struct insn_info insn_table[OPCODE_COUNT] = {
#define INSN(name, mnemonic, match, mask, format, timing, meaning) \
	{ mnemonic, match, mask, FORMAT_##format, TIMING_##timing, EXPAND_##meaning },
#include "cpu/isa/insns.def"
#undef INSN
};

static uint32_t immediate(uint32_t word, enum format format)
{
	uint32_t half = word & 0xffff;

	if (format & OPERAND_SPLIT)
		half = (word >> 10 & 0xf800) | (word & 0x7ff);
	if (format & OPERAND_I)
		return sign_extend(half, 16);
	if (format & OPERAND_K)
		return half;
	if (format & OPERAND_L)
		return word & 0x3f;
	if (format & OPERAND_N)
		return sign_extend(word, 26) << 2;
	if (format & OPERAND_PAGE)
		return word << PAGE_BITS;
	return 0;
}

/* The rows are in order of their major opcode, so the search can start at the first of it. */
static uint32_t first_row(uint32_t word)
{
	uint32_t low = 0;
	uint32_t high = OP_illegal;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (insn_table[middle].match >> 26 < word >> 26)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct insn decode(uint32_t word)
{
	uint32_t row = first_row(word);

	while ((word & insn_table[row].mask) != insn_table[row].match)
		row++;
	return (struct insn){
		.word = word,
		.immediate = immediate(word, insn_table[row].format),
		.opcode = (uint8_t)row,
		.d = word >> 21 & 31,
		.a = word >> 16 & 31,
		.b = word >> 11 & 31,
	};
}

uint32_t insn_registers_written(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	uint64_t written = 0;

	if (info->format & OPERAND_D)
		written |= 1ULL << insn->d;
	if (info->format & OPERAND_D2)
		written |= 1ULL << insn_d2(insn);
	if (info->meaning == MEANING_JUMP && info->variant == JUMP_LINK)
		written |= 1ULL << LINK_REGISTER;
	return (uint32_t)written;
}

uint8_t insn_access(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	uint32_t kind = info->format & OPERAND_D ? ACCESS_READ : ACCESS_WRITE;
	uint32_t bytes = insn_datum(insn) & ~DATUM_SIGNED;

	return info->format & OPERAND_MEMORY ? (uint8_t)(kind | bytes * ACCESS_8) : 0;
}
