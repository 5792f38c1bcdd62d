/* The exception vectors. Recordings hold these numbers. */
#ifndef CPU_ISA_EXCEPTIONS_H
#define CPU_ISA_EXCEPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* The offsets of the exceptions' handlers. */
enum vector {
	VECTOR_NONE = 0,
	VECTOR_RESET = 0x100,
	VECTOR_BUS_ERROR = 0x200,
	VECTOR_DATA_PAGE_FAULT = 0x300,
	VECTOR_INSN_PAGE_FAULT = 0x400,
	VECTOR_TICK = 0x500,
	VECTOR_ALIGNMENT = 0x600,
	VECTOR_ILLEGAL = 0x700,
	VECTOR_INTERRUPT = 0x800,
	VECTOR_DTLB_MISS = 0x900,
	VECTOR_ITLB_MISS = 0xa00,
	VECTOR_RANGE = 0xb00,
	VECTOR_SYSCALL = 0xc00,
	VECTOR_FLOATING_POINT = 0xd00,
	VECTOR_TRAP = 0xe00,
};

/* Whether the exception comes from outside the program, between two of its instructions. */
static inline bool vector_is_interrupt(uint32_t vector)
{
	return vector == VECTOR_TICK || vector == VECTOR_INTERRUPT;
}

#endif
