/* Translates blocks of guest code to host code, and runs them. */
#ifndef CPU_TRANSLATOR_TRANSLATOR_H
#define CPU_TRANSLATOR_TRANSLATOR_H

#include "cpu/core/cpu.h"

/*
 * Makes the translator the engine of a processor that has not run yet; cpu_destroy frees it. Fails
 * unless the host is x86-64 and allows executable memory; the processor then interprets.
 */
bool translator_attach(struct cpu *cpu, struct error *err);

/*
 * In place of that, lets the interpreter time and record by blocks. Without it, a processor steps
 * through every instruction of such a run. Fails only for lack of memory.
 */
bool interpreter_attach(struct cpu *cpu, struct error *err);

#endif
