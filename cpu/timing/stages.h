/*
 * The stages of the mor1kx "cappuccino" pipeline, as mor1kx.c drives them. doc/timing.md gives
 * the rules in prose. Cycle 0 is the one in which the previous instruction was counted complete.
 */
#ifndef CPU_TIMING_STAGES_H
#define CPU_TIMING_STAGES_H

#include "cpu/timing/models.h"

/* Stands for a place that the model cannot work out. Fetching from it always hits. */
#define LOCATION_UNKNOWN (UINT32_MAX - LOCATION_UNCACHED)

/* The work on one instruction. */
struct step {
	const struct timing_config *config;
	struct pipeline *pipeline;
	const struct timed_insn *insn;
	struct probe *probe;
	struct cost *cost;
	/* The cycles in which fetch, decode and execute stand still. One such span is enough. */
	int32_t frozen_from, thawed_at;
	int32_t previous_done; /* when the previous instruction really completed: 0 or later */
};

static inline bool is_frozen(const struct step *step, int32_t cycle)
{
	return cycle >= step->frozen_from && cycle < step->thawed_at;
}

/* The first cycle from this one on that is not frozen. */
static inline int32_t thawed(const struct step *step, int32_t cycle)
{
	return is_frozen(step, cycle) ? step->thawed_at : cycle;
}

static inline uint32_t ask_at(const struct step *step, enum question question, uint32_t location)
{
	return step->probe->ask_at(step->probe, question, location);
}

/* No memory answers in the cycle in which it is asked. */
static inline int32_t answer_latency(uint32_t answer)
{
	return later((int32_t)answer_detail(answer), 1);
}

static inline int32_t refill_end(const struct cache_config *cache, int32_t start, uint32_t answer)
{
	return start + answer_latency(answer) + line_words(cache);
}

/* When a word of the line being filled can be read. Past `end`, it takes a normal look-up. */
static inline int32_t refill_word_usable(const struct cache_config *cache, int32_t end,
					 uint32_t place)
{
	return end - line_words(cache) + 3 + (int32_t)place;
}

/* fetch_stage.c */

/* Takes note of SR[ICE] as the current instruction has it. */
void fetch_follow_enable(struct step *step);

/* Returns the cycle in which fetch delivers the word. */
int32_t fetch_word(struct step *step, uint32_t location, int32_t start);

/* The same for the current instruction, which may have faulted or may follow a restart. */
int32_t fetch_instruction(struct step *step);

/* The location this many bytes from the current instruction. */
uint32_t fetch_location(const struct step *step, int32_t offset);

bool fetch_is_cached(const struct step *step, uint32_t location, int32_t cycle);

/* Whether the I-cache has the word in this very cycle. Starts no refill. */
bool fetch_is_ready(struct step *step, uint32_t location, int32_t cycle);

/* Throws a fetch away after a misprediction. Returns the start of the right one. */
int32_t fetch_waste(struct step *step, uint32_t location, int32_t start);

/* memory_stage.c */

/* Asks the instruction's questions. `entry` is the earliest that it can enter the stage. */
struct operation memory_plan(struct step *step, int32_t entry);

/* Carries the operation out, adds its stalls to `cost`, and returns its last cycle in the stage. */
int32_t memory_run(struct step *step, const struct operation *operation, int32_t entry,
		   struct cost *cost);

/* The same on a copy of the state, for an operation that must wait. The stalls are the step's. */
int32_t memory_foresee(const struct step *step, const struct operation *operation, int32_t entry);

#endif
