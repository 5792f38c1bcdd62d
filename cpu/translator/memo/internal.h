/* The data of the timing memo. memo.h defines the terms. */
#ifndef CPU_TRANSLATOR_MEMO_INTERNAL_H
#define CPU_TRANSLATOR_MEMO_INTERNAL_H

#include "cpu/translator/memo/memo.h"
#include "cpu/translator/memo/request_filter.h"
#include "support/base/intern.h"

enum { MEMO_MAX_LEAVES = 1 << 18, MEMO_MAX_NODES = 1 << 21, MEMO_MAX_WORDS = 1 << 21 };
enum { MEMO_MAX_STATES = 1 << 17, MEMO_BUCKETS = MEMO_STATE_SLOTS + MEMO_MAX_PATHS };

/* More requests than any timing model makes for one block. */
enum { MEMO_MAX_REQUESTS = 32 * BLOCK_MAX_INSNS };

/*
 * NODE_SILENT_LOAD is a REQUEST_LOAD that takes a promotion for a plain hit, so that the tree does
 * not fork. NODE_UNDO, plus a side, calls guards_undo.
 */
enum { NODE_SILENT_LOAD = REQUEST_COUNT, NODE_UNDO, NODE_LEAF = NODE_UNDO + SIDE_COUNT };
enum { NO_ACCESS = 0xff };

/*
 * A request with one of its responses, which leads on to the next node in memory. A branch of the
 * tree is thus a row of nodes, and following it takes no look-up.
 */
struct memo_node {
	uint8_t request;   /* enum cache_request, or NODE_* */
	uint8_t access;	   /* which of the block's data accesses, or NO_ACCESS */
	uint16_t position; /* how many nodes lie between the root and this one */
	uint32_t paddr;	   /* with NO_ACCESS; a count of guards; in a leaf, its index in `stats` */
	uint32_t response; /* in a leaf: where the responses that led here start in `words` */
	uint32_t other_response; /* how many nodes further on the alternative is, or 0 */
};

struct memo_leaf {
	struct memo_node node;
	struct memo_entry result;
};

enum { NODES_PER_LEAF = sizeof(struct memo_leaf) / sizeof(struct memo_node) };

/* What one use of a leaf adds to the totals. Many leaves share one. */
struct leaf_totals {
	struct cost cost;
	uint32_t reads, writes;
};

/* What a walk does not need of a leaf. */
struct leaf_stats {
	struct memo_entry *result;
	struct memo_bucket *bucket; /* where a lone leaf may have a copy, with uses of its own */
	uint32_t totals;	    /* a number in memo.totals */
};

/* The trees of one bucket form a list. */
struct memo_tree {
	uint64_t key;
	uint32_t root; /* an index in `nodes` */
	uint32_t next; /* an index in `trees` plus one, or 0 */
	uint32_t bucket;
};

/* What a state's number stands for. Only the model's part of the pipeline is stored. */
struct memo_state {
	struct cache_facts facts;
	struct pipeline pipeline;
};

struct state_notes {
	uint64_t key;
	uint32_t backlog;
	uint32_t successor; /* the state that memo_enter found last after memo_leave in this one */
};

/* The arrays fill from the start. `crowded` is set once two more blocks might not fit. */
struct memo {
	struct cpu *cpu;
	uint32_t slowest_delay, state_size;
	bool crowded;
	bool has_run;	     /* leaves may have uses that are not in the totals */
	uint64_t settled_at; /* the count of instructions when they last had none */
	struct guards guards;
	struct intern_table states, totals;
	uint32_t last_left; /* the number of the state at memo_leave */
	uint32_t path_count, tree_count, node_count, leaf_count, word_count;

	struct memo_bucket *table;	    /* in the processor's translator_tables */
	uint32_t first_trees[MEMO_BUCKETS]; /* as memo_tree.next */
	struct state_notes notes[MEMO_MAX_STATES];
	struct memo_path paths[MEMO_MAX_PATHS];
	struct memo_tree trees[MEMO_MAX_LEAVES];
	_Alignas(64) struct memo_node nodes[MEMO_MAX_NODES];
	struct leaf_stats stats[MEMO_MAX_LEAVES];
	uint32_t words[MEMO_MAX_WORDS]; /* responses, and after a prefix's, its charges */
};

/* Where a walk left its tree: at `node`, whose request got a new response. */
struct tree_miss {
	struct memo_node *node;
	uint32_t response;
};

/* states.c. These two return the state's key, or 0 without memory. */
uint64_t memo_number_state(struct memo *memo, struct memo_state *state);
uint64_t memo_number_present_state(struct memo *memo, struct cache_facts facts);
void memo_read_state(const struct memo *memo, uint64_t key, struct memo_state *state);

/* walk.c. Makes a node's request. */
uint32_t memo_respond(struct memo *memo, const struct memo_node *node,
		      const struct memo_block *block);

/* Returns the leaf, or else NULL and the miss. */
struct memo_leaf *memo_walk(struct memo *memo, struct memo_node *node,
			    const struct memo_block *block, struct tree_miss *miss);

/*
 * learn.c. Runs the model, and adds the branch that was missing, or else a new tree, from
 * memo->node_count on. NULL without memory.
 */
struct memo_leaf *memo_learn(struct memo *memo, const struct memo_block *block,
			     struct tree_miss miss);

/* table.c */
void memo_empty_table(struct memo *memo);

#endif
