#include "cpu/isa/decode.h"

#include "support/base/bits.h"

const struct insn_info insn_table[OPCODE_COUNT] = {
#define INSN(name, mnemonic, match, mask, format, timing, operation) \
	{ mnemonic, match, mask, FORMAT_##format, TIMING_##timing, EXPAND_##operation },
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

/* The rows are sorted by major opcode. Finds the first row with the word's major opcode. */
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

/* The register's bit, or 0. The low half of an illegal instruction's pair may be past r31. */
static uint64_t gpr_if(bool condition, uint32_t number)
{
	return condition && number < GPR_COUNT ? (uint64_t)1 << number : 0;
}

static uint64_t destination(const struct insn *insn)
{
	enum format format = insn_info(insn)->format;

	return gpr_if(format & OPERAND_D, insn->d) | gpr_if(format & OPERAND_D2, insn_d2(insn));
}

uint64_t insn_reads(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	bool accumulates = insn->opcode == OP_madd_s || insn->opcode == OP_madd_d;
	bool reads_flag = info->opclass == OPCLASS_BRANCH || insn->opcode == OP_cmov ||
			  insn->opcode == OP_mfspr;

	return gpr_if(info->format & OPERAND_A, insn->a) |
	       gpr_if(info->format & OPERAND_B, insn->b) |
	       gpr_if(info->format & OPERAND_A2, insn_a2(insn)) |
	       gpr_if(info->format & OPERAND_B2, insn_b2(insn)) |
	       (accumulates ? destination(insn) : 0) | (reads_flag ? FLAG_BIT : 0);
}

uint64_t insn_writes(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	bool links = info->opclass == OPCLASS_JUMP && info->variant == JUMP_LINK;
	bool writes_flag = info->opclass == OPCLASS_COMPARE || info->timing == TIMING_FCMP ||
			   insn->opcode == OP_swa || insn->opcode == OP_mtspr ||
			   insn->opcode == OP_rfe;

	return destination(insn) | gpr_if(links, LINK_REGISTER) | (writes_flag ? FLAG_BIT : 0);
}

uint8_t insn_access(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	uint32_t kind = info->format & OPERAND_D ? ACCESS_READ : ACCESS_WRITE;
	uint32_t bytes = datum_bytes(insn_datum(insn));

	return info->format & OPERAND_MEMORY ? (uint8_t)(kind | bytes * ACCESS_8) : 0;
}
