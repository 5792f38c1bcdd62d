/*
 * Runs the configured timing model (model.h). A model is a pure function of a small state, one
 * instruction, and the responses to the requests that it makes of caches, memories and the branch
 * predictor (timed_memory.h).
 *
 * A model never sees a data address, and its state holds no absolute time and few addresses. The
 * translator can therefore memoize it (cpu/translator/memo/memo.h): the same state, instructions
 * and responses give the same cycles, and a loop soon stops producing new states.
 */
#ifndef CPU_TIMING_PIPELINE_H
#define CPU_TIMING_PIPELINE_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/isa/decode.h"
#include "cpu/isa/spr.h"
#include "cpu/timing/model.h"
#include "cpu/timing/timed_memory.h"
#include "support/trace/cost.h"
#include "support/trace/trace.h"

enum { PIPELINE_BYTES = 264 };

/* Room for any model's state between two instructions. Bytes past its state_size are 0. */
struct pipeline {
	_Alignas(8) uint8_t state[PIPELINE_BYTES];
};

static inline bool insn_is_shift(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);

	return info->opclass == OPCLASS_LOGIC &&
	       (info->variant == LOGIC_SLL || info->variant == LOGIC_SRL ||
		info->variant == LOGIC_SRA || info->variant == LOGIC_ROR);
}

enum tenure_kind { TENURE_FETCH, TENURE_LOAD, TENURE_STORES };

/* The tenures (system_bus.h) that timing one instruction has added, in the model's times. */
struct tenure_log {
	uint32_t count;
	struct logged_tenure {
		enum tenure_kind kind;
		int32_t requested; /* LONG_AGO if this only lengthens the data port's last one */
		int32_t granted, released;
	} tenures[16];
};

/* One attempt to run an instruction. */
struct timed_insn {
	struct insn insn;	    /* OP_illegal if the fetch failed */
	struct tenure_log *tenures; /* NULL unless other cores compete for the bus */
	uint32_t pc;
	uint32_t paddr;	    /* of the instruction; see PADDR_UNCACHED */
	uint32_t flags;	    /* enum block_flags: the modes before it, and its own faults */
	uint32_t exception; /* the vector offset of the exception that it raised, or 0 */
	uint32_t spr;	    /* for l.mtspr and l.mfspr, the register's number */
	uint32_t spr_value; /* for l.mtspr, the value */
	uint32_t itlb_walk, dtlb_walk; /* cycles of a hardware TLB refill made for it */
	uint8_t shift;		       /* for a shift by a register, its amount */
	bool accessed; /* a load or store reached the bus: no fault, and no failed l.swa */
	bool taken;    /* a conditional branch was taken */
};

static inline void log_tenure(const struct timed_insn *insn, struct logged_tenure tenure)
{
	if (insn->tenures && insn->tenures->count < ARRAY_LENGTH(insn->tenures->tenures))
		insn->tenures->tenures[insn->tenures->count++] = tenure;
}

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

/* A model makes all its requests through this, so that the caller can note or redirect them. */
struct probe {
	/* A request for the address of the current instruction's data access. */
	uint32_t (*request_data)(struct probe *probe, enum cache_request request);
	/* A request for an address that follows from the instructions alone, such as a fetch. */
	uint32_t (*request_at)(struct probe *probe, enum cache_request request, uint32_t paddr);
};

void pipeline_reset(const struct timing_config *config, struct pipeline *pipeline);
void pipeline_snapshot(struct pipeline *pipeline, const struct timing_config *config,
		       struct snapshot *snapshot);

/*
 * Adds one instruction and fills in all of its cost: the cycles from the previous
 * instruction's completion to its own, which are at least the one of CAUSE_ISSUE. TLB misses
 * are left for the caller to count.
 */
static inline void pipeline_step(const struct timing_config *config, struct pipeline *pipeline,
				 const struct timed_insn *insn, struct probe *probe,
				 struct cost *cost)
{
	cost_start(cost);
	timing_model(config)->step(config, pipeline, insn, probe, cost);
}

/*
 * Only for a model that has `interrupt`: an interrupt, requested from time `since` on, flushes the
 * instruction `next`. The cost falls on the handler's first instruction. Of `next`, only `insn`,
 * its addresses, `flags` and `taken` are read.
 */
void pipeline_interrupt(const struct timing_config *config, struct pipeline *pipeline,
			const struct timed_insn *next, int32_t since, struct timed_memory *memory);

/* These two change nothing, and are only for a model that has them. Whether `next` is flushed: */
bool pipeline_accepts_interrupt(const struct timing_config *config, const struct pipeline *pipeline,
				const struct timed_insn *next, int32_t since,
				struct timed_memory *memory);

/* In how many cycles `next` would enter the memory stage, where an interrupt would flush it. */
uint32_t pipeline_next_entry(const struct timing_config *config, const struct pipeline *pipeline,
			     const struct timed_insn *next, struct timed_memory *memory);

/* How many cycles ahead of an interrupt those are worth calling; 0 in other models. */
uint32_t timing_interrupt_lookahead(const struct timing_config *config, const struct bus *bus);

/* In how many cycles the last instruction's store will have had its effect. */
uint32_t pipeline_store_lag(const struct timing_config *config, const struct pipeline *pipeline);

/* Whether fetches may still use the I-cache, as they do just after SR[ICE] is cleared. */
bool pipeline_icache_is_active(const struct timing_config *config, const struct pipeline *pipeline);

/* A device has moved this many words by DMA, to or from this memory. */
void pipeline_share_bus(const struct timing_config *config, struct pipeline *pipeline,
			const struct region *region, uint32_t words);

/* Only for a model that has it: the buffered stores get the bus this much later. */
void pipeline_delay_stores(const struct timing_config *config, struct pipeline *pipeline,
			   uint64_t cycles);

/* The processor slept for this long. */
void pipeline_idle(const struct timing_config *config, struct pipeline *pipeline, uint64_t cycles);

/*
 * pipeline_backlog and timing_worst_case bound the future: the next instructions, if they raise no
 * exception and touch no device, take at most the backlog plus the sum of their worst cases.
 * `slowest` is the longest read or write delay of any memory. `straight` is how many instructions
 * just before `insn` ran one after another in one mode; most fetches then cannot miss.
 */
uint32_t pipeline_backlog(const struct timing_config *config, const struct pipeline *pipeline,
			  uint32_t slowest);
uint32_t timing_worst_case(const struct timing_config *config, const struct timed_insn *insn,
			   uint32_t straight, uint32_t slowest);

/* Whether the instruction's time depends on a register's value, so that only cpu_step can time it.
 */
static inline bool timing_needs_operand(const struct timing_config *config, const struct insn *insn)
{
	return config->shifter == SHIFTER_SERIAL && insn_is_shift(insn) &&
	       insn_info(insn)->format & OPERAND_B;
}

/* The `straight` of the instruction that follows `insn`. */
static inline uint32_t straight_after(const struct insn *insn, uint32_t straight)
{
	return insn_is_jump(insn) || insn_info(insn)->opclass == OPCLASS_SYSTEM ? 0 : straight + 1;
}

#endif
