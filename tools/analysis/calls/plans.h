/* What the call tracker needs to know of each variant, worked out once for each chunk. */
#ifndef TOOLS_ANALYSIS_CALLS_PLANS_H
#define TOOLS_ANALYSIS_CALLS_PLANS_H

#include "tools/analysis/calls/call_stacks.h"

/* Instructions of a variant that have the same inlined functions around them. */
struct share {
	struct origin origin;
	struct totals cost;
};

/* The instructions of a variant that lie in one function. Nearly always that is all of them. */
struct piece {
	struct code_place place;
	uint64_t cycles;
	uint32_t first_share, share_count;
};

struct plan {
	struct block_exit leaving;
	uint32_t first_piece, piece_count;
};

/*
 * The part of a plan that every step needs. The stacks stay as they are if a block `enters` the
 * function that the one before `stays_in`.
 */
struct passage {
	uint32_t enters, stays_in; /* numbers of functions, or values that match nothing */
	uint32_t last_piece;
};

#define ENTERS_SEVERAL UINT32_MAX
#define MAY_LEAVE (UINT32_MAX - 1)

/* Zero-initialised is empty. */
struct call_plans {
	struct bytes plans, passages; /* by variant */
	struct bytes pieces, shares;
};

/* In place of the last chunk's. The tree tells whether inlined code counts. False without memory.
 */
bool call_plans_make(struct call_plans *plans, const struct chunk *chunk,
		     const struct call_tree *tree);
void call_plans_free(struct call_plans *plans);

static inline const struct piece *call_plans_piece(const struct call_plans *plans, uint32_t number)
{
	return &LIST_ITEMS(struct piece, plans->pieces)[number];
}

static inline const struct share *call_plans_shares(const struct call_plans *plans,
						    const struct piece *piece)
{
	return &LIST_ITEMS(struct share, plans->shares)[piece->first_share];
}

#endif
