/*
 * A timed block that finds no entry in the memo's table has C walk its tree of requests. Where
 * the walk keeps taking one route, that route is written as code: a compiled walk.
 *
 * A side_exit is a place from which the code calls C: the end of a block, or a test in a compiled
 * walk that failed. A compiled walk is added by leading a side_exit's jumps to it. So the frequent
 * responses to a request are tried one after another, and C is left with the rest.
 */
#ifndef CPU_TRANSLATOR_X86_64_COMPILED_WALKS_H
#define CPU_TRANSLATOR_X86_64_COMPILED_WALKS_H

#include "cpu/translator/memo/memo.h"

/* The first side_exits are the ends of blocks, numbered like their paths. */
enum {
	FIRST_INNER_EXIT = MEMO_MAX_PATHS,
	MAX_SIDE_EXITS = 2 * MEMO_MAX_PATHS,
	MAX_SIDE_EXIT_JUMPS = 6
};

struct side_exit {
	struct memo_node *node; /* whose request is to be asked; NULL for the first of the tree */
	uint32_t path;
	uint32_t back;	/* where the block goes on once it is timed */
	uint16_t depth; /* tests that have failed on the way here */
	uint16_t jump_count;
	uint32_t jumps[MAX_SIDE_EXIT_JUMPS];
};

struct translator;

/* Writes the stub that calls C, to which the side_exit's jumps are to lead. */
uint32_t add_side_exit(struct translator *translator, uint32_t number, struct side_exit side_exit);

/* As memo_recall, from a side_exit. Called by translated code that has saved no guest register. */
struct memo_entry *time_from_side_exit(struct translator *translator, uintptr_t state,
				       uint32_t side_exit, const uint32_t *addresses);

#endif
