/*
 * Checkpoints: states of a machine's past, kept in memory within a budget.
 *
 * Checkpoints form a stack. Each holds the machine's state, and the old contents of the pages that
 * were written before the next checkpoint was taken. Going back undoes those writes and drops the
 * checkpoints on the way; running forwards takes them anew.
 */
#ifndef TOOLS_DEBUG_CHECKPOINTS_H
#define TOOLS_DEBUG_CHECKPOINTS_H

#include "support/base/vector.h"
#include "tools/machine/machine.h"

enum { MAX_CHECKPOINTS = 48 };

/* When a checkpoint was taken, and how far the input log and the log of edits had got. */
struct history_position {
	uint64_t instructions;
	uint64_t handler_entry;
	struct input_position input;
	size_t edits;
};

/* A page of memory or of a disk, as it was before a write. */
struct old_page {
	struct disk *disk; /* NULL for memory */
	uint64_t address;
	uint8_t *bytes; /* NULL for zeros */
};

struct checkpoint {
	struct history_position position;
	struct bytes state;
	VECTOR(struct old_page) pages; /* in the order of writing */
};

/* Set the first two members and zero the rest. */
struct checkpoints {
	struct machine *machine;
	uint64_t budget;
	uint64_t log_bytes; /* of history's logs, which count against the budget too */

	uint64_t bytes;
	size_t count; /* falls to 0 if one checkpoint's pages do not fit the budget */
	struct checkpoint stack[MAX_CHECKPOINTS + 1];
	bool tracking;
	struct spare_page *spares;
	uint8_t *seen; /* a bit for each page, for merging */
};

/* To fit the budget, older checkpoints may be dropped or merged, or the new one not kept. */
void checkpoints_take(struct checkpoints *checkpoints, const struct history_position *position);

/* The latest checkpoint with fewer instructions, or else the first. One must exist. */
size_t checkpoints_before(const struct checkpoints *checkpoints, uint64_t instructions);

void checkpoints_restore(struct checkpoints *checkpoints, size_t index);

/* How many pages have been written since the latest checkpoint. */
size_t checkpoints_recent_pages(const struct checkpoints *checkpoints);

/* Merges two checkpoints if all together take more than `bytes`, unless only a few are left. */
void checkpoints_shrink(struct checkpoints *checkpoints, uint64_t bytes);

/* Drops or merges checkpoints, after `budget` or `log_bytes` has changed. */
void checkpoints_fit(struct checkpoints *checkpoints);

/* Drops all checkpoints, and stops tracking writes until one is taken again. */
void checkpoints_clear(struct checkpoints *checkpoints);

#endif
