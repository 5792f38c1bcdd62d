/*
 * A retimer puts a path (path.h) through the simulator's own timing model and caches, on a machine
 * that may differ from the recorded one. Hardware TLB refills are not recorded, and are left out.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_RETIME_H
#define TOOLS_ANALYSIS_WHATIF_RETIME_H

#include "support/base/core_kind.h"
#include "support/trace/context.h"
#include "tools/analysis/whatif/path.h"

enum cache_level { LEVEL_ICACHE, LEVEL_DCACHE, LEVEL_L2, LEVEL_COUNT };

/* Of what several cores would do in another timing: */
enum assumption {
	ASSUME_SAME_ORDER, /* each load comes after the store that it read */
	ASSUME_ANY_ORDER,  /* only what a core is seen to wait for holds it up */
	ASSUMPTION_COUNT
};

/* Sums over the cores. */
struct retimed {
	uint64_t instructions;
	uint64_t cycles;   /* without idle ones */
	uint64_t waiting;  /* those of the cycles that STEP_WAITS marks */
	uint64_t in_ticks; /* and STEP_IN_TICK */
	uint64_t misses[LEVEL_COUNT], waiting_misses[LEVEL_COUNT];

	/* With several cores: */
	uint64_t snoops;		    /* the lines that they took from each other */
	int64_t lateness[ASSUMPTION_COUNT]; /* of the run's end, against the recording's */
	uint64_t worked[MAX_CORES]; /* the cycles in which each has not waited for another */
	int64_t drift;		    /* with an L2 or SDRAM: how much later it ends if perturbed */
};

/* The cycles that a faster machine can save: a loop that waits would only go round more often. */
static inline uint64_t working_cycles(const struct retimed *retimed)
{
	return retimed->cycles - retimed->waiting;
}

/* Adds `more`, or with a `sign` of -1 subtracts it. */
void retimed_add(struct retimed *sum, const struct retimed *more, int sign);

/* What the simulator counted. It does not tell waiting apart. */
struct retimed retimed_from_totals(const struct totals *totals);

struct retimer_setup {
	struct timing_config timing;
	const struct recording_context *context;    /* for its regions */
	const struct recorded_region *extra_region; /* or NULL */
	uint32_t forced_flags;			    /* enum block_flags that every block gets */

	/*
	 * NULL, or what is told the cost of each instruction, which is many times slower. `operand`
	 * is that of the instruction's data access, or NULL.
	 */
	void (*charge)(void *self, const uint32_t *step, const struct path_insn *insn,
		       const uint32_t *operand, const struct cost *cost);
	void *self;
};

struct retimer;

/* The caches start empty. Codes may be added between calls. */
struct retimer *retimer_create(const struct retimer_setup *setup, const struct path_codes *codes);
void retimer_destroy(struct retimer *retimer);

/* How many lines the I-cache or D-cache holds now. */
uint32_t retimer_lines_held(const struct retimer *retimer, enum cache_level level);

/*
 * Goes on with these words of a path, and returns the totals so far. Several cores run them in the
 * recorded order, and do not contend for the bus.
 */
struct retimed retimer_run(struct retimer *retimer, const uint32_t *steps, size_t count);

/*
 * The same for a run that is given whole, one path after another, and whose cores run in the order
 * of their new times. Their totals lag until EVENT_END. `steps` are the path's, or a changed copy.
 */
struct retimed retimer_run_path(struct retimer *retimer, const struct path *path,
				const uint32_t *steps);

#endif
