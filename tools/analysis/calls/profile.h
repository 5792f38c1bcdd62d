/* What each function of a recorded run cost, and whatever else a report of profiler needs. */
#ifndef TOOLS_ANALYSIS_CALLS_PROFILE_H
#define TOOLS_ANALYSIS_CALLS_PROFILE_H

#include <stdbool.h>
#include <stddef.h>

#include "tools/analysis/calls/instructions.h"
#include "tools/analysis/calls/tracker.h"

enum profile_needs {
	NEEDS_INLINES = 1,	/* inlined functions have contexts (tree.h) */
	NEEDS_INLINED_ROWS = 2, /* inlined functions also have rows, apart from their callers */
	NEEDS_SITES = 4,
	NEEDS_INSTRUCTIONS = 8,
	NEEDS_TIMELINE = 16,
	NEEDS_LONGEST_CALLS = 32,
};

struct profile_row {
	const struct function *function;
	uint64_t calls, longest_call;
	struct totals self, inclusive;
};

struct profile {
	uint32_t needs; /* enum profile_needs */
	struct replay *replay;
	struct names *names;
	struct call_tracker *calls;
	const struct call_tree *tree;
	struct totals *inclusive; /* of each context */
	struct instructions *instructions;
	struct timeline timeline;
	struct profile_row *rows; /* of the functions that ran, most self cycles first */
	size_t row_count;
	struct totals totals;
	const char *timing_model;
	bool timed;
	bool complete; /* the recording was not cut short */
	bool is_part;  /* it holds only some of the run's costs */
};

/*
 * Makes the profile's replay, to which the caller may add observers before profile_run. The
 * recording must outlive the profile. Call profile_free even if either fails.
 */
bool profile_prepare(struct profile *profile, struct recording *recording, uint32_t needs,
		     struct error *err);
bool profile_run(struct profile *profile, struct error *err);
void profile_free(struct profile *profile);

/* As profile_run, but `edit` may take costs away before they are added up. */
typedef bool profile_editor(void *self, struct error *err);
bool profile_run_edited(struct profile *profile, profile_editor *edit, void *self,
			struct error *err);

/* False for a cost or a context that an edit has left empty. */
bool profile_has_cost(const struct profile *profile, const struct totals *cost);

static inline bool profile_has_context(const struct profile *profile, uint32_t context)
{
	return profile_has_cost(profile, &profile->inclusive[context]);
}

static inline bool profile_has_arc(const struct profile *profile, const struct arc *arc)
{
	return arc->calls ||
	       (profile_has_context(profile, arc->from) && profile_has_context(profile, arc->to));
}

/* The context whose row gets the cost of `context`: itself, or the one that it is inlined in. */
uint32_t profile_host(const struct profile *profile, uint32_t context);

#endif
