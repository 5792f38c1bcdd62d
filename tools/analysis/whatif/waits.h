/*
 * Finds the waits in a path (path.h): loops that only time, a device or an interrupt can end. Such
 * a loop repeats its steps and addresses, and none of its branches depends on anything that it
 * changes. On a faster machine it only goes round more often, so its cycles cannot be saved.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_WAITS_H
#define TOOLS_ANALYSIS_WHATIF_WAITS_H

#include "tools/analysis/whatif/dataflow.h"

enum wait_kind {
	WAIT_NONE,
	WAIT_FOR_INTERRUPT, /* it tests no timer or device */
	WAIT_FOR_DEVICE,
	WAIT_FOR_TIME,
	WAIT_FOR_DELAY, /* it compares with an input that was read just before the loop */
};

struct wait {
	uint32_t first;	 /* the place of its first step in the window */
	uint32_t kind;	 /* enum wait_kind */
	uint32_t device; /* the paddr that it polls */
};

/* Some consecutive steps of a path. */
struct path_window {
	uint32_t *words;
	uint32_t count;
};

enum { WAIT_HASH_BITS = 12 };

/* Set the `codes` and `memsys` of `flow`, and leave the rest zero. */
struct wait_finder {
	struct dataflow flow;
	VECTOR(struct wait) waits; /* of the latest window, in order */

	VECTOR(uint32_t) starts;		 /* the place of each step, and the window's end */
	uint32_t last_seen[1 << WAIT_HASH_BITS]; /* by a step's hash, its number plus 1 */
	struct intern_table rounds;		 /* hashes of those that have been judged */
	VECTOR(struct round_verdict) verdicts;
	struct intern_table delay_tests; /* the pc of each branch that has ended a delay */
};

/* Sets STEP_WAITS in the steps of each wait. */
void waits_mark(struct wait_finder *finder, struct path_window window);
void waits_free(struct wait_finder *finder);

#endif
