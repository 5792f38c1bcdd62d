/* Makes one core's replay into paths (path.h), one for each window of WINDOW_INSTRUCTIONS or so. */
#ifndef TOOLS_ANALYSIS_WHATIF_PATH_BUILDER_H
#define TOOLS_ANALYSIS_WHATIF_PATH_BUILDER_H

#include "tools/analysis/whatif/memsys.h"
#include "tools/analysis/whatif/path.h"

enum { WINDOW_INSTRUCTIONS = 1 << 15 };

/* Set the members above `codes`, and leave the rest zero. */
struct path_builder {
	const struct memsys *memsys;
	void *self;

	/* Gives the path to append the next window to, or NULL to skip that window. */
	struct path *(*open_window)(void *self);

	/* Is told of each block once its step is in the path. May be NULL. */
	void (*see_block)(void *watcher, const struct replay_step *step);
	void *watcher;

	struct path_codes codes;
	uint64_t window_cycle; /* the recorded clock at the start of the latest window */

	/* Of the whole run, skipped windows included: */
	struct totals totals; /* without idle cycles */
	uint64_t idle_cycles, interrupts;
	bool translated; /* some code ran at another address than its physical one */

	struct replay *replay;
	VECTOR(struct chunk_step_facts) facts; /* for each code of the chunk, or each variant */
	struct path *open;
	int64_t instructions_left;
	uint32_t tick_bit; /* STEP_IN_TICK, from a tick until interrupts may be on again */
	size_t last_block; /* the place of the last block's step in `open`, plus 1; or 0 */

	/* A branch whose outcome only a later block shows: */
	struct open_branch {
		size_t step; /* its place in `open`, plus 1; or 0 */
		uint32_t target;
		uint32_t bits; /* to set in the step if it is taken */
		bool awaits_slot;
	} branch;
};

bool path_builder_attach(struct path_builder *builder, struct replay *replay, struct error *err);
void path_builder_free(struct path_builder *builder);

/*
 * After replay_run: the whole change in cycles, if the path's own is `change` and its tick handlers
 * then take `tick_cycles`. A run of another length takes another number of ticks, unless it sleeps.
 */
double path_builder_whole_change(const struct path_builder *builder, double change,
				 double tick_cycles);

#endif
