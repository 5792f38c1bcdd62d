/* Entering and leaving exception handlers. */
#ifndef CPU_CORE_EXCEPTION_H
#define CPU_CORE_EXCEPTION_H

#include <stdint.h>

#include "support/trace/trace.h"

struct cpu;

void exception_reset(struct cpu *cpu);

/*
 * cpu->pc is the instruction that raised the exception or, for an interrupt, the next one.
 * `address` goes to EEAR for the exceptions that set it; `latency` is for the recording.
 */
void exception_enter(struct cpu *cpu, enum vector vector, uint32_t address, uint64_t latency);

void exception_return(struct cpu *cpu);

#endif
