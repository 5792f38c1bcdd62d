#include "cpu/translator/x86_64/x86.h"

enum { REX = 0x40, REX_W = 8, OPERAND_SIZE_PREFIX = 0x66, ESCAPE = 0x0f, LONG_ESCAPE = 0x38 };

static void put8(struct assembler *x, uint32_t byte)
{
	x->code[x->position++] = (uint8_t)byte;
}

static void put32(struct assembler *x, uint32_t value)
{
	uint8_t *bytes = x->code + x->position;

	for (uint32_t i = 0; i < 4; i++)
		bytes[i] = (uint8_t)(value >> 8 * i);
	x->position += 4;
}

static bool fits_a_byte(int32_t value)
{
	return value == (int8_t)value;
}

static void put_address(struct assembler *x, uint32_t field, struct x86_operand operand)
{
	bool needs_sib = operand.index != RSP || operand.reg % 8 == RSP;
	uint32_t mode = fits_a_byte(operand.value) ? 1 : 2;

	if (!operand.value && operand.reg % 8 != RBP)
		mode = 0;
	put8(x, mode << 6 | field % 8 << 3 | (needs_sib ? RSP : operand.reg % 8));
	if (needs_sib)
		put8(x, operand.scale << 6 | operand.index % 8 << 3 | operand.reg % 8);
	if (mode == 1)
		put8(x, (uint32_t)operand.value);
	else if (mode == 2)
		put32(x, (uint32_t)operand.value);
}

/* `field` is a register or an opcode extension. BYTE forces the prefix that SIL and DIL need. */
static void encode(struct assembler *x, enum x86_size size, uint32_t opcode, uint32_t field,
		   struct x86_operand operand)
{
	uint32_t rex = (size == QWORD ? REX_W : 0) | field / 8 << 2 | operand.reg / 8U |
		       (operand.kind == IN_MEMORY ? operand.index / 8U << 1 : 0);

	if (size == WORD)
		put8(x, OPERAND_SIZE_PREFIX);
	if (opcode >> 16)
		put8(x, opcode >> 16);
	if (rex ||
	    (size == BYTE && (field >= RSP || (operand.kind == IN_REGISTER && operand.reg >= RSP))))
		put8(x, REX | rex);
	if (opcode >> 8)
		put8(x, ESCAPE);
	if (opcode >> 8 == LONG_ESCAPE)
		put8(x, LONG_ESCAPE);
	put8(x, opcode);
	if (operand.kind != IN_MEMORY)
		put8(x, 0xc0 | field % 8 << 3 | operand.reg % 8);
	else
		put_address(x, field, operand);
}

/* For opcodes that come as a pair: one for bytes, and the next for all other sizes. */
static void encode_sized(struct assembler *x, enum x86_size size, uint32_t opcode, uint32_t field,
			 struct x86_operand operand)
{
	encode(x, size, opcode + (size != BYTE), field, operand);
}

static void encode_in_opcode(struct assembler *x, enum x86_size size, uint32_t opcode,
			     uint32_t number)
{
	uint32_t rex = (size == QWORD ? REX_W : 0) | number / 8;

	if (rex)
		put8(x, REX | rex);
	if (opcode >> 8)
		put8(x, ESCAPE);
	put8(x, opcode + number % 8);
}

static void put_immediate(struct assembler *x, enum x86_size size, uint32_t value)
{
	if (size >= DWORD) {
		put32(x, value);
		return;
	}
	put8(x, value);
	if (size == WORD)
		put8(x, value >> 8);
}

void x86_mov(struct assembler *x, enum x86_size size, struct x86_operand to,
	     struct x86_operand from)
{
	if (same_operand(to, from))
		return;
	if (from.kind == IMMEDIATE) {
		if (to.kind == IN_REGISTER && size == DWORD)
			encode_in_opcode(x, size, 0xb8, to.reg);
		else
			encode_sized(x, size, 0xc6, 0, to);
		put_immediate(x, size, (uint32_t)from.value);
	} else if (from.kind == IN_REGISTER) {
		encode_sized(x, size, 0x88, from.reg, to);
	} else {
		encode_sized(x, size, 0x8a, to.reg, from);
	}
}

void x86_alu(struct assembler *x, enum x86_alu op, enum x86_size size, struct x86_operand to,
	     struct x86_operand from)
{
	x->flags_changed = true;
	if (from.kind == IN_REGISTER) {
		encode_sized(x, size, op << 3, from.reg, to);
	} else if (from.kind == IN_MEMORY) {
		encode_sized(x, size, op << 3 | 2, to.reg, from);
	} else if (size != BYTE && fits_a_byte(from.value)) {
		encode(x, size, 0x83, op, to);
		put8(x, (uint32_t)from.value);
	} else {
		encode_sized(x, size, 0x80, op, to);
		put_immediate(x, size, (uint32_t)from.value);
	}
}

void x86_test(struct assembler *x, enum x86_size size, struct x86_operand operand, uint32_t mask)
{
	x->flags_changed = true;
	encode_sized(x, size, 0xf6, 0, operand);
	put_immediate(x, size, mask);
}

static bool changes_flags(enum x86_opcode opcode)
{
	return opcode == IMUL || opcode == BSF || opcode == BSR || opcode == UCOMISS ||
	       opcode == UCOMISD;
}

void x86_op(struct assembler *x, enum x86_opcode opcode, uint32_t reg_number,
	    struct x86_operand other)
{
	x->flags_changed |= changes_flags(opcode);
	encode(x, opcode == MOVZX8 || opcode == MOVSX8 ? BYTE : DWORD, opcode, reg_number, other);
}

void x86_op64(struct assembler *x, enum x86_opcode opcode, uint32_t reg_number,
	      struct x86_operand other)
{
	x->flags_changed |= changes_flags(opcode);
	encode(x, QWORD, opcode, reg_number, other);
}

void x86_shift(struct assembler *x, enum x86_shift op, enum x86_size size,
	       struct x86_operand operand, struct x86_operand count)
{
	x->flags_changed = true;
	encode_sized(x, size, count.kind == IMMEDIATE ? 0xc0 : 0xd2, op, operand);
	if (count.kind == IMMEDIATE)
		put8(x, (uint32_t)count.value);
}

void x86_multiply(struct assembler *x, enum x86_reg number, uint32_t factor)
{
	x->flags_changed = true;
	encode(x, DWORD, 0x69, number, reg(number));
	put32(x, factor);
}

enum bit_operation { BT = 4, BTS = 5 };

static void encode_bit(struct assembler *x, enum bit_operation op, enum x86_reg number,
		       uint32_t bit)
{
	x->flags_changed = true;
	encode(x, QWORD, 0x0fba, op, reg(number));
	put8(x, bit);
}

void x86_test_bit(struct assembler *x, enum x86_reg number, uint32_t bit)
{
	encode_bit(x, BT, number, bit);
}

void x86_set_bit(struct assembler *x, enum x86_reg number, uint32_t bit)
{
	encode_bit(x, BTS, number, bit);
}

void x86_mov64(struct assembler *x, enum x86_reg to, uint64_t value)
{
	encode_in_opcode(x, QWORD, 0xb8, to);
	put32(x, (uint32_t)value);
	put32(x, (uint32_t)(value >> 32));
}

void x86_movbe(struct assembler *x, struct x86_operand to, struct x86_operand from)
{
	enum { LOAD = 0xf0, STORE = 0xf1 };

	if (to.kind == IN_REGISTER)
		encode(x, DWORD, LONG_ESCAPE << 8 | LOAD, to.reg, from);
	else
		encode(x, DWORD, LONG_ESCAPE << 8 | STORE, from.reg, to);
}

void x86_bswap(struct assembler *x, enum x86_reg number)
{
	encode_in_opcode(x, DWORD, 0x0fc8, number);
}

void x86_set(struct assembler *x, enum x86_condition condition, struct x86_operand byte)
{
	encode(x, BYTE, 0x0f90 + condition, 0, byte);
}

void x86_cmov(struct assembler *x, enum x86_condition condition, enum x86_reg to,
	      struct x86_operand from)
{
	encode(x, DWORD, 0x0f40 + condition, to, from);
}

void x86_divide(struct assembler *x, bool is_signed)
{
	enum { CDQ = 0x99, DIV = 6, IDIV = 7 };

	x->flags_changed = true;
	x86_push(x, RDX);
	if (is_signed)
		put8(x, CDQ);
	else
		x86_mov(x, DWORD, reg(RDX), imm(0));
	encode(x, DWORD, 0xf7, is_signed ? IDIV : DIV, reg(RCX));
	x86_pop(x, RDX);
}

void x86_push(struct assembler *x, enum x86_reg number)
{
	encode_in_opcode(x, DWORD, 0x50, number);
}

void x86_pop(struct assembler *x, enum x86_reg number)
{
	encode_in_opcode(x, DWORD, 0x58, number);
}

void x86_return(struct assembler *x)
{
	put8(x, 0xc3);
}

uint32_t x86_call(struct assembler *x, uint32_t target)
{
	x->flags_changed = true;
	put8(x, 0xe8);
	put32(x, target - (x->position + 4));
	return x->position;
}

void x86_call_indirect(struct assembler *x, struct x86_operand target)
{
	x->flags_changed = true;
	encode(x, DWORD, 0xff, 2, target);
}

void x86_jump_indirect(struct assembler *x, struct x86_operand target)
{
	encode(x, DWORD, 0xff, 4, target);
}

uint32_t x86_jump(struct assembler *x, enum x86_condition condition, uint32_t target)
{
	if (condition != ALWAYS)
		put8(x, ESCAPE);
	put8(x, condition == ALWAYS ? 0xe9 : 0x80 + condition);
	put32(x, target - (x->position + 4));
	return x->position;
}

void x86_patch(const struct assembler *x, uint32_t end, uint32_t value)
{
	struct assembler patch = { .code = x->code, .position = end - 4 };

	put32(&patch, value);
}

void x86_retarget(const struct assembler *x, uint32_t jump, uint32_t target)
{
	x86_patch(x, jump, target - jump);
}
