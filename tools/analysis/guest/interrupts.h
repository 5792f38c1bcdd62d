/* Counts exceptions by source, with their latencies and the code that caused the longest. */
#ifndef TOOLS_ANALYSIS_GUEST_INTERRUPTS_H
#define TOOLS_ANALYSIS_GUEST_INTERRUPTS_H

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/guest/guest.h"

/* A source is a vector's slot, or VECTOR_SLOTS plus the line of an external interrupt. */
enum { VECTOR_SLOTS = 32, INTERRUPT_LINES = 32, SOURCES = VECTOR_SLOTS + INTERRUPT_LINES };

static inline uint32_t exception_slot(uint32_t vector)
{
	return (vector >> 8) % VECTOR_SLOTS;
}

struct interrupt_source {
	uint32_t vector;
	uint64_t count, cycles, longest;
	KEYED_VECTOR(uint64_t) latencies; /* a count for each uint32_t latency */

	uint64_t waiting; /* cycles, of a request that had not been taken when the run ended */

	uint64_t worst, worst_at; /* the longest latency, `waiting` included, and its cycle */
	uint32_t holder_pc, holder_task; /* where most of that wait was spent */
	uint32_t taken_pc;
};

enum { RECENT_BLOCKS = 1 << 10, HISTORY_SCALES = 3, SCALE_BITS = 7 };

struct past_block {
	uint64_t cycle;
	uint32_t pc, task;
};

struct interrupts {
	struct interrupt_source sources[SOURCES];

	/* The latest blocks, then every 128th and every 16384th, for waits of any length. */
	struct past_block history[HISTORY_SCALES][RECENT_BLOCKS];
	uint64_t blocks;
};

void interrupts_free(struct interrupts *interrupts);

/* Adds a block to the history. The caller numbers the blocks, and keeps `blocks` up to date. */
static inline void interrupts_note_block(struct interrupts *interrupts, uint64_t number,
					 struct past_block block)
{
#pragma GCC unroll 3
	for (uint32_t scale = 0; scale < HISTORY_SCALES; scale++, number >>= SCALE_BITS) {
		interrupts->history[scale][number % RECENT_BLOCKS] = block;
		if (number % (1U << SCALE_BITS))
			break;
	}
}

/* Counts a TRACE_EXCEPTION, and returns its source. */
uint32_t interrupts_enter(struct guest *guest, const struct trace_event *event);

/* Notes a TRACE_WAITING: a request that was still pending when the run ended. */
void interrupts_see_waiting(struct guest *guest, const struct trace_event *event);

/* A handler has run for `cycles` more, and for `so_far` since it was entered. */
static inline void interrupts_charge(struct interrupts *interrupts, uint32_t source,
				     uint64_t cycles, uint64_t so_far)
{
	interrupts->sources[source].cycles += cycles;
	interrupts->sources[source].longest = max_u64(interrupts->sources[source].longest, so_far);
}

#endif
