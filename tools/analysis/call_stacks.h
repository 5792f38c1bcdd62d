/*
 * Follows calls and returns, to count each function's calls and inclusive cycles.
 *
 * A function is open while it is on the running stack, however many times, so recursion counts
 * once. An exception parks the running stack and starts another, so a handler's time is its own.
 * A recording has no stack pointers: a parked stack is known again by where control arrives.
 */
#ifndef TOOLS_ANALYSIS_CALL_STACKS_H
#define TOOLS_ANALYSIS_CALL_STACKS_H

#include <stdbool.h>
#include <stdint.h>

#include "support/recording/bytes.h"
#include "tools/analysis/functions.h"

enum transfer_kind {
	TRANSFER_JUMP, /* or a branch, or none */
	TRANSFER_CALL,
	TRANSFER_RETURN,   /* l.jr r9 */
	TRANSFER_INDIRECT, /* any other l.jr */
	TRANSFER_RESUME,   /* l.rfe */
	TRANSFER_START,	   /* of the run or of a handler */
};

struct transfer {
	enum transfer_kind kind;
	uint32_t return_address; /* of a call */
};

struct call_stack {
	struct function *current;
	struct bytes frames; /* struct frame, the first standing for whatever started the stack */
	struct bytes open;   /* struct function *, outermost first */
	uint32_t resume_address;
};

enum { MAX_PARKED_STACKS = 64 };

/* Zero-initialised waits for TRANSFER_START. */
struct call_stacks {
	uint64_t now; /* in cycles; advanced by the caller */
	struct call_stack running;
	struct call_stack parked[MAX_PARKED_STACKS]; /* oldest first */
	uint32_t parked_count;
	bool out_of_memory;
};

/* A TRANSFER_JUMP within `running.current` changes nothing and may be left out. */
void call_stacks_follow(struct call_stacks *stacks, struct transfer transfer,
			const struct code_place *target);

/* An exception has stopped the running stack, which l.rfe may resume at this address. */
void call_stacks_interrupt(struct call_stacks *stacks, uint32_t resume_address);

/* Settles the accounts of calls that have not returned, and frees the stacks. */
void call_stacks_finish(struct call_stacks *stacks);

#endif
