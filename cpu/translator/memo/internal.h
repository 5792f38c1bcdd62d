/*
 * The data of the memo, which caches the timing model's results for each block. A decision tree
 * holds the cache requests that the model made for one block in one pipeline state, and branches on
 * their responses. A walk repeats them, down to a leaf with the cost. memo.h has the details.
 */
#ifndef CPU_TRANSLATOR_MEMO_INTERNAL_H
#define CPU_TRANSLATOR_MEMO_INTERNAL_H

#include "cpu/translator/memo/memo.h"
#include "support/base/intern.h"

enum { MEMO_MAX_STATES = 1 << 17, MEMO_MAX_LEAVES = 1 << 18, MEMO_MAX_NODES = 1 << 22 };
enum { MEMO_MAX_RESPONSES = 1 << 22, MEMO_RECENT_ROOTS = 1 << 16 };

/* More cache requests than any timing model makes for one block. */
enum { MEMO_MAX_REQUESTS = 32 * BLOCK_MAX_INSNS };

enum { NODE_LEAF = 0xff };

/*
 * A request with one of its responses, which leads on to the next node in memory. A branch of the
 * tree is thus a row of nodes, and following it takes no look-up.
 */
struct memo_node {
	uint8_t request;	 /* enum cache_request, or NODE_LEAF */
	uint8_t access;		 /* which of the block's data accesses, or NO_ACCESS */
	uint16_t position;	 /* among all the block's requests, in the tree or not */
	uint32_t paddr;		 /* used with NO_ACCESS; in a leaf, its index in `stats` */
	uint32_t response;	 /* in a leaf: where its responses start in `responses` */
	uint32_t other_response; /* how many nodes further on the alternative is, or 0 */
};

struct memo_leaf {
	struct memo_node node;
	struct memo_entry result;
};

enum { NODES_PER_LEAF = sizeof(struct memo_leaf) / sizeof(struct memo_node) };

/* Where a walk left its tree: at `node`, whose request got a new response. */
struct tree_miss {
	struct memo_node *node;
	uint32_t response;
};

/* What one use of a leaf adds to the totals. Kept apart, as a walk does not need it. */
struct leaf_stats {
	struct memo_entry *result;
	struct memo_entry *copy; /* in the table, which counts uses of its own; or NULL */
	struct cost cost;
	uint8_t reads, writes;
};

/* An entry of a direct-mapped cache in front of `trees`. */
struct memo_recent_root {
	uint64_t key; /* memo_tree_key */
	struct memo_node *root;
};

/* The arrays fill from the start. `crowded` is set once another block might not fit. */
struct memo {
	struct cpu *cpu;
	uint32_t slowest_delay, state_size;
	bool crowded;
	bool has_run;	       /* leaves may have uses that are not in the totals */
	struct tree_miss miss; /* of the last memo_recall, if that found a tree */

	uint8_t *table;
	struct intern_table states;
	struct intern_table trees; /* numbers each memo_tree_key */
	struct memo_recent_root recent_roots[MEMO_RECENT_ROOTS];

	uint32_t path_count, node_count, leaf_count, response_count;
	struct memo_path paths[MEMO_MAX_PATHS];
	struct memo_node *roots[MEMO_MAX_LEAVES]; /* of each tree */
	_Alignas(64) struct memo_node nodes[MEMO_MAX_NODES];
	struct leaf_stats stats[MEMO_MAX_LEAVES];
	uint32_t responses[MEMO_MAX_RESPONSES];
	uint32_t table_owners[MEMO_MAX_STATES + MEMO_MAX_PATHS]; /* an index in `stats` */
};

/* As memo_state, but never empties the memo to make room. */
uintptr_t memo_number_state(struct memo *memo, const struct pipeline *pipeline);

/*
 * Runs the model, and adds the branch that was missing at memo->miss, or else a new tree, from
 * memo->node_count on. Returns the leaf's result, or NULL without memory.
 */
struct memo_entry *memo_learn(struct memo *memo, uintptr_t state, const struct memo_path *path,
			      const uint32_t *addresses);

static inline const struct memo_path *memo_path_at(const struct memo *memo, uint32_t path)
{
	return &memo->paths[path / MEMO_PATH_STRIDE];
}

static inline uint64_t memo_tree_key(uintptr_t state, uint32_t path)
{
	return (uint64_t)(uint32_t)state << 32 | path;
}

static inline struct memo_recent_root *memo_recent_root(struct memo *memo, uintptr_t state,
							uint32_t path)
{
	uintptr_t slot = (state + path) / sizeof(struct memo_entry) +
			 state / MEMO_TABLE_BYTES * (MEMO_RECENT_ROOTS / 4);

	return &memo->recent_roots[slot % MEMO_RECENT_ROOTS];
}

#endif
