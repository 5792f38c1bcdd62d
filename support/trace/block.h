/* Facts that follow from a block's definition. */
#ifndef SUPPORT_TRACE_BLOCK_H
#define SUPPORT_TRACE_BLOCK_H

#include "support/trace/trace.h"

uint32_t trace_block_access_count(const struct trace_block *block);

/* What one execution of the instructions from `first` up to, and without, `end` counts. */
struct totals trace_block_totals(const struct trace_block *block, uint32_t first, uint32_t end);

static inline uint64_t trace_idle_cycles(const struct trace_event *event)
{
	return (uint64_t)event->values[1] << 32 | event->values[0];
}

#endif
