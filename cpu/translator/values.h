/*
 * Finds the constants in a block, and the results that nothing sees. GCC loads each shift count
 * and compared number into a register first, unless it is told that the core takes immediates.
 */
#ifndef CPU_TRANSLATOR_VALUES_H
#define CPU_TRANSLATOR_VALUES_H

#include <stdbool.h>
#include <stdint.h>

struct known {
	bool is_known;
	uint32_t value;
};

struct insn_values {
	struct known a, b, d; /* `b` is the immediate if the instruction has no such register */
	bool unseen;	      /* it has no effect that outlives the block or a hand-over */
};

struct plan;

/* Needs the plan's methods and needed effects. */
void plan_values(struct plan *plan, uint32_t pc, bool r0_is_zero);

#endif
