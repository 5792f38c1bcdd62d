/*
 * The table of timing models. Code outside a model's folder tests the model's properties, never
 * its name, and runs it through pipeline.h.
 */
#ifndef CPU_TIMING_MODEL_H
#define CPU_TIMING_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/config/schema.h"
#include "support/trace/timing_config.h"

enum timing_model_number {
#define TIMING_MODEL(constant, name) constant,
#include "cpu/timing/models.def"
#undef TIMING_MODEL
	MODEL_COUNT,
	MODEL_DEFAULT = MODEL_FLAT
};

struct cost;
struct insn;
struct probe;
struct snapshot;
struct timed_insn;

/* How a model uses the caches. The translator's guards and mprofiler --caches rely on this. */
struct cache_policy {
	bool ages;	      /* replaces lines by or1ksim's age counters, not by exact LRU */
	bool write_allocate;  /* a store that misses fills its line */
	bool line_operations; /* an enabled cache can prefetch a line, and invalidate one alone */
	bool wrong_path_fetches; /* fetch runs on past a mispredicted branch or an exception */
	bool looks_ahead;	 /* with each instruction, fetch compares the next word's tag */
	/*
	 * The model tells OUTCOME_PROMOTED from OUTCOME_HIT, but only for a fetch in a delay slot,
	 * and for a load that the next instruction's access follows. A load's promotion stays in
	 * the state for one more instruction, and under an arbiter for longer.
	 */
	bool notes_promotions;
};

/* What the next instructions' requests may depend on. Leaving one out only costs speed. */
enum open_question {
	ASKS_FETCH_REFILL = 1, /* the line of the I-cache's last miss */
	ASKS_DATA_REFILL = 2,
	ASKS_FETCH_PROMOTION = 4, /* the I-cache's last promotion */
};

/*
 * pipeline.h has the contract of each function, under the same name. `state` is the model's own
 * struct. It is compared and hashed as bytes, so it has no padding, holds times relative to the
 * last completion, and has one fixed value for whatever can no longer matter.
 */
struct timing_model {
	bool charges_nothing;	       /* every instruction takes one cycle; needs no functions */
	bool writes_sprs_in_execute;   /* before l.mtspr completes, not in the cycle after */
	uint32_t keys;		       /* enum config_key_traits: the keys that the model reads */
	uint32_t store_buffer_entries; /* the default of sbuf_len */
	struct cache_policy caches;
	size_t state_size;	  /* at most PIPELINE_BYTES */
	size_t shared_state_size; /* if not 0, the size where the bus has an arbiter */

	void (*step)(const struct timing_config *config, void *state, const struct timed_insn *insn,
		     struct probe *probe, struct cost *cost);
	/* `may_miss` is false if the fetch surely hits in the I-cache. */
	uint32_t (*worst_case)(const struct timing_config *config, const struct insn *insn,
			       bool may_miss, uint32_t slowest);

	/* Any of the rest may be NULL. Without `reset`, the state starts as zeros. */
	void (*reset)(const struct timing_config *config, void *state);
	void (*snapshot)(const struct timing_config *config, void *state,
			 struct snapshot *snapshot);
	void (*idle)(void *state, int32_t cycles);
	void (*share_bus)(const struct timing_config *config, void *state, int32_t cycles);
	/* A model that has this also logs its tenures, and so can share a bus with other cores. */
	void (*delay_stores)(void *state, int32_t cycles);
	uint32_t (*backlog)(const struct timing_config *config, const void *state,
			    uint32_t slowest);
	bool (*icache_is_active)(const void *state);
	uint32_t (*open_questions)(const void *state); /* enum open_question */

	/*
	 * A model in which an interrupt flushes an instruction under way has `interrupt`, and
	 * either accepts_interrupt or the two after it.
	 */
	void (*interrupt)(const struct timing_config *config, void *state,
			  const struct timed_insn *next, int32_t since, struct probe *probe);
	bool (*accepts_interrupt)(const struct timing_config *config, const void *state,
				  const struct timed_insn *next, int32_t since,
				  struct probe *probe);
	uint32_t (*next_entry)(const struct timing_config *config, const void *state,
			       const struct timed_insn *next, struct probe *probe);
	uint32_t (*store_lag)(const void *state);
};

#define TIMING_MODEL(constant, name) extern const struct timing_model name##_timing;
#include "cpu/timing/models.def"
#undef TIMING_MODEL

extern const struct timing_model *const timing_models[MODEL_COUNT];
extern const char *const timing_model_names[MODEL_COUNT + 1]; /* ends with NULL */

static inline const struct timing_model *timing_model(const struct timing_config *config)
{
	return timing_models[config->model];
}

static inline size_t timing_state_size(const struct timing_config *config)
{
	const struct timing_model *model = timing_model(config);

	return config->arbiter != ARBITER_NONE && model->shared_state_size
		       ? model->shared_state_size
		       : model->state_size;
}

static inline bool timing_is_on(const struct timing_config *config)
{
	return !timing_model(config)->charges_nothing;
}

#endif
