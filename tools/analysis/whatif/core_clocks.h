/*
 * The time of one core among several that are retimed. It passes as the core works, stands still
 * while it waits, and is moved on by the path's events (path.h).
 *
 * A recording does not tell what the cores would do in another order. So there is a clock for each
 * of two assumptions (enum assumption), and a prediction holds as far as they agree.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_CORE_CLOCKS_H
#define TOOLS_ANALYSIS_WHATIF_CORE_CLOCKS_H

#include "tools/analysis/whatif/retime.h"

/* An event that names an older mark gets the oldest of these. */
enum { KEPT_MARKS = 1 << 13 };

/* Starts as zeros. */
struct core_clocks {
	/*
	 * When its next instruction meets those of the others in the caches and on the bus. That is
	 * later than any of `assumed` if the core has had to wait for more of the path.
	 */
	uint64_t now;
	uint64_t counted; /* the `now` up to which `assumed` is */
	uint64_t worked;  /* the cycles up to then in which it has not waited */
	int64_t assumed[ASSUMPTION_COUNT];
	bool is_waiting;

	uint32_t mark_count;
	struct clock_mark {
		uint64_t recorded, now;
		int64_t assumed[ASSUMPTION_COUNT];
	} marks[KEPT_MARKS];
};

/* The `now` at which an EVENT_AWAIT is over, or UINT64_MAX if that is not yet known. */
uint64_t clocks_awaited_cycle(const struct core_clocks *source, const struct path_event *event);

/* `source` is that of the event. */
void clocks_apply(struct core_clocks *clocks, const struct path_event *event,
		  const struct core_clocks *source);

/* Moves `now` on to this cycle, without any time passing for the core. */
void clocks_skip_to(struct core_clocks *clocks, uint64_t cycle);

#endif
