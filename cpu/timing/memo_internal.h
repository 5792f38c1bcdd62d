/* The memo's structures, shared by the file that walks its trees and the one that grows them. */
#ifndef CPU_TIMING_MEMO_INTERNAL_H
#define CPU_TIMING_MEMO_INTERNAL_H

#include "cpu/timing/memo.h"
#include "support/intern.h"

enum { MEMO_MAX_STATES = 1 << 17, MEMO_MAX_LEAVES = 1 << 18, MEMO_MAX_NODES = 1 << 20 };
enum { MEMO_MAX_ANSWERS = 1 << 22, MEMO_RECENT_ROOTS = 1 << 12 };

/* More than a model asks in a block. */
enum { MEMO_MAX_QUESTIONS = 32 * BLOCK_MAX_INSNS };

enum { NODE_LEAF = 0xff, NO_ACCESS = 0xff };

/* A question with one of its answers. Nodes are named by index, and 0 is none. */
struct memo_node {
	uint8_t question;  /* enum question, or NODE_LEAF */
	uint8_t access;	   /* the index of the data address that it is about, or NO_ACCESS */
	uint16_t position; /* among all questions of the block, those left out too */
	uint32_t location; /* with NO_ACCESS; of a leaf, its index */
	uint32_t answer;
	uint32_t next, other_answer;
	uint32_t history; /* where in `answers` those to all earlier questions are */
};

struct memo_leaf {
	struct memo_entry result;
	struct memo_entry *copy; /* in the table, which counts uses of its own; or NULL */
	struct cost cost;
	uint8_t reads, writes;
};

/* The arrays are reserved whole and filled from the start; a block always fits unless crowded. */
struct memo {
	struct cpu *cpu;
	uint32_t slowest_delay;
	bool crowded;

	uint8_t *table;
	struct intern_table states;
	struct intern_table trees; /* numbers each state, dirt and path */
	struct {
		uint64_t key;
		uint32_t tree;
	} recent_roots[MEMO_RECENT_ROOTS];

	uint32_t path_count, node_count, leaf_count, answer_count;
	struct memo_path paths[MEMO_MAX_PATHS];
	uint32_t roots[MEMO_MAX_LEAVES]; /* of each tree */
	struct memo_node nodes[MEMO_MAX_NODES];
	struct memo_leaf leaves[MEMO_MAX_LEAVES];
	uint32_t answers[MEMO_MAX_ANSWERS];
	uint32_t table_owners[MEMO_MAX_STATES + MEMO_MAX_PATHS]; /* the leaf of each entry in use */
};

/* As memo_state, but never forgets. */
uintptr_t memo_number_state(struct memo *memo, const struct pipeline *pipeline);

/* Where a walk left the tree: at `node`, whose question got a new answer, or for lack of a root. */
struct memo_gap {
	const struct memo_node *node;
	uint32_t answer;
	uint32_t *link; /* to be pointed at the new branch */
};

/* Runs the model, and adds the branch that was missing. Its leaf, or NULL without memory. */
struct memo_leaf *memo_learn(struct memo *memo, uintptr_t state, const struct memo_path *path,
			     const uint32_t *addresses, struct memo_gap gap);

#endif
