/*
 * A group is a block's loads and stores that add small offsets to one value of one register, such
 * as those of a prologue. One test at the first of them, the leader, serves for all: should it
 * fail, one of them would have bailed out anyway.
 */
#ifndef CPU_TRANSLATOR_GROUPS_H
#define CPU_TRANSLATOR_GROUPS_H

#include "cpu/translator/ir.h"

enum group_role { STANDS_ALONE, LEADS, FOLLOWS };

/* How many words' marks one test covers. */
enum { MARKED_WORDS = 4 };

struct access_group {
	uint8_t role;	     /* enum group_role, in testing for aligned addresses in plain memory */
	uint8_t width, bits; /* the widest enum width, and all the enum access_bits */
	int32_t low, high;   /* offsets that are aligned like a widest access, and span the group */

	/* A group's stores of neighbouring words share one test of their marks (mem/bus.h) too. */
	uint8_t marks_role;   /* enum group_role, in that test */
	uint8_t stored_words; /* a bit for each word from `first_stored` on */
	int32_t first_stored;
};

/* `groups` has a zeroed element for each instruction. A follower gets only its roles. */
void find_groups(const struct block_ir *ir, struct access_group *groups);

#endif
