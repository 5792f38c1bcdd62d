/* The memo's structures, shared by the file that walks its trees and the one that grows them. */
#ifndef CPU_TIMING_MEMO_INTERNAL_H
#define CPU_TIMING_MEMO_INTERNAL_H

#include "cpu/timing/memo.h"
#include "support/intern.h"

enum { MEMO_MAX_STATES = 1 << 17, MEMO_MAX_LEAVES = 1 << 18, MEMO_MAX_CELLS = 1 << 21 };
enum { MEMO_MAX_ANSWERS = 1 << 22, MEMO_RECENT_ROOTS = 1 << 14 };

/* More than a model asks in a block. */
enum { MEMO_MAX_QUESTIONS = 32 * BLOCK_MAX_INSNS };

enum { NODE_LEAF = 0xff, NO_ACCESS = 0xff };

/* A question with one of its answers. */
struct memo_node {
	uint8_t question;  /* enum question, or NODE_LEAF */
	uint8_t access;	   /* the index of the data address that it is about, or NO_ACCESS */
	uint16_t position; /* among all questions of the block, those left out too */
	uint32_t location; /* with NO_ACCESS; of a leaf, the index of its account */
	uint32_t answer;
	uint32_t history; /* where in `answers` those to all earlier questions are */
	union memo_cell *next, *other_answer;
};

/* A leaf is a NODE_LEAF and then its result. A new branch lies in a row, for the host's cache. */
union memo_cell {
	struct memo_node node;
	struct memo_entry result;
};

/* What is needed of a leaf only for the totals. */
struct memo_account {
	struct memo_entry *result;
	struct memo_entry *copy; /* in the table, which counts uses of its own; or NULL */
	struct cost cost;
	uint8_t reads, writes;
};

struct memo_recent_root {
	uint64_t key; /* state, dirt and path */
	union memo_cell *root;
};

/* The arrays are reserved whole and filled from the start; a block always fits unless crowded. */
struct memo {
	struct cpu *cpu;
	uint32_t slowest_delay;
	bool crowded;

	uint8_t *table;
	struct intern_table states;
	struct intern_table trees; /* numbers each state, dirt and path */
	struct memo_recent_root recent_roots[MEMO_RECENT_ROOTS];

	uint32_t path_count, cell_count, leaf_count, answer_count;
	struct memo_path paths[MEMO_MAX_PATHS];
	union memo_cell *roots[MEMO_MAX_LEAVES]; /* of each tree */
	_Alignas(64) union memo_cell cells[MEMO_MAX_CELLS];
	struct memo_account accounts[MEMO_MAX_LEAVES];
	uint32_t answers[MEMO_MAX_ANSWERS];
	uint32_t table_owners[MEMO_MAX_STATES +
			      MEMO_MAX_PATHS]; /* the account of each entry in use */
};

/* As memo_state, but never forgets. */
uintptr_t memo_number_state(struct memo *memo, const struct pipeline *pipeline);

/* Where a walk left the tree: at `node`, whose question got a new answer, or for lack of a root. */
struct memo_gap {
	const struct memo_node *node;
	uint32_t answer;
	union memo_cell **link; /* to be pointed at the new branch */
};

/* Runs the model, and adds the branch that was missing. Its leaf, or NULL without memory. */
union memo_cell *memo_learn(struct memo *memo, uintptr_t state, const struct memo_path *path,
			    const uint32_t *addresses, struct memo_gap gap);

#endif
