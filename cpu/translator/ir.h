/*
 * A block's intermediate representation: its decoded instructions, with what is decided about them
 * before any code is written. That is where the block ends, how each instruction is run, which
 * values are constant or dead, and which flags must be stored. internal.h defines bail-out.
 */
#ifndef CPU_TRANSLATOR_IR_H
#define CPU_TRANSLATOR_IR_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/internal.h"
#include "cpu/isa/fold.h"

/* What a translation assumes besides its address. Only cpu_step changes any but MODE_IN_SLOT. */
enum mode_bits {
	MODE_BLOCK_FLAGS = BLOCK_SUPERVISOR | BLOCK_DMMU | BLOCK_IMMU | BLOCK_DCACHE | BLOCK_ICACHE,
	MODE_R0_IN_USE = 1 << 5,
	MODE_RANGE_TRAPS = 1 << 6,
	MODE_FP_ROUNDS = 1 << 7, /* the guest or the host rounds otherwise than to nearest */
	MODE_FP_TRAPS = 1 << 8,
	MODE_STALE_DATA = 1 << 9, /* a D-cache line may be stale, so loads test MARK_STALE_DATA */
	MODE_IN_SLOT = 1 << 10,	  /* the block is a lone delay slot; see block_ir.slot_is_apart */
};

enum run_method {
	BY_STEP,	 /* cpu_step runs it, and the translation ends before it */
	BY_CODE,	 /* inline host code */
	BY_CODE_OR_STEP, /* as BY_CODE, but the code may bail out */
	BY_CALL,	 /* the code calls call_for_instruction */
};

/* Flags that most instructions overwrite before anything reads them. */
enum side_effect { SETS_CARRY = 1, SETS_OVERFLOW = 2, SETS_FP_FLAGS = 4 };

struct insn_values {
	struct known a, b, d; /* `b` is the immediate if the instruction has no such register */
	bool is_dead;	      /* no effect of it lasts to the block's end or to a bail-out */
	bool rotates;	      /* this shift is emitted as a rotation; its partner counts as 0 */
};

/* Blocks may be longer when neither timed nor recorded, which exposes more constants. */
enum { IR_MAX_INSNS = 4 * BLOCK_MAX_INSNS };

struct block_ir {
	const struct insn *insns;
	uint32_t count; /* of translated instructions */
	bool complete;	/* the translation covers the whole block */
	uint32_t jump;	/* the index of its jump, or `count` */
	/* The block ends with its jump, which leaves cpu->jump_target for the slot. */
	bool slot_is_apart;
	bool has_values;     /* the block is recorded, with its values (support/trace/values.h) */
	bool reports_switch; /* its exits raise CPU_EVENT_STACK_SWITCH */
	uint8_t methods[IR_MAX_INSNS]; /* enum run_method */
	uint8_t needed[IR_MAX_INSNS];  /* the enum side_effect that must be stored */
	uint64_t writes[IR_MAX_INSNS]; /* insn_writes, which the passes need several times */
	struct insn_values values[IR_MAX_INSNS];
};

/* The first word must have been decoded. */
void ir_build(struct block_ir *ir, struct cpu *cpu, uint32_t pc, uint32_t physical_pc,
	      uint32_t mode);

/* Where cpu_step takes over after a bail-out at this instruction: a delay slot needs its jump. */
static inline uint32_t ir_restart_point(const struct block_ir *ir, uint32_t index)
{
	return index > ir->jump ? ir->jump : index;
}

/* Whether the translation ends with l.rfe, which it times and records, and leaves to its caller. */
static inline bool ir_returns(const struct block_ir *ir)
{
	return ir->insns[ir->count - 1].opcode == OP_rfe;
}

/* The data accesses of a translation. In the raw trace its values follow their addresses. */
uint32_t count_accesses(const struct insn *insns, uint32_t count);

/* Whether this l.mtspr writes to a TLB, provided that rA adds only an index to the SPR's number. */
bool insn_writes_tlb(const struct insn *insn);

/* Whether the register describes the core for good. DCFGR changes with debug_unit_attach. */
static inline bool spr_is_constant(uint32_t number)
{
	return (number <= SPR_AVR && number != SPR_DCFGR) || number == SPR_COREID ||
	       number == SPR_NUMCORES;
}

static inline bool insn_reads_timer(const struct insn *insn)
{
	return insn->opcode == OP_mfspr && !insn->a && insn->immediate == SPR_TTCR;
}

/* values.c. Fills in `values`, from `methods` and `needed`. */
void ir_find_values(struct block_ir *ir, uint32_t pc, bool r0_is_zero);

/* side_effects.c */
uint32_t side_effects(const struct insn *insn);

/* Whether the flags of instruction `writer` can be recomputed after a bail-out at `index`. */
bool is_recoverable(const struct insn *insns, uint32_t writer, uint32_t index);

/* After a bail-out at `index`: recomputes the carry and overflow that were not stored. */
void recover_flags(struct cpu *cpu, const struct insn *insns, uint32_t index);

#endif
