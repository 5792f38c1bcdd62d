/* Decodes instruction words into rows of cpu/isa/insns.def and their operands. */
#ifndef CPU_ISA_DECODE_H
#define CPU_ISA_DECODE_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/isa/abi.h"
#include "cpu/isa/memory.h"

enum opcode {
#define INSN(name, ...) OP_##name,
#include "cpu/isa/insns.def"
#undef INSN
	OPCODE_COUNT
};

/* A format is the set of its operands. */
enum operand {
	OPERAND_D = 1 << 0, /* register written */
	OPERAND_A = 1 << 1, /* registers read */
	OPERAND_B = 1 << 2,
	OPERAND_D2 = 1 << 3, /* the low halves of register pairs */
	OPERAND_A2 = 1 << 4,
	OPERAND_B2 = 1 << 5,
	OPERAND_I = 1 << 6,	  /* signed, 16 bits */
	OPERAND_K = 1 << 7,	  /* unsigned, 16 bits */
	OPERAND_L = 1 << 8,	  /* shift count */
	OPERAND_N = 1 << 9,	  /* distance of a jump */
	OPERAND_PAGE = 1 << 10,	  /* distance in pages */
	OPERAND_SPLIT = 1 << 11,  /* the top five bits of I or K stand in D's field */
	OPERAND_MEMORY = 1 << 12, /* a memory operand, I(rA) */
};

enum format {
	FORMAT_NONE = 0,
	FORMAT_K = OPERAND_K,
	FORMAT_N = OPERAND_N,
	FORMAT_B = OPERAND_B,
	FORMAT_D = OPERAND_D,
	FORMAT_D_K = OPERAND_D | OPERAND_K,
	FORMAT_D_PAGE = OPERAND_D | OPERAND_PAGE,
	FORMAT_D_A = OPERAND_D | OPERAND_A,
	FORMAT_D_A_B = FORMAT_D_A | OPERAND_B,
	FORMAT_D_A_I = FORMAT_D_A | OPERAND_I,
	FORMAT_D_A_K = FORMAT_D_A | OPERAND_K,
	FORMAT_D_A_L = FORMAT_D_A | OPERAND_L,
	FORMAT_A_B = OPERAND_A | OPERAND_B,
	FORMAT_A_I = OPERAND_A | OPERAND_I,
	FORMAT_A_B_K = FORMAT_A_B | OPERAND_K | OPERAND_SPLIT,
	FORMAT_D_MEM = FORMAT_D_A_I | OPERAND_MEMORY,
	FORMAT_MEM_B = FORMAT_A_B | OPERAND_I | OPERAND_SPLIT | OPERAND_MEMORY,
	FORMAT_DD_A = FORMAT_D_A | OPERAND_D2,
	FORMAT_D_AA = FORMAT_D_A | OPERAND_A2,
	FORMAT_DD_AA = FORMAT_DD_A | OPERAND_A2,
	FORMAT_AA_BB = FORMAT_A_B | OPERAND_A2 | OPERAND_B2,
	FORMAT_DD_AA_BB = FORMAT_DD_AA | FORMAT_AA_BB,
};

/* The classes of instruction that the timing models distinguish. */
enum timing_class {
	TIMING_ALU,
	TIMING_MUL,
	TIMING_DIV,
	TIMING_FADD,
	TIMING_FMUL,
	TIMING_FDIV,
	TIMING_FCONV,
	TIMING_FCMP,
	TIMING_LOAD,
	TIMING_STORE,
	TIMING_SWA,
	TIMING_MSYNC,
	TIMING_JUMP,
	TIMING_JR,
	TIMING_BRANCH,
	TIMING_MFSPR,
	TIMING_MTSPR,
	TIMING_RFE,
};

/* An operation is a class and a variant: ARITH(ADD) is OPCLASS_ARITH and ARITH_ADD. */
enum opclass {
	OPCLASS_ARITH,
	OPCLASS_LOGIC,
	OPCLASS_EXTEND,
	OPCLASS_CONSTANT,
	OPCLASS_COMPARE,
	OPCLASS_MAC,
	OPCLASS_READ,
	OPCLASS_WRITE,
	OPCLASS_ATOMIC,
	OPCLASS_JUMP,
	OPCLASS_BRANCH,
	OPCLASS_SINGLE,
	OPCLASS_DOUBLE,
	OPCLASS_SYSTEM,
};

static inline bool is_float(enum opclass opclass)
{
	return opclass == OPCLASS_SINGLE || opclass == OPCLASS_DOUBLE;
}

/* The variant of ARITH. These operations set carry or overflow; those of LOGIC do not. */
enum arith { ARITH_ADD, ARITH_ADDC, ARITH_SUB, ARITH_MUL, ARITH_MULU, ARITH_DIV, ARITH_DIVU };

enum logic {
	LOGIC_AND,
	LOGIC_OR,
	LOGIC_XOR,
	LOGIC_SLL,
	LOGIC_SRL,
	LOGIC_SRA,
	LOGIC_ROR,
	LOGIC_CMOV,
	LOGIC_FF1,
	LOGIC_FL1,
};

enum compare {
	COMPARE_EQ,
	COMPARE_NE,
	COMPARE_GTU,
	COMPARE_GEU,
	COMPARE_LTU,
	COMPARE_LEU,
	COMPARE_GTS,
	COMPARE_GES,
	COMPARE_LTS,
	COMPARE_LES,
};

/* The variant of EXTEND, READ and WRITE: a size in bytes, plus DATUM_SIGNED. */
enum datum {
	DATUM_SIGNED = 8,
	DATUM_U8 = 1,
	DATUM_U16 = 2,
	DATUM_U32 = 4,
	DATUM_S8 = DATUM_U8 | DATUM_SIGNED,
	DATUM_S16 = DATUM_U16 | DATUM_SIGNED,
};

/* The variant of SINGLE and DOUBLE. Those from FP_EQ on set the flag and no register. */
enum fp_op {
	FP_ADD,
	FP_SUB,
	FP_MUL,
	FP_DIV,
	FP_MADD,
	FP_ITOF,
	FP_FTOI,
	FP_WIDEN,
	FP_NARROW,
	FP_EQ,
	FP_NE,
	FP_GT,
	FP_GE,
	FP_LT,
	FP_LE,
	FP_UEQ,
	FP_UNE,
	FP_UGT,
	FP_UGE,
	FP_ULT,
	FP_ULE,
	FP_UN,
};

enum constant { CONSTANT_HIGH, CONSTANT_PAGE };
enum mac { MAC_ADD, MAC_SUB, MAC_ADDU, MAC_SUBU, MAC_SET, MAC_SETU, MAC_READ };
enum atomic { ATOMIC_LOAD, ATOMIC_STORE };
enum jump { JUMP_PLAIN, JUMP_LINK };
enum branch { BRANCH_CLEAR, BRANCH_SET };

enum system {
	SYSTEM_NOP,
	SYSTEM_SYNC,
	SYSTEM_CALL,
	SYSTEM_TRAP,
	SYSTEM_RETURN,
	SYSTEM_FROM_SPR,
	SYSTEM_TO_SPR,
	SYSTEM_ILLEGAL,
};

/* Turns a row's last column into "class, variant": write EXPAND_##operation. */
#define EXPAND_ARITH(variant) OPCLASS_ARITH, ARITH_##variant
#define EXPAND_LOGIC(variant) OPCLASS_LOGIC, LOGIC_##variant
#define EXPAND_EXTEND(variant) OPCLASS_EXTEND, DATUM_##variant
#define EXPAND_CONSTANT(variant) OPCLASS_CONSTANT, CONSTANT_##variant
#define EXPAND_COMPARE(variant) OPCLASS_COMPARE, COMPARE_##variant
#define EXPAND_MAC(variant) OPCLASS_MAC, MAC_##variant
#define EXPAND_READ(variant) OPCLASS_READ, DATUM_##variant
#define EXPAND_WRITE(variant) OPCLASS_WRITE, DATUM_##variant
#define EXPAND_ATOMIC(variant) OPCLASS_ATOMIC, ATOMIC_##variant
#define EXPAND_JUMP(variant) OPCLASS_JUMP, JUMP_##variant
#define EXPAND_BRANCH(variant) OPCLASS_BRANCH, BRANCH_##variant
#define EXPAND_SINGLE(variant) OPCLASS_SINGLE, FP_##variant
#define EXPAND_DOUBLE(variant) OPCLASS_DOUBLE, FP_##variant
#define EXPAND_SYSTEM(variant) OPCLASS_SYSTEM, SYSTEM_##variant

struct insn_info {
	const char *mnemonic;
	uint32_t match, mask;
	enum format format;
	enum timing_class timing;
	enum opclass opclass;
	uint32_t variant;
};

extern const struct insn_info insn_table[OPCODE_COUNT];

struct insn {
	uint32_t word;
	uint32_t immediate; /* extended; distances are in bytes */
	uint8_t opcode;	    /* enum opcode */
	uint8_t d, a, b;    /* the three register fields, whether or not the format uses them */
};

/* A word that is no instruction gives OP_illegal. */
struct insn decode(uint32_t word);

enum { NOP_WORD = 0x15000000 }; /* l.nop 0 */

static inline const struct insn_info *insn_info(const struct insn *insn)
{
	return &insn_table[insn->opcode];
}

/* The low half of a pair is one or two registers after the high half, and may be past r31. */
static inline uint32_t insn_d2(const struct insn *insn)
{
	return insn->d + 1U + (insn->word >> 10 & 1);
}

static inline uint32_t insn_a2(const struct insn *insn)
{
	return insn->a + 1U + (insn->word >> 9 & 1);
}

static inline uint32_t insn_b2(const struct insn *insn)
{
	return insn->b + 1U + (insn->word >> 8 & 1);
}

static inline bool insn_is_jump(const struct insn *insn)
{
	enum opclass opclass = insn_info(insn)->opclass;

	return opclass == OPCLASS_JUMP || opclass == OPCLASS_BRANCH;
}

/*
 * Def-use. In a register set, bit n stands for rn and FLAG_BIT for SR[F]. l.mfspr counts as reading
 * the flag and l.mtspr as writing it, since the register may be SR. Not counted: carry, overflow,
 * the MAC, the GPRs as SPRs, and the registers of l.nop's calls to the simulator.
 */
enum { FLAG_REGISTER = GPR_COUNT };
#define FLAG_BIT ((uint64_t)1 << FLAG_REGISTER)

uint64_t insn_reads(const struct insn *insn);
uint64_t insn_writes(const struct insn *insn);

/* insn_writes without the flag. */
static inline uint32_t insn_registers_written(const struct insn *insn)
{
	return (uint32_t)insn_writes(insn);
}

/* What a load, store or atomic instruction moves. */
static inline enum datum insn_datum(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);

	return info->opclass == OPCLASS_ATOMIC ? DATUM_U32 : (enum datum)info->variant;
}

static inline uint32_t datum_bytes(enum datum datum)
{
	return datum & ~DATUM_SIGNED;
}

/* The instruction's data access as enum access_bits, or 0. */
uint8_t insn_access(const struct insn *insn);

#endif
