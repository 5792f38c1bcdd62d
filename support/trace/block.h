/* Facts that follow from a block's definition. */
#ifndef SUPPORT_TRACE_BLOCK_H
#define SUPPORT_TRACE_BLOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/trace.h"

enum {
	ACCESS_KINDS = ACCESS_READ | ACCESS_WRITE | ACCESS_FETCH,
	ACCESS_WIDTHS = ACCESS_8 | ACCESS_16 | ACCESS_32,
	ACCESS_INSN = ACCESS_FETCH | ACCESS_32,
};

/* Whether these bits are a read or a write of one width. */
bool access_is_data(uint8_t access);

uint32_t trace_block_access_count(const struct trace_block *block);

/* What one execution of the instructions from `first` up to, and without, `end` counts. */
struct totals trace_block_totals(const struct trace_block *block, uint32_t first, uint32_t end);

static inline uint64_t trace_idle_cycles(const struct trace_event *event)
{
	return (uint64_t)event->values[1] << 32 | event->values[0];
}

#endif
