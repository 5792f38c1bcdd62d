/* Puts instructions into guest memory, encoded from the instruction table. */
#ifndef TESTSUITE_UNIT_GUEST_WRITER_H
#define TESTSUITE_UNIT_GUEST_WRITER_H

#include "cpu/isa/decode.h"
#include "mem/bus.h"

struct guest_writer {
	struct bus *bus;
	uint32_t at;
};

void put_word(struct guest_writer *out, uint32_t word);

/* Operands that the format lacks are ignored. Pairs take their offsets from bits 10 to 8. */
void put_insn(struct guest_writer *out, enum opcode opcode, uint32_t d, uint32_t a, uint32_t b,
	      uint32_t immediate);

void put_immediate(struct guest_writer *out, enum opcode opcode, uint32_t d, uint32_t a,
		   uint32_t immediate);

/* For stores and l.mtspr. */
void put_store(struct guest_writer *out, enum opcode opcode, uint32_t a, uint32_t b,
	       uint32_t immediate);

/* Always two instructions. */
void put_constant(struct guest_writer *out, uint32_t d, uint32_t value);
void put_jump(struct guest_writer *out, enum opcode opcode, uint32_t target);
void put_nop(struct guest_writer *out, uint32_t k);

/* A jump whose target is wherever the writer stands at `land`. Gives the jump's address. */
uint32_t put_forward(struct guest_writer *out, enum opcode opcode);
void land(const struct guest_writer *out, uint32_t jump);

#endif
