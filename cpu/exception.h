/* Entering and leaving exception handlers. */
#ifndef CPU_EXCEPTION_H
#define CPU_EXCEPTION_H

#include <stdint.h>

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

struct cpu;

void exception_reset(struct cpu *cpu);

/*
 * cpu->pc is the instruction that raised it or, for an interrupt, the next one. `address` goes
 * to EEAR for the exceptions that set it; `latency` is for the recording.
 */
void exception_enter(struct cpu *cpu, enum vector vector, uint32_t address, uint64_t latency);

void exception_return(struct cpu *cpu);

#endif
