/*
 * Measures how much of a run's work is paced: done against a clock that a faster machine does not
 * speed up. Cycles saved there do not shorten the run. They become waiting, if the work comes
 * before a wait (waits.h) or a sleep; or more work, if it is done in a loop until a deadline.
 *
 * A place in the run is the number of instructions before it, without those of waits.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_PACING_H
#define TOOLS_ANALYSIS_WHATIF_PACING_H

#include "tools/analysis/whatif/waits.h"

/* A guest that is woken, and runs fewer instructions, has only gone back to waiting. */
enum { LEAST_WORK = 200 };

enum { SIGNALLED_WORDS = 1024 };

struct pacing {
	/* In instructions, after pacing_finish: */
	uint64_t work, waiting;
	uint64_t before_waits, until_deadlines; /* parts of `work` */
	bool reads_devices;

	struct dataflow flow;
	struct wait_finder finder;
	struct handler_study {
		struct tick_counters last_counted;
		uint32_t count;
	} studies[2]; /* of ticks, and of external interrupts, which may come from a timer too */
	uint32_t signalled[SIGNALLED_WORDS]; /* by a hash, paddrs that a handler wrote last */
	uint64_t first_paced;		     /* the earliest place in `before_waits` */
	bool has_ticks;
	uint64_t ticks_since;		 /* the place from which they may come */
	VECTOR(uint64_t) written;	 /* by region, the place of the last write to a device */
	VECTOR(struct paced_code) codes; /* by code */

	/* The latest wait or sleep, until some work has shown that it is over: */
	struct open_wait {
		uint32_t kind;	       /* enum wait_kind */
		uint64_t place, since; /* the work from `since` to `place` is paced */
		uint32_t work_after;   /* outside interrupt handlers */
		bool saw_interrupt, has_device;
	} open;

	struct intern_table test_starts; /* an input's code, and those of the next steps */
	VECTOR(struct test_route) routes;
	struct intern_table test_pcs;
	VECTOR(struct deadline_test) tests;
};

void pacing_init(struct pacing *pacing, const struct path_codes *codes,
		 const struct memsys *memsys);
void pacing_free(struct pacing *pacing);

/* Marks the waits of the run's next window, and goes through it. */
void pacing_see_window(struct pacing *pacing, struct path_window window);

/* Tells that the tick timer may interrupt, in the window that pacing_see_window gets next. */
static inline void pacing_see_ticks_enabled(struct pacing *pacing)
{
	pacing->ticks_since = pacing->has_ticks ? pacing->ticks_since : pacing->work;
	pacing->has_ticks = true;
}

/* Counts instructions that are known to be work, in place of a window. */
void pacing_skip(struct pacing *pacing, uint64_t instructions);
void pacing_finish(struct pacing *pacing);

#endif
