/* Encodes the x86-64 instructions that the translator needs. Of those, only MOVBE is optional. */
#ifndef CPU_TRANSLATOR_X86_64_X86_H
#define CPU_TRANSLATOR_X86_64_X86_H

#include "cpu/translator/buffer.h"

enum x86_reg { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };
enum { XMM_COUNT = 16 };
enum x86_size { BYTE = 1, WORD = 2, DWORD = 4, QWORD = 8 };

/* Flipping the lowest bit negates a condition. */
enum x86_condition {
	IF_OVERFLOW = 0x0,
	IF_BELOW = 0x2,
	IF_ABOVE_OR_EQUAL = 0x3,
	IF_EQUAL = 0x4,
	IF_NOT_EQUAL = 0x5,
	IF_BELOW_OR_EQUAL = 0x6,
	IF_ABOVE = 0x7,
	IF_UNORDERED = 0xa,
	IF_LESS = 0xc,
	IF_GREATER_OR_EQUAL = 0xd,
	IF_LESS_OR_EQUAL = 0xe,
	IF_GREATER = 0xf,
	ALWAYS = 0x10,
};

enum x86_alu { ADD = 0, OR = 1, ADC = 2, AND = 4, SUB = 5, XOR = 6, CMP = 7 };
enum x86_shift { ROL = 0, ROR = 1, SHL = 4, SHR = 5, SAR = 7 };

/* Instructions of the form "opcode reg, r/m", as prefix, escape and opcode bytes. */
enum x86_opcode {
	LEA = 0x8d,
	IMUL = 0x0faf,
	BSF = 0x0fbc,
	BSR = 0x0fbd,
	MOVZX8 = 0x0fb6,
	MOVZX16 = 0x0fb7,
	MOVSX8 = 0x0fbe,
	MOVSX16 = 0x0fbf,
	MOVUPS = 0x0f10,
	MOVMSKPS = 0x0f50,
	PUNPCKLDQ = 0x660f62,
	PCMPEQD = 0x660f76,
	MOVAPS = 0x0f28,
	UCOMISS = 0x0f2e,
	UCOMISD = 0x660f2e,
	XORPS = 0x0f57,
	MOVD_TO_XMM = 0x660f6e,
	MOVD_FROM_XMM = 0x660f7e,
	CVTSI2SS = 0xf30f2a,
	CVTTSS2SI = 0xf30f2c,
	ADDSS = 0xf30f58,
	MULSS = 0xf30f59,
	CVTSS2SD = 0xf30f5a,
	SUBSS = 0xf30f5c,
	DIVSS = 0xf30f5e,
};

/* The counterpart of a single-precision instruction. Most differ in their prefix alone. */
static inline enum x86_opcode x86_double_of(enum x86_opcode single)
{
	return single == UCOMISS ? UCOMISD : (enum x86_opcode)(0xf20000 | (single & 0xffff));
}

enum x86_operand_kind { IN_REGISTER, IN_HIGH_BYTE, IN_MEMORY, IMMEDIATE };

/* A register, an immediate, or memory at base + (index << scale) + displacement. */
struct x86_operand {
	uint8_t kind;  /* enum x86_operand_kind */
	uint8_t reg;   /* the register, or the base */
	uint8_t index; /* RSP for none */
	uint8_t scale; /* as a shift */
	int32_t value; /* the immediate, or the displacement */
};

static inline struct x86_operand reg(uint32_t number)
{
	return (struct x86_operand){ .kind = IN_REGISTER, .reg = (uint8_t)number };
}

/* Bits 8 to 15 of RAX, RCX, RDX or RBX. Any other register of the instruction must be one too. */
static inline struct x86_operand high_byte(enum x86_reg number)
{
	return (struct x86_operand){ .kind = IN_HIGH_BYTE, .reg = (uint8_t)(number + RSP) };
}

static inline struct x86_operand imm(uint32_t value)
{
	return (struct x86_operand){ .kind = IMMEDIATE, .value = (int32_t)value };
}

static inline struct x86_operand indexed(enum x86_reg base, enum x86_reg index, uint8_t scale,
					 int64_t displacement)
{
	return (struct x86_operand){ IN_MEMORY, base, index, scale, (int32_t)displacement };
}

static inline struct x86_operand at(enum x86_reg base, int64_t displacement)
{
	return indexed(base, RSP, 0, displacement);
}

static inline bool same_operand(struct x86_operand a, struct x86_operand b)
{
	return a.kind == b.kind && a.reg == b.reg && a.index == b.index && a.value == b.value;
}

/* No function takes two operands in memory. */
void x86_mov(struct assembler *x, enum x86_size size, struct x86_operand to,
	     struct x86_operand from);
void x86_alu(struct assembler *x, enum x86_alu op, enum x86_size size, struct x86_operand to,
	     struct x86_operand from);
void x86_test(struct assembler *x, enum x86_size size, struct x86_operand operand, uint32_t mask);
void x86_op(struct assembler *x, enum x86_opcode opcode, uint32_t reg_number,
	    struct x86_operand other);
void x86_op64(struct assembler *x, enum x86_opcode opcode, uint32_t reg_number,
	      struct x86_operand other);

/* `count` is an immediate or RCX. */
void x86_shift(struct assembler *x, enum x86_shift op, enum x86_size size,
	       struct x86_operand operand, struct x86_operand count);

void x86_multiply(struct assembler *x, enum x86_reg number, uint32_t factor);

/* Both copy the bit to the carry flag, which IF_BELOW tests. */
void x86_test_bit(struct assembler *x, enum x86_reg number, uint32_t bit);
void x86_set_bit(struct assembler *x, enum x86_reg number, uint32_t bit);

void x86_mov64(struct assembler *x, enum x86_reg to, uint64_t value);

/* Moves 32 bits between a register and big-endian memory. Only for hosts that have MOVBE. */
void x86_movbe(struct assembler *x, struct x86_operand to, struct x86_operand from);
void x86_bswap(struct assembler *x, enum x86_reg number);
void x86_set(struct assembler *x, enum x86_condition condition, struct x86_operand byte);
void x86_cmov(struct assembler *x, enum x86_condition condition, enum x86_reg to,
	      struct x86_operand from);

/* Divides EAX by ECX into EAX. Keeps RDX. */
void x86_divide(struct assembler *x, bool is_signed);

void x86_push(struct assembler *x, enum x86_reg number);
void x86_pop(struct assembler *x, enum x86_reg number);
void x86_return(struct assembler *x);
void x86_call_indirect(struct assembler *x, struct x86_operand target);
void x86_jump_indirect(struct assembler *x, struct x86_operand target);

enum { X86_JUMP_BYTES = 5 };

/* x86_call and x86_jump return the position after the instruction, which x86_retarget takes. */
uint32_t x86_call(struct assembler *x, uint32_t target);
uint32_t x86_jump(struct assembler *x, enum x86_condition condition, uint32_t target);
void x86_retarget(const struct assembler *x, uint32_t jump, uint32_t target);

/* Replaces the last four bytes, a constant, of the instruction that ends at `end`. */
void x86_patch(const struct assembler *x, uint32_t end, uint32_t value);

#endif
