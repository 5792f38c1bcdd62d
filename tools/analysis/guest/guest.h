/*
 * What an ordered replay learns about an unmodified guest: its tasks, stacks, heap, phases and
 * interrupts. The replay feeds it; everyone else reads `state` and asks guest/places.h.
 *
 * Tasks, phases, objects, fields, sections and allocation sites are numbered densely from 0 as
 * they are found. Keep the number, and ask for the name as late as possible: a stack that has no
 * symbol is named after code that runs on it a few blocks later.
 */
#ifndef TOOLS_ANALYSIS_GUEST_GUEST_H
#define TOOLS_ANALYSIS_GUEST_GUEST_H

#include <stdbool.h>
#include <stdint.h>

#include "support/error.h"
#include "support/image.h"
#include "support/recording/chunk.h"
#include "support/recording/context.h"

enum guest_tracker {
	GUEST_TASKS = 1 << 0,
	GUEST_OBJECTS = 1 << 1, /* stacks, heap and guest/places.h; implies GUEST_TASKS */
	GUEST_PHASES = 1 << 2,
	GUEST_INTERRUPTS = 1 << 3, /* implies GUEST_TASKS */
};

/* What the pointers lead to must outlive the guest. */
struct guest_setup {
	uint32_t trackers; /* enum guest_tracker */
	const struct recording_context *context;
	struct image *image; /* or NULL */
	bool has_addresses;  /* without them, only handlers and address spaces are told apart */
	const char *phase_functions; /* "NAME,NAME", or NULL */
};

/*
 * Who runs the block last given to guest_step. A block that switches stacks belongs to the task
 * that it switches to, so the jump that ends it is the new task's.
 */
struct guest_state {
	uint32_t task;	 /* what the key `task` shows: each vector's handler is a task apart */
	uint32_t thread; /* one flow of control, which stays the same while handlers interrupt it */
	uint32_t level;	 /* how many handlers are open on top of the thread */
	uint32_t vector; /* offset of the innermost of those, or 0 */
	uint32_t phase;
	uint32_t changes; /* goes up whenever any of the above changes */
};

/* What a block does to r1, relative to its value before. */
struct guest_block {
	uint32_t traits;
	uint32_t move, lowest, highest;
};

/* Only `state` and `out_of_memory` are for others. */
struct guest {
	struct guest_state state;
	bool out_of_memory;

	const struct guest_block *blocks; /* of the chunk's variants */
	uint32_t attention;		  /* the traits that need more than guest_step does */
	uint32_t sp, low, high;		  /* r1, and how far it has been on this stack */
};

/* Fails if a phase's function does not exist. */
struct guest *guest_create(const struct guest_setup *setup, struct error *err);
void guest_destroy(struct guest *guest);

/* Before the chunk's first step or event. If the recording has addresses, the chunk must too. */
bool guest_begin_chunk(struct guest *guest, const struct chunk *chunk, struct error *err);

void guest_step_slowly(struct guest *guest, const struct chunk_step *step, uint64_t now);

/* For every block, before anyone else sees it. `now` is the cycle at which it starts. */
static inline void guest_step(struct guest *guest, const struct chunk_step *step, uint64_t now)
{
	const struct guest_block *block = &guest->blocks[step->variant];

	if (UNLIKELY(block->traits & guest->attention || guest->sp + block->lowest < guest->low ||
		     guest->sp + block->highest > guest->high))
		guest_step_slowly(guest, step, now);
	else
		guest->sp += block->move;
}

/* For every event, before anyone else sees it. */
void guest_event(struct guest *guest, const struct trace_event *event, uint64_t now);

/* After the last block. Settles the heap blocks that are still live. */
bool guest_finish(struct guest *guest, uint64_t now, struct error *err);

enum guest_noun { NOUN_TASK, NOUN_PHASE, NOUN_OBJECT, NOUN_FIELD, NOUN_SECTION, NOUN_SITE };

/*
 * Number 0 is the task "main", the phase "(start)", and "(none)" for the rest. Two numbers may
 * have one name, as static variables do. The string lasts as long as the guest.
 */
const char *guest_name(const struct guest *guest, enum guest_noun noun, uint32_t number);
uint32_t guest_count(const struct guest *guest, enum guest_noun noun);

#endif
