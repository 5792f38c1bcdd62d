/* Decides, before any code is written, where a block ends and how each instruction is run. */
#ifndef CPU_TRANSLATOR_IR_H
#define CPU_TRANSLATOR_IR_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/internal.h"
#include "cpu/translator/values.h"

/* All that a translation assumes besides its address. Only cpu_step can change it. */
enum mode_bits {
	MODE_BLOCK_FLAGS = BLOCK_SUPERVISOR | BLOCK_DMMU | BLOCK_IMMU | BLOCK_DCACHE | BLOCK_ICACHE,
	MODE_R0_IN_USE = 1 << 5,
	MODE_RANGE_TRAPS = 1 << 6,
	MODE_FP_ROUNDS = 1 << 7, /* the guest or the host rounds otherwise than to nearest */
	MODE_FP_TRAPS = 1 << 8,
	MODE_STALE_DATA = 1 << 9, /* a line may be stale, so loads look at the marks too */
};

enum run_method {
	BY_STEP, /* the translation ends before it */
	BY_CODE,
	BY_CODE_OR_STEP, /* the code may hand it over to cpu_step, before any effect */
	BY_CALL,
};

/* Only timing and recording need a long block cut, which hides constants and dead results. */
enum { IR_MAX_INSNS = 4 * BLOCK_MAX_INSNS };

struct block_ir {
	const struct insn *insns;
	uint32_t count;		       /* of translated instructions */
	bool complete;		       /* they are the whole block */
	uint32_t jump;		       /* the index of its jump, or `count` */
	uint8_t methods[IR_MAX_INSNS]; /* enum run_method */
	uint8_t needed[IR_MAX_INSNS];  /* the enum side_effect that must be stored */
	struct insn_values values[IR_MAX_INSNS];
};

/* The first word must have been decoded. */
void ir_build(struct block_ir *ir, struct cpu *cpu, uint32_t pc, uint32_t physical_pc,
	      uint32_t mode);

/* Where cpu_step takes over if this instruction is handed to it: a delay slot needs its jump. */
static inline uint32_t ir_restart_point(const struct block_ir *ir, uint32_t index)
{
	return index > ir->jump ? ir->jump : index;
}

bool insn_sets_flag(const struct insn *insn);

/* Provided that its register adds no more than an index to the SPR's number. */
bool insn_writes_tlb(const struct insn *insn);

#endif
