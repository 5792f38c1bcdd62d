/* Makes a replay into paths (path.h), one for each window of WINDOW_INSTRUCTIONS or so. */
#ifndef TOOLS_ANALYSIS_WHATIF_PATH_BUILDER_H
#define TOOLS_ANALYSIS_WHATIF_PATH_BUILDER_H

#include "tools/analysis/whatif/handoffs.h"
#include "tools/analysis/whatif/notes.h"
#include "tools/analysis/whatif/pacing.h"
#include "tools/analysis/whatif/preemptions.h"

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

	const struct preemptions *preemptions; /* for the functions that follow a replay */

	struct path_codes codes;
	uint64_t window_cycle; /* the recorded clock at the start of the latest window */

	/* Of the whole run, skipped windows included: */
	struct totals totals; /* without idle cycles */
	uint64_t idle_cycles, interrupts, ticks;
	struct run_end end; /* with several cores; its cycles count from the first block */
	bool translated;    /* some code ran at another address than its physical one */
	struct pacing pacing;

	struct replay *replay;
	VECTOR(struct chunk_step_facts) facts; /* for each code of the chunk, or each variant */
	struct path *open;
	size_t window_start; /* in `open` */
	/* Once time may steer the guest, skipped windows are built too, here, for `pacing`. */
	struct path skipped;
	bool may_be_steered, has_window;
	uint32_t highest_paddr;
	int64_t instructions_left;
	uint32_t handler_bit; /* STEP_IN_TICK or STEP_IN_INTERRUPT, until interrupts are on again */
	size_t last_block;    /* the place of the last block's step in `open`, plus 1; or 0 */

	/* A branch whose outcome only a later block shows: */
	struct open_branch {
		size_t step; /* its place in `open`, plus 1; or 0 */
		uint32_t target;
		bool awaits_slot;
	} branch;
	const struct path_code *last_code; /* of the last block, even in an earlier path; or NULL */

	/* With several cores. `handler_bit` and the members since are the current one's. */
	struct handoffs *handoffs;
	uint32_t core_bits;
	uint64_t first_cycle;
	bool has_gaps;
	struct paused_path {
		uint32_t handler_bit;
		size_t last_block;
		struct open_branch branch;
		const struct path_code *last_code;
	} paused[MAX_CORES];
};

bool path_builder_attach(struct path_builder *builder, struct replay *replay, struct error *err);
void path_builder_free(struct path_builder *builder);

#endif
