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

/* After replay_run: what a saving is a share of. With one core, the cycles that are not idle. */
uint64_t path_builder_cycles(const struct path_builder *builder);

/* After replay_run: the share of the work that is paced (pacing.h). */
double path_builder_paced_share(const struct path_builder *builder);

/* A part of that: the share that is done until some time, so that a faster machine does more. */
double path_builder_elastic_share(const struct path_builder *builder);

/* Whether enough is paced that a change in the work's cycles is not that in the run's. */
bool path_builder_is_paced(const struct path_builder *builder);

/* Whether a kernel preempts tasks on several cores, and so may put them on others next time. */
bool path_builder_may_migrate(const struct path_builder *builder);

/* Whether a saving is large enough to stand out from what any change does by chance. */
bool path_builder_is_notable(const struct path_builder *builder, double saving);

/* Notes what pacing or interrupts do to a predicted change, if anything. */
void path_builder_note_limits(const struct path_builder *builder, struct notes *notes);

/*
 * The whole change in cycles, if the path's own is `change` and its tick handlers then take
 * `tick_cycles`. A run of another length takes another number of ticks.
 */
double path_builder_whole_change(const struct path_builder *builder, double change,
				 double tick_cycles);

#endif
