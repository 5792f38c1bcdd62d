/*
 * Looks for what would steer a guest along another path if its caches were different: time, and
 * loops that invalidate as many lines as ICCFGR or DCCFGR tells.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_STEERING_H
#define TOOLS_ANALYSIS_WHATIF_STEERING_H

#include "tools/analysis/whatif/geometries.h"
#include "tools/analysis/whatif/memsys.h"

struct cache_steering {
	bool reads_geometry; /* the guest has, or may have, read ICCFGR or DCCFGR */
	uint32_t was_on;     /* a bit for each core */

	/* The latest invalidations, whose addresses are evenly spaced: */
	struct burst {
		uint32_t count, first, last, stride;
		uint64_t second_cycle, last_cycle; /* the first round may miss in the I-cache */
		bool is_early;			   /* the cache had not been on yet */
		bool is_mapped;
	} bursts[MAX_CORES];

	/* Of core 0's loops that clear the cache before it is first on, by what they count: */
	double cycles_for_a_set, cycles_for_a_line;

	bool clears_later; /* such a loop runs once the cache has been on */
	bool steps_by_line;
};

/* Set `memsys`, and leave the rest zero. */
struct steering {
	const struct memsys *memsys;
	const struct replay *replay;
	struct cache_steering caches[SIDE_COUNT];
	uint32_t flags; /* of the last block */
	uint64_t interrupts;
	bool reads_clock;
	bool reads_devices; /* for the owner to set */
};

bool steering_attach(struct steering *steering, struct replay *replay, struct error *err);

/* Whether the path depends on time, and if so, why. */
bool steering_by_time(const struct steering *steering, struct error *reason);

/* Fails, with the cause, if the recording does not tell what the guest would do with this cache. */
bool steering_allows(const struct steering *steering, const struct geometry *geometry,
		     struct error *err);

/* The cycles by which start-up would take longer to clear this cache than the recorded one. */
int64_t steering_clearing_change(const struct steering *steering, const struct geometry *geometry);

#endif
