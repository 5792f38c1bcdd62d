#include "testsuite/unit/guest_writer.h"

#include <assert.h>

enum { DISTANCE_MASK = 0x03ffffff };

void put_word(struct guest_writer *out, uint32_t word)
{
	assert(bus_memory_extent(out->bus, out->at, 4) == 4);
	bus_poke(out->bus, out->at, WIDTH_32, word);
	out->at += 4;
}

static uint32_t immediate_field(uint32_t format, uint32_t immediate)
{
	if (format & OPERAND_SPLIT)
		return (immediate & 0xf800) << 10 | (immediate & 0x7ff);
	if (format & (OPERAND_I | OPERAND_K))
		return immediate & 0xffff;
	if (format & OPERAND_L)
		return immediate & 0x3f;
	if (format & OPERAND_N)
		return immediate >> 2 & DISTANCE_MASK;
	if (format & OPERAND_PAGE)
		return immediate & 0x1fffff;
	return format & (OPERAND_D2 | OPERAND_A2) ? immediate & 0x700 : 0;
}

void put_insn(struct guest_writer *out, enum opcode opcode, uint32_t d, uint32_t a, uint32_t b,
	      uint32_t immediate)
{
	uint32_t format = insn_table[opcode].format;

	put_word(out, insn_table[opcode].match | (format & OPERAND_D ? d << 21 : 0) |
			      (format & OPERAND_A ? a << 16 : 0) |
			      (format & OPERAND_B ? b << 11 : 0) |
			      immediate_field(format, immediate));
}

void put_immediate(struct guest_writer *out, enum opcode opcode, uint32_t d, uint32_t a,
		   uint32_t immediate)
{
	put_insn(out, opcode, d, a, 0, immediate);
}

void put_store(struct guest_writer *out, enum opcode opcode, uint32_t a, uint32_t b,
	       uint32_t immediate)
{
	put_insn(out, opcode, 0, a, b, immediate);
}

void put_constant(struct guest_writer *out, uint32_t d, uint32_t value)
{
	put_immediate(out, OP_movhi, d, 0, value >> 16);
	put_immediate(out, OP_ori, d, d, value);
}

void put_jump(struct guest_writer *out, enum opcode opcode, uint32_t target)
{
	put_immediate(out, opcode, 0, 0, target - out->at);
}

void put_nop(struct guest_writer *out, uint32_t k)
{
	put_immediate(out, OP_nop, 0, 0, k);
}

uint32_t put_forward(struct guest_writer *out, enum opcode opcode)
{
	put_jump(out, opcode, out->at);
	return out->at - 4;
}

void land(const struct guest_writer *out, uint32_t jump)
{
	uint32_t word = bus_peek(out->bus, jump, WIDTH_32);

	bus_poke(out->bus, jump, WIDTH_32, word | ((out->at - jump) >> 2 & DISTANCE_MASK));
}
