/*
 * Predicts the misses and cycles of other caches, by timing the whole run again for each
 * (retime.h). That costs about as much as simulating it, so a longer run gets fewer geometries.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_RATES_H
#define TOOLS_ANALYSIS_WHATIF_RATES_H

#include "support/base/worker_pool.h"
#include "tools/analysis/whatif/notes.h"
#include "tools/analysis/whatif/run_change.h"
#include "tools/analysis/whatif/steering.h"
#include "tools/analysis/whatif/twin.h"

struct rate {
	struct geometry geometry;
	bool is_recorded;
	uint64_t accesses, misses; /* the accesses of the L2 are not known */
	bool has_misses;	   /* false if they depend too much on when things happen */
	bool has_cycles;	   /* false if time or a scheduler sets the pace */
	bool has_change;	   /* false if it depends too much on how several cores meet */
	double margin;		   /* of the change, for that */
	uint64_t cycles;
	int64_t change; /* in the cycles of the recorded work */
};

struct rates_request {
	const char *geometries; /* the value of --geometry, or NULL */
	bool is_brief;		/* fewer are wanted, as the report has other work to do */
	const struct preemptions *preemptions;
};

/* Starts as zeros. */
struct rates {
	/* After rates_finish: */
	VECTOR(struct rate) rows; /* by level, size, line size and ways */
	struct notes notes;
	struct steering steering;
	uint32_t left_off;  /* enum block_flags: the caches that the guest does not turn on */
	int64_t turning_on; /* the change in cycles if it did so at the start */

	const struct memsys *memsys;
	struct retimer_setup recorded;
	struct path_builder builder;
	struct rates_request request;
	struct path path; /* that the trials have yet to time */
	uint32_t windows; /* in that path */
	bool had_twin;
	uint64_t waiting_timed;		  /* the instructions of waits in the paths before */
	bool is_streaming;		  /* the path is not the run's first */
	size_t dropped;			  /* geometries that the run is too long for */
	VECTOR(struct rate_trial) trials; /* the recorded machine's is first */

	/* The trials run while the next path is built, and read only this of what changes: */
	struct worker background;
	struct rates_work {
		struct path path;
		struct path_codes codes;
		struct twin twin; /* of the first path that has interrupts */
		bool has_waits, is_last;
	} work;
};

/* Call rates_free even after a failure. */
bool rates_attach(struct rates *rates, struct replay *replay, const struct memsys *memsys,
		  struct rates_request request, struct error *err);

/* Call after replay_run. Fails if it cannot predict a geometry that the user named. */
bool rates_finish(struct rates *rates, struct error *err);
void rates_free(struct rates *rates);

/* Names the caches in `left_off`, for a sentence. */
const char *rates_left_off(const struct rates *rates);

#endif
