/* The interpreter's quick loop, for runs that are neither timed nor recorded. */
#ifndef CPU_CORE_INTERPRETER_H
#define CPU_CORE_INTERPRETER_H

#include <stdint.h>

struct cpu;

/* Runs at most `budget` instructions, and stops before any that needs cpu_step. */
void interpret(struct cpu *cpu, uint64_t budget);

#endif
