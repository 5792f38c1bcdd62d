/* What the parts of the program generator share. */
#ifndef TESTSUITE_UNIT_RANDOM_AUTHOR_H
#define TESTSUITE_UNIT_RANDOM_AUTHOR_H

#include "testsuite/unit/guest_writer.h"
#include "testsuite/unit/random_scenario.h"

enum { POINTER_COUNT = 3, LOOP_DEPTH = 2, ROUTINE_COUNT = 6, MAX_PIECES = 32 };

struct author {
	struct guest_writer out;
	const struct scenario *scenario;
	struct seeded random;
	struct patches patches;

	/* Registers with a role are read like any other, but written only for that role. */
	uint32_t pointers[POINTER_COUNT], counters[LOOP_DEPTH], checksum;
	uint32_t reserved; /* as a mask */
	uint32_t favourites[6], last_written;

	uint32_t weights[MAX_PIECES];
	uint32_t opclasses;  /* a mask of the kinds of computation in use */
	uint32_t fault_odds; /* one access in so many is misaligned; 0 for none */
	uint32_t routines[ROUTINE_COUNT];
	uint32_t loop_depth, pieces_left;
	bool in_routine;
};

static inline uint32_t below(struct author *a, uint32_t limit)
{
	return seeded_below(&a->random, limit);
}

static inline bool one_in(struct author *a, uint32_t n)
{
	return n && seeded_one_in(&a->random, n);
}

uint32_t any_source(struct author *a);
uint32_t any_destination(struct author *a);
uint32_t any_pointer(struct author *a);

/* Each writes exactly one instruction. */
void write_computation(struct author *a);
void write_slot(struct author *a);

/* Keeps the last result from being overwritten before it can be compared. */
void write_keep(struct author *a);

/* Writes a TLB entry that maps the address to itself, with every right. */
void map_data_page(struct author *a, uint32_t address, uint32_t attributes);

/* Pieces that only a program that is not calm has. */
void write_fault(struct author *a);
void write_hook(struct author *a);
void write_spr_read(struct author *a);
void write_spr_write(struct author *a);
void write_mode_change(struct author *a);
void write_tlb_change(struct author *a);
void write_window_call(struct author *a);
void write_odd_jump(struct author *a);
void write_code_change(struct author *a);
void write_atomic(struct author *a);
void write_nonzero_r0(struct author *a);
void write_idling(struct author *a);

/* Pieces that aim at one short cut each, which chance alone would seldom upset. */
void probe_flags(struct author *a);
void probe_float_flags(struct author *a);
void probe_memory_edge(struct author *a);
void probe_cache_views(struct author *a);
void probe_group(struct author *a);
void probe_mixed_group(struct author *a);
void probe_return(struct author *a);

#endif
