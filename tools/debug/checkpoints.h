/*
 * States of a machine's past, kept in memory within a budget.
 *
 * They form a stack. Each holds the machine's state, and the old contents of the pages that were
 * written before the next one was taken. Going back undoes those writes and drops the checkpoints
 * on the way; running forwards again makes them anew.
 */
#ifndef TOOLS_DEBUG_CHECKPOINTS_H
#define TOOLS_DEBUG_CHECKPOINTS_H

#include "tools/machine/machine.h"

enum { MAX_CHECKPOINTS = 48 };

/* Where a checkpoint lies in what history keeps beside it. */
struct history_position {
	uint64_t instructions;
	uint64_t entered_at;
	struct input_position input;
	size_t edits;
};

struct checkpoint {
	struct history_position position;
	struct bytes state;
	struct bytes pages; /* struct old_page, in the order of writing */
};

/* Set the first two members and zero the rest. */
struct checkpoints {
	struct machine *machine;
	uint64_t budget;
	uint64_t log_bytes; /* what else counts against the budget */

	uint64_t bytes;
	size_t count; /* falls to 0 if one stretch between checkpoints does not fit */
	struct checkpoint stack[MAX_CHECKPOINTS + 1];
	bool tracking;
	struct spare_page *spares;
	uint8_t *seen; /* a bit for each page, for merging */
};

/* It may drop or merge older ones, and fail to keep this one. */
void checkpoints_take(struct checkpoints *checkpoints, const struct history_position *position);

/* The last one with fewer instructions than this, or else the first. There must be one. */
size_t checkpoints_before(const struct checkpoints *checkpoints, uint64_t instructions);

void checkpoints_restore(struct checkpoints *checkpoints, size_t index);

/* How many pages have been written since the last one. */
size_t checkpoints_recent_pages(const struct checkpoints *checkpoints);

/* Merges two of them if they take more than this, unless they are few. */
void checkpoints_shrink(struct checkpoints *checkpoints, uint64_t bytes);

/* After the budget or `others_bytes` has changed. */
void checkpoints_fit(struct checkpoints *checkpoints);

/* Drops all, and stops tracking writes until the next is taken. */
void checkpoints_clear(struct checkpoints *checkpoints);

#endif
