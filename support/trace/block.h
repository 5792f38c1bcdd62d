/* Counts and totals computed from a struct trace_block. */
#ifndef SUPPORT_TRACE_BLOCK_H
#define SUPPORT_TRACE_BLOCK_H

#include <stdbool.h>

#include "support/trace/trace.h"

uint32_t trace_block_access_count(const struct trace_block *block);

/* The totals of one execution of the block's instructions from `first` to `end` - 1. */
struct totals trace_block_totals(const struct trace_block *block, uint32_t first, uint32_t end);

/* l.nop 0x1000 + N marks the start of phase N. */
enum { FIRST_PHASE_NOP = 0x1000, PHASE_NOPS = 0x100 };

/* Whether the block has such a mark. Gives the number of the last. */
bool trace_block_marks_phase(const struct trace_block *block, uint32_t *phase);

/* Of TRACE_IDLE, TRACE_RESTORED, TRACE_PART or TRACE_EARLIER_AGE. */
static inline uint64_t trace_event_cycles(const struct trace_event *event)
{
	return (uint64_t)event->values[1] << 32 | event->values[0];
}

static inline uint64_t trace_idle_cycles(const struct trace_event *event)
{
	return trace_event_cycles(event);
}

#endif
