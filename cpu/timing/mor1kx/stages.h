/*
 * The stages of the mor1kx "cappuccino" pipeline, as mor1kx.c drives them.
 * README.md gives the rules in prose. Cycle 0 is the one in which the previous
 * instruction was counted complete.
 *
 *   frozen: fetch, decode and execute stand still, because a later stage is busy.
 *   held: an instruction that was frozen in execute waits there for its successor's fetch.
 *   asleep: a cache is in its idle state, as after a refill, and takes a cycle to wake.
 *   wrong path: the instructions that are fetched but never complete.
 */
#ifndef CPU_TIMING_MOR1KX_STAGES_H
#define CPU_TIMING_MOR1KX_STAGES_H

#include "cpu/timing/mor1kx/state.h"
#include "cpu/timing/pipeline.h"
#include "cpu/timing/times.h"

/* Stands for an address that the model cannot work out. Fetching from it always hits. */
#define PADDR_UNKNOWN (UINT32_MAX - PADDR_UNCACHED)

enum {
	BUS_OVERHEAD = 2, /* request and acknowledge are both registered */
	DECODE_TO_MEMORY = 2,
	UNTRANSLATED_BITS = 0x00fffffc, /* what the IMMU passes on after a miss */
	OFFSET_UNKNOWN = 1,		/* for a jump by register; no real offset is odd */
};

static inline bool is_unknown(uint32_t paddr)
{
	return paddr >= PADDR_UNKNOWN;
}

/* The context for timing one instruction: `probe` answers its cache requests. */
struct mor1kx_step {
	const struct timing_config *config;
	struct mor1kx_state *pipeline;
	const struct timed_insn *insn;
	struct probe *probe;
	struct cost *cost;
	/* The cycles in which fetch, decode and execute stand still. One such span is enough. */
	int32_t frozen_from, thawed_at;
	int32_t previous_done; /* when the previous instruction really completed: 0 or later */
};

static inline void freeze(struct mor1kx_step *step, int32_t from, int32_t until)
{
	step->frozen_from = from;
	step->thawed_at = until;
}

static inline bool is_held(const struct mor1kx_state *pipeline)
{
	return pipeline->held_until != LONG_AGO;
}

static inline bool is_frozen(const struct mor1kx_step *step, int32_t cycle)
{
	return cycle >= step->frozen_from && cycle < step->thawed_at;
}

/* The first cycle from this one on that is not frozen. */
static inline int32_t thawed(const struct mor1kx_step *step, int32_t cycle)
{
	return is_frozen(step, cycle) ? step->thawed_at : cycle;
}

static inline uint32_t request_at(const struct mor1kx_step *step, enum cache_request request,
				  uint32_t paddr)
{
	return step->probe->request_at(step->probe, request, paddr);
}

/* No memory responds in the cycle of the request. */
static inline int32_t response_latency(uint32_t response)
{
	return later((int32_t)response_detail(response), 1);
}

static inline int32_t refill_end(const struct cache_config *cache, int32_t start, uint32_t response)
{
	return start + response_latency(response) + line_words(cache);
}

/* When the word at this position of a refill can be read. Past `end`, it takes a normal look-up. */
static inline int32_t refill_word_usable(const struct cache_config *cache, int32_t end,
					 uint32_t position)
{
	return end - line_words(cache) + 3 + (int32_t)position;
}

/* fetch_stage.c */

/* The previous instruction has changed SR[ICE]. */
void fetch_switch_cache(struct fetch_port *port);

/* Returns the cycle in which fetch delivers the word. */
int32_t fetch_word(struct mor1kx_step *step, uint32_t paddr, int32_t start);

/* As fetch_word for the current instruction, which may have faulted or may follow a restart. */
int32_t fetch_instruction(struct mor1kx_step *step);

/* As fetch_word, but returns `limit` if the fetch could not begin before that cycle. */
int32_t fetch_before(struct mor1kx_step *step, uint32_t paddr, int32_t start, int32_t limit);

/* The physical address this many bytes from the current instruction. */
uint32_t fetch_paddr(const struct mor1kx_step *step, int32_t offset);

bool fetch_is_cached(const struct mor1kx_step *step, uint32_t paddr, int32_t cycle);

/* Whether the I-cache has the word in this very cycle. Starts no refill. */
bool fetch_is_ready(struct mor1kx_step *step, uint32_t paddr, int32_t cycle);

/* Discards the mispredicted fetch. Returns the cycle in which the correct fetch starts. */
int32_t fetch_waste(struct mor1kx_step *step, uint32_t paddr, int32_t start);

/* decode_stage.c, which covers execute as well */

/* The instruction in execute moves on to the memory stage, as its successor has arrived. */
void release_held(struct mor1kx_step *step, int32_t entry);

/* Sets decode.left, the cycle of leaving decode. Returns what it would be without bubbles. */
int32_t pass_decode(struct mor1kx_step *step, const struct insn *insn, int32_t fetched);

/* The cycles beyond one that an instruction spends in execute. */
int32_t execute_stall(const struct insn *insn);

/* Returns the earliest cycle in which the instruction can enter the memory stage. */
int32_t pass_execute(struct mor1kx_step *step, const struct insn *insn);

/* Whether the next instruction will be fetched in the cycle in which this one leaves decode. */
bool successor_is_prompt(struct mor1kx_step *step);

/*
 * Sets fetch.start for the successor of the current instruction, and returns how many bytes away
 * that is. `late` is whether the current one was fetched after its predecessor had left decode.
 */
int32_t steer_fetch(struct mor1kx_step *step, bool late);

/* As steer_fetch for an instruction on the wrong path, whose branches go as predicted. */
int32_t steer_fetch_blindly(struct mor1kx_step *step, const struct insn *insn, uint32_t paddr);

/* flush.c */

/* The wrong path past the current instruction, which raises an exception or ends the run. */
struct wrong_path {
	int32_t offset; /* from the current instruction to the next fetch, or OFFSET_UNKNOWN */
	int32_t end;	/* the current instruction's last cycle in the memory stage */
};

/* If the instruction is held, fetches its successor and corrects `end` to match. */
void wrong_path_release(struct mor1kx_step *step, struct wrong_path *path);

/* Makes the fetches, and the refills, that begin before `end`. */
void wrong_path_follow(struct mor1kx_step *step, struct wrong_path *path);

/* After wrong_path_follow: flushes the pipeline in cycle `end` and turns fetch to a handler. */
void wrong_path_flush(struct mor1kx_step *step, const struct wrong_path *path);

void empty_pipeline(struct mor1kx_state *pipeline, int32_t now);

/* memory_stage.c */

/* Clears what the last memory operation left behind, which is all that OPERATION_NONE does. */
static inline void forget_last_operation(struct data_port *port)
{
	port->promoted = false;
	port->spr_access = OPERATION_NONE;
}

/* Makes the instruction's cache requests. `entry` is its earliest cycle in the stage. */
struct memory_op memory_prepare(struct mor1kx_step *step, int32_t entry);

/* Queues a store that leaves the stage in this cycle. */
void memory_queue_store(struct store_queue *stores, int32_t cycle, uint32_t response);

/* Carries the operation out, adds its stalls to `cost`, and returns its last cycle in the stage. */
int32_t memory_run(struct mor1kx_step *step, const struct memory_op *operation, int32_t entry,
		   struct cost *cost);

/* As memory_run on a copy of the state, for a held instruction. Stalls go to the step's cost. */
int32_t memory_dry_run(const struct mor1kx_step *step, const struct memory_op *operation,
		       int32_t entry);

/* snapshot.c */

void mor1kx_snapshot(void *state, struct snapshot *snapshot);

#endif
