/*
 * Pairs each l.rfe with the exception that it returns from. An "interruption" is an exception whose
 * code has not been resumed yet. It is found again by its PC and r1 alone, so the pairing needs to
 * know nothing of tasks, and holds however many of them have run in between.
 */
#ifndef TOOLS_CHECK_HANDLERS_INTERRUPTIONS_H
#define TOOLS_CHECK_HANDLERS_INTERRUPTIONS_H

#include "tools/check/handlers/races.h"
#include "tools/check/handlers/registers.h"

struct interruption {
	struct register_state state;
	enum vector vector;
	uint32_t open_count; /* processes after a fork can be stopped at the same PC and r1 */
	bool is_ambiguous;   /* `open_count` has been more than 1 */
	bool is_unproven;    /* the code had not run since an l.rfe that was not compared */
	uint64_t diversions; /* as in struct interruptions, at the time */
	struct lost_mac mac;
	struct race_context races;
	struct interruption *next;
};

enum { INTERRUPTION_BUCKETS = 1024 };

/* Zero-initialised is empty. */
struct interruptions {
	struct interruption *buckets[INTERRUPTION_BUCKETS];
	struct interruption *unused; /* kept with their buffers, since exceptions are frequent */
	uint32_t count;
};

struct interruption *interruptions_find(struct interruptions *all, uint32_t pc, uint32_t sp);

/* Finds or adds the interruption, and counts it as open once more. NULL if out of memory. */
struct interruption *interruptions_open(struct interruptions *all, uint32_t pc, uint32_t sp);
void interruptions_close(struct interruptions *all, struct interruption *interruption);

/* Leaves the table as if zero-initialised. */
void interruptions_clear(struct interruptions *all);

#endif
