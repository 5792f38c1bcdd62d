/* Runs one instruction with all that can happen to it. The fast engines must match this. */
#ifndef CPU_CORE_STEP_H
#define CPU_CORE_STEP_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/cpu.h"
#include "cpu/timing/pipeline.h"

/* One attempt to run an instruction, which either completes or raises an exception. */
struct attempt {
	struct timed_insn timed;
	uint32_t fault_address;
	uint8_t access; /* enum access_bits of its data access, even a faulting one, or 0 */
	uint32_t address, data_paddr, stored;
	bool itlb_miss, dtlb_miss;
	bool in_device;
	bool jumps;
	uint32_t target;
	uint32_t old_sp;
};

static inline bool raise_exception(struct attempt *attempt, enum vector vector, uint32_t address)
{
	attempt->timed.exception = vector;
	attempt->fault_address = address;
	return false;
}

void cpu_step(struct cpu *cpu);

/* Runs at most `budget` instructions fast, and stops before any that needs cpu_step. */
void interpret(struct cpu *cpu, uint64_t budget);

/* Advances the clock and the totals by an attempt, and adds it to the open block. */
void retire_attempt(struct cpu *cpu, const struct attempt *attempt);

#endif
