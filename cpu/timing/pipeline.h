/*
 * The timing models. Each is a pure function of a small state, one instruction, and the
 * responses to the requests that it asks about caches, memories and predictors.
 *
 * The models never see a data address, and their state holds no address and no absolute time.
 * That is what lets cpu/translator/memo/memo.c remember their work: the same state, instructions
 * and responses give the same cycles, and a loop soon stops producing new states.
 */
#ifndef CPU_TIMING_PIPELINE_H
#define CPU_TIMING_PIPELINE_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/spr.h"
#include "cpu/isa/decode.h"
#include "cpu/timing/state.h"
#include "cpu/timing/timed_memory.h"
#include "support/trace/cost.h"
#include "support/trace/timing_config.h"

/* One attempt to run an instruction. */
struct timed_insn {
	struct insn insn; /* OP_illegal if the fetch failed */
	uint32_t pc;
	uint32_t paddr; /* of the instruction */
	uint32_t flags; /* enum block_flags, as they were before it; faults are this one's own */
	uint32_t exception;	       /* the vector offset of the exception that it raised, or 0 */
	uint32_t spr;		       /* for l.mtspr and l.mfspr, the register's number */
	uint32_t spr_value;	       /* for l.mtspr, the value */
	uint32_t itlb_walk, dtlb_walk; /* cycles of a hardware TLB refill made for it */
	bool accessed; /* a load or store reached the bus: no fault, and no failed l.swa */
	bool taken;    /* a conditional branch was taken */
};

/* An instruction that did not fail. An SPR named by a register alone is taken to be SR. */
static inline struct timed_insn plain_timed_insn(const struct insn *insn, uint32_t pc,
						 uint32_t paddr, uint32_t flags)
{
	bool moves_spr = insn->opcode == OP_mfspr || insn->opcode == OP_mtspr;
	uint32_t spr = insn->a && !insn->immediate ? SPR_SR : insn->immediate;

	return (struct timed_insn){ .insn = *insn,
				    .pc = pc,
				    .paddr = paddr,
				    .flags = flags,
				    .spr = moves_spr ? spr : 0,
				    .accessed = insn_access(insn) };
}

/* The models' only way to the world. */
struct probe {
	/* About the current instruction's data access. */
	uint32_t (*request_data)(struct probe *probe, enum cache_request request);
	/* About a paddr that follows from the instructions alone, such as a fetch. */
	uint32_t (*request_at)(struct probe *probe, enum cache_request request, uint32_t paddr);
};

void pipeline_reset(const struct timing_config *config, struct pipeline *pipeline);

/*
 * Adds one instruction and fills in all of its cost: the cycles from the previous
 * instruction's completion to its own, which are at least the one of CAUSE_ISSUE. TLB misses
 * are left for the caller to count.
 */
void pipeline_step(const struct timing_config *config, struct pipeline *pipeline,
		   const struct timed_insn *insn, struct probe *probe, struct cost *cost);

/*
 * The next two are for the mor1kx model only, where an interrupt strikes an instruction as it
 * enters the memory stage. Of `next` they read the instruction, its place, `flags` and `taken`.
 */

/* In how many cycles the next instruction would enter that stage. Changes nothing. */
uint32_t pipeline_next_entry(const struct timing_config *config, const struct pipeline *pipeline,
			     const struct timed_insn *next, struct timed_memory *memory);

/* How far ahead of an interrupt it is worth asking that; 0 for the other models. */
uint32_t timing_interrupt_lookahead(const struct timing_config *config, const struct bus *bus);

/* An interrupt flushes the next instruction. The cost falls on the handler's first. */
void pipeline_interrupt(const struct timing_config *config, struct pipeline *pipeline,
			const struct timed_insn *next, struct timed_memory *memory);

/* In how many cycles the last instruction's store will have had its effect. Also mor1kx only. */
uint32_t pipeline_store_lag(const struct pipeline *pipeline);

/* The processor slept for this long. */
void pipeline_idle(const struct timing_config *config, struct pipeline *pipeline, uint64_t cycles);

/*
 * Together these bound the future: the next instructions, if they raise no exception and
 * touch no device, take at most pipeline_backlog plus the sum of their worst cases.
 * `slowest` is the longest read or write delay of any memory.
 */
uint32_t pipeline_backlog(const struct timing_config *config, const struct pipeline *pipeline,
			  uint32_t slowest);
uint32_t timing_worst_case(const struct timing_config *config, const struct timed_insn *insn,
			   uint32_t straight, uint32_t slowest);

/*
 * The `straight` of the next word: how many instructions just before it ran one after another, in
 * one mode. Most fetches in such a stretch cannot miss.
 */
static inline uint32_t straight_after(const struct insn *insn, uint32_t straight)
{
	return insn_is_jump(insn) || insn_info(insn)->opclass == OPCLASS_SYSTEM ? 0 : straight + 1;
}

#endif
