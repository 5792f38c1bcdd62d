/*
 * A timed block that finds no entry in the memo's table has C walk its tree of questions. Where
 * the walk keeps taking one route, that route is written as code: a shortcut.
 *
 * A fork is a place from which the code calls C: the end of a block, or a test in a shortcut that
 * failed. A shortcut is added by leading a fork's jumps to it. So the frequent answers to a
 * question are tried one after another, and C is left with the rest.
 */
#ifndef CPU_TRANSLATOR_SHORTCUTS_H
#define CPU_TRANSLATOR_SHORTCUTS_H

#include "cpu/timing/memo/memo.h"

/* The first forks are the ends of blocks, numbered like their paths. */
enum { FIRST_INNER_FORK = MEMO_MAX_PATHS, MAX_FORKS = 2 * MEMO_MAX_PATHS, MAX_FORK_JUMPS = 6 };

struct fork {
	struct memo_node *node; /* whose question is to be asked; NULL for the first of the tree */
	uint32_t path;
	uint32_t back;	  /* where the block goes on once it is timed */
	uint16_t detours; /* tests that have failed on the way here */
	uint16_t jump_count;
	uint32_t jumps[MAX_FORK_JUMPS];
};

struct translator;

/* Writes the stub that calls C, to which the fork's jumps are to lead. */
uint32_t add_fork(struct translator *translator, uint32_t number, struct fork fork);

/* As memo_recall, from a fork. Called by translated code that has saved no guest register. */
struct memo_entry *time_from_fork(struct translator *translator, uintptr_t state, uint32_t fork,
				  const uint32_t *addresses);

#endif
