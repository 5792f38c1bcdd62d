#include "cpu/translator/x86_64/x86.h"

enum { REX = 0x40, REX_W = 8, OPERAND_SIZE_PREFIX = 0x66, ESCAPE = 0x0f, LONG_ESCAPE = 0x38 };

static void put8(struct x86 *x, uint32_t byte)
{
	x->code[x->position++] = (uint8_t)byte;
}

static void put32(struct x86 *x, uint32_t value)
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

static void put_address(struct x86 *x, uint32_t field, struct place place)
{
	bool needs_sib = place.index != RSP || place.reg % 8 == RSP;
	uint32_t mode = fits_a_byte(place.value) ? 1 : 2;

	if (!place.value && place.reg % 8 != RBP)
		mode = 0;
	put8(x, mode << 6 | field % 8 << 3 | (needs_sib ? RSP : place.reg % 8));
	if (needs_sib)
		put8(x, place.scale << 6 | place.index % 8 << 3 | place.reg % 8);
	if (mode == 1)
		put8(x, (uint32_t)place.value);
	else if (mode == 2)
		put32(x, (uint32_t)place.value);
}

/* `field` is a register or an opcode extension. BYTE forces the prefix that SIL and DIL need. */
static void encode(struct x86 *x, enum x86_size size, uint32_t opcode, uint32_t field,
		   struct place place)
{
	uint32_t rex = (size == QWORD ? REX_W : 0) | field / 8 << 2 | place.reg / 8U |
		       (place.kind == IN_MEMORY ? place.index / 8U << 1 : 0);

	if (size == WORD)
		put8(x, OPERAND_SIZE_PREFIX);
	if (opcode >> 16)
		put8(x, opcode >> 16);
	if (rex ||
	    (size == BYTE && (field >= RSP || (place.kind == IN_REGISTER && place.reg >= RSP))))
		put8(x, REX | rex);
	if (opcode >> 8)
		put8(x, ESCAPE);
	if (opcode >> 8 == LONG_ESCAPE)
		put8(x, LONG_ESCAPE);
	put8(x, opcode);
	if (place.kind == IN_REGISTER)
		put8(x, 0xc0 | field % 8 << 3 | place.reg % 8);
	else
		put_address(x, field, place);
}

/* For opcodes that come as a pair: one for bytes, and the next for all other sizes. */
static void encode_sized(struct x86 *x, enum x86_size size, uint32_t opcode, uint32_t field,
			 struct place place)
{
	encode(x, size, opcode + (size != BYTE), field, place);
}

static void encode_in_opcode(struct x86 *x, enum x86_size size, uint32_t opcode, uint32_t number)
{
	uint32_t rex = (size == QWORD ? REX_W : 0) | number / 8;

	if (rex)
		put8(x, REX | rex);
	if (opcode >> 8)
		put8(x, ESCAPE);
	put8(x, opcode + number % 8);
}

static void put_immediate(struct x86 *x, enum x86_size size, uint32_t value)
{
	if (size >= DWORD) {
		put32(x, value);
		return;
	}
	put8(x, value);
	if (size == WORD)
		put8(x, value >> 8);
}

void x86_mov(struct x86 *x, enum x86_size size, struct place to, struct place from)
{
	if (same_place(to, from))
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

void x86_alu(struct x86 *x, enum x86_alu op, enum x86_size size, struct place to, struct place from)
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

void x86_test(struct x86 *x, enum x86_size size, struct place place, uint32_t mask)
{
	x->flags_changed = true;
	encode_sized(x, size, 0xf6, 0, place);
	put_immediate(x, size, mask);
}

static bool changes_flags(enum x86_opcode opcode)
{
	return opcode == IMUL || opcode == BSF || opcode == BSR || opcode == UCOMISS ||
	       opcode == UCOMISD;
}

void x86_op(struct x86 *x, enum x86_opcode opcode, uint32_t reg_number, struct place other)
{
	x->flags_changed |= changes_flags(opcode);
	encode(x, opcode == MOVZX8 || opcode == MOVSX8 ? BYTE : DWORD, opcode, reg_number, other);
}

void x86_op64(struct x86 *x, enum x86_opcode opcode, uint32_t reg_number, struct place other)
{
	x->flags_changed |= changes_flags(opcode);
	encode(x, QWORD, opcode, reg_number, other);
}

void x86_shift(struct x86 *x, enum x86_shift op, enum x86_size size, struct place place,
	       struct place count)
{
	x->flags_changed = true;
	encode_sized(x, size, count.kind == IMMEDIATE ? 0xc0 : 0xd2, op, place);
	if (count.kind == IMMEDIATE)
		put8(x, (uint32_t)count.value);
}

void x86_mov64(struct x86 *x, enum x86_reg to, uint64_t value)
{
	encode_in_opcode(x, QWORD, 0xb8, to);
	put32(x, (uint32_t)value);
	put32(x, (uint32_t)(value >> 32));
}

void x86_movbe(struct x86 *x, struct place to, struct place from)
{
	enum { LOAD = 0xf0, STORE = 0xf1 };

	if (to.kind == IN_REGISTER)
		encode(x, DWORD, LONG_ESCAPE << 8 | LOAD, to.reg, from);
	else
		encode(x, DWORD, LONG_ESCAPE << 8 | STORE, from.reg, to);
}

void x86_bswap(struct x86 *x, enum x86_reg number)
{
	encode_in_opcode(x, DWORD, 0x0fc8, number);
}

void x86_set(struct x86 *x, enum x86_condition condition, struct place byte)
{
	encode(x, BYTE, 0x0f90 + condition, 0, byte);
}

void x86_cmov(struct x86 *x, enum x86_condition condition, enum x86_reg to, struct place from)
{
	encode(x, DWORD, 0x0f40 + condition, to, from);
}

void x86_divide(struct x86 *x, bool is_signed)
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

void x86_push(struct x86 *x, enum x86_reg number)
{
	encode_in_opcode(x, DWORD, 0x50, number);
}

void x86_pop(struct x86 *x, enum x86_reg number)
{
	encode_in_opcode(x, DWORD, 0x58, number);
}

void x86_return(struct x86 *x)
{
	put8(x, 0xc3);
}

uint32_t x86_call(struct x86 *x, uint32_t target)
{
	x->flags_changed = true;
	put8(x, 0xe8);
	put32(x, target - (x->position + 4));
	return x->position;
}

void x86_call_indirect(struct x86 *x, struct place target)
{
	x->flags_changed = true;
	encode(x, DWORD, 0xff, 2, target);
}

void x86_jump_indirect(struct x86 *x, struct place target)
{
	encode(x, DWORD, 0xff, 4, target);
}

uint32_t x86_jump(struct x86 *x, enum x86_condition condition, uint32_t target)
{
	if (condition != ALWAYS)
		put8(x, ESCAPE);
	put8(x, condition == ALWAYS ? 0xe9 : 0x80 + condition);
	put32(x, target - (x->position + 4));
	return x->position;
}

void x86_patch(const struct x86 *x, uint32_t end, uint32_t value)
{
	struct x86 patch = { .code = x->code, .position = end - 4 };

	put32(&patch, value);
}

void x86_retarget(const struct x86 *x, uint32_t jump, uint32_t target)
{
	x86_patch(x, jump, target - jump);
}
