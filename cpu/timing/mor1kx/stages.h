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
	int32_t fetch_wait;    /* the cycles for which fetches have waited for the arbiter */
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

/* A classic port drops its strobe for a cycle after each word, and so never bursts. */
static inline int32_t refill_gaps(enum bus_type type, uint32_t response)
{
	if (type == BUS_CLASSIC)
		return response_beat(response | RESPONSE_NO_BURST);
	return response_beat(response) - 1;
}

/* The refill that memory first sees in cycle `granted`. */
static inline struct refill plan_refill(const struct cache_config *cache, enum bus_type type,
					int32_t granted, uint32_t response)
{
	const int32_t gaps = refill_gaps(type, response);

	return (struct refill){
		granted + response_latency(response) + (line_words(cache) - 1) * (gaps + 1), gaps
	};
}

/* When the word at this position of a refill can be read. Past its end, it takes a normal look-up.
 */
static inline int32_t refill_word_usable(const struct cache_config *cache, struct refill refill,
					 uint32_t position)
{
	return refill.end - (line_words(cache) - 1 - (int32_t)position) * (refill.gaps + 1) + 2;
}

static inline int32_t rebased(int32_t time, int32_t horizon, int32_t origin)
{
	return time < horizon ? LONG_AGO : time - origin;
}

static inline void refill_rebase(struct refill *refill, int32_t horizon, int32_t origin)
{
	if (refill->end < horizon)
		*refill = (struct refill){ .end = LONG_AGO };
	else
		refill->end -= origin;
}

/* Forgets what ended before `entry`, or on the bus before `fetch_start`, and makes `origin` time 0.
 */
static inline void data_port_rebase(struct data_port *port, int32_t entry, int32_t fetch_start,
				    int32_t origin)
{
	refill_rebase(&port->refill, entry - 1, origin);
	if (!store_queue_is_empty(&port->stores))
		store_queue_rebase(&port->stores, entry, origin);
	if (port->bus.released != LONG_AGO)
		tenure_rebase(&port->bus, earlier(fetch_start, entry) + 1, origin);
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
int32_t execute_stall(const struct timing_config *config, const struct insn *insn, uint32_t shift);

/* Returns the earliest cycle in which the instruction can enter the memory stage. */
int32_t pass_execute(struct mor1kx_step *step);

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

struct occupancy_times {
	int32_t done;	 /* the operation's last cycle in the stage */
	int32_t request; /* as in struct logged_operation */
	int32_t granted; /* when memory first sees it, if it goes there */
	bool uses_line_beside;
};

/* Runs an operation on any copy of the data port, and adds its stalls to `cost`. Makes no request.
 */
struct occupancy_times memory_occupy(const struct mor1kx_step *step, struct data_port *port,
				     const struct memory_op *operation, int32_t entry,
				     struct cost *cost);

/* Carries the operation out, adds its stalls to `cost`, and returns its last cycle in the stage. */
int32_t memory_run(struct mor1kx_step *step, const struct memory_op *operation, int32_t entry,
		   struct cost *cost);

/* As memory_run on a copy of the state, for a held instruction. Stalls go to the step's cost. */
int32_t memory_dry_run(const struct mor1kx_step *step, const struct memory_op *operation,
		       int32_t entry);

/* contention.c */

/* Logs an operation that has just run from the state `before`, unless no fetch can precede it. */
void log_operation(const struct mor1kx_step *step, const struct data_port *before,
		   const struct memory_op *operation, int32_t entry, struct occupancy_times times);

/* At the end of a step: drops what no later fetch can precede. */
void log_settle(const struct mor1kx_step *step);

/* For a log that is not empty. `horizon` is the start of the next fetch. */
void log_rebase(struct operation_log *log, int32_t horizon, int32_t origin);

/*
 * Returns the cycle in which memory first sees a fetch that asks from `request` on. The release
 * must follow, with the cycle of the last word, and may prolong the step's freeze.
 */
int32_t fetch_claim_bus(const struct mor1kx_step *step, int32_t request);
void fetch_release_bus(struct mor1kx_step *step, int32_t acknowledged);

/* snapshot.c */

void mor1kx_snapshot(const struct timing_config *config, void *state, struct snapshot *snapshot);

#endif
