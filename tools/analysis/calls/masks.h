/*
 * The longest stretches for which interrupts were masked in SR, handlers included. A kind of
 * interrupt counts as masked only once it has been enabled, so start-up code is left out, and so is
 * a kind that the guest never uses. Sleep is left out too, since a request would have ended it.
 */
#ifndef TOOLS_ANALYSIS_CALLS_MASKS_H
#define TOOLS_ANALYSIS_CALLS_MASKS_H

#include "tools/analysis/calls/tree.h"

enum mask_kind { MASK_TICK, MASK_EXTERNAL, MASK_KINDS };

/* Where a stretch begins or ends. */
struct mask_site {
	const struct function *function, *caller; /* NULL if there is none */
	struct source_line
		line; /* in `function`, not in what is inlined there; `file` may be NULL */
};

struct masked_stretch {
	uint64_t start, cycles;
	uint32_t kinds; /* a bit for each enum mask_kind that was masked for just this stretch */
	uint32_t task, core; /* the task that ran at the start */
	bool is_open;	     /* at the end of the recording */
	struct mask_site begin, end;
};

enum { MAX_STRETCHES = 2 * MASK_KINDS };

struct masks;

/* Call before the replay runs. Fails if the recording does not tell the masks. */
struct masks *masks_of(struct replay *replay, struct error *err);

static inline bool replay_has_masks(const struct replay *replay)
{
	return replay->context->version > 2;
}

/*
 * After the replay: for each kind, the longest stretch that has ended on any core, and the longest
 * that is still open if it is longer. The longest comes first. Returns their number.
 */
size_t masks_longest(struct masks *masks, struct masked_stretch stretches[MAX_STRETCHES]);

/* A bit for each enum mask_kind that was ever enabled. */
uint32_t masks_enabled(const struct masks *masks);

/* "tick", "external" or "both". */
const char *mask_kinds_name(uint32_t kinds);

#endif
