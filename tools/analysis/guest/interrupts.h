/* Counts exceptions by source, with their latencies and the code that caused the longest. */
#ifndef TOOLS_ANALYSIS_GUEST_INTERRUPTS_H
#define TOOLS_ANALYSIS_GUEST_INTERRUPTS_H

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/guest/guest.h"

/* A source is a vector's slot, or VECTOR_SLOTS plus the line of an external interrupt. */
enum { INTERRUPT_LINES = 32, SOURCES = VECTOR_SLOTS + INTERRUPT_LINES };

struct interrupt_source {
	uint32_t vector;
	uint64_t count, cycles, longest;
	KEYED_VECTOR(uint64_t) latencies; /* a count for each uint32_t latency */

	uint64_t waiting; /* cycles, of a request that had not been taken when the run ended */

	uint64_t worst, worst_at;     /* the longest latency, `waiting` included, and its cycle */
	struct linked_address holder; /* where most of that wait was spent */
	uint32_t holder_task;
	struct linked_address taken;
};

enum { RECENT_BLOCKS = 1 << 10, HISTORY_SCALES = 3, SCALE_BITS = 7 };

struct past_block {
	uint64_t cycle;
	uint32_t place, task;
};

struct core_past {
	/* The latest blocks, then every 128th and every 16384th, for waits of any length. */
	struct past_block history[HISTORY_SCALES][RECENT_BLOCKS];
	uint64_t blocks;
	uint64_t charged_until; /* a cycle */
};

struct interrupts {
	struct interrupt_source sources[SOURCES]; /* of all cores together */
	KEYED_VECTOR(struct linked_address) places;
	struct core_past cores[MAX_CORES];
};

void interrupts_free(struct interrupts *interrupts);

/* Numbers the start of a block as its file knows it, which outlasts the chunk and the process. */
uint32_t interrupts_place(struct guest *guest, const struct trace_block *block);

/* Adds a block to the history. The caller numbers the blocks, and keeps `blocks` up to date. */
static inline void interrupts_note_block(struct core_past *past, uint64_t number,
					 struct past_block block)
{
#pragma GCC unroll 3
	for (uint32_t scale = 0; scale < HISTORY_SCALES; scale++, number >>= SCALE_BITS) {
		past->history[scale][number % RECENT_BLOCKS] = block;
		if (number % (1U << SCALE_BITS))
			break;
	}
}

/* Counts a TRACE_EXCEPTION. */
void interrupts_enter(struct guest *guest, const struct trace_event *event);

/* Notes a TRACE_WAITING: a request that was still pending when the run ended. */
void interrupts_see_waiting(struct guest *guest, const struct trace_event *event);

/* Charges the open handler of the model's core so far. Call before it changes what it runs. */
void interrupts_charge(struct guest *guest);

#endif
