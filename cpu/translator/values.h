/*
 * Finds the constants and rotations in a block, and the results that nothing sees. Unless it is
 * told that the core can do better, GCC loads each shift count and compared number into a register
 * first, and rotates by joining two shifts.
 */
#ifndef CPU_TRANSLATOR_VALUES_H
#define CPU_TRANSLATOR_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/isa/fold.h"

struct insn_values {
	struct known a, b, d; /* `b` is the immediate if the instruction has no such register */
	bool is_dead;	      /* it has no effect that outlives the block or a bail-out */
	bool rotates;	      /* a shift that stands for its counterpart too, which counts as 0 */
};

struct block_ir;

/* Needs the ir's methods and needed effects. */
void ir_find_values(struct block_ir *ir, uint32_t pc, bool r0_is_zero);

#endif
