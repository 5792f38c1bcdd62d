/* The words of the raw trace that the engines write. They never reach a file. */
#ifndef SUPPORT_RECORDING_RAW_H
#define SUPPORT_RECORDING_RAW_H

#include <stdint.h>

#include "support/recording/trace.h"

/*
 * A tag holds the number of addresses after it, so finding the next tag waits for no table.
 * The rest is the index of its definition. Index 0 announces an event: its kind and values.
 */
enum {
	TAG_COUNT_BITS = 7,
	TAG_MAX_INDEX = (1 << (32 - TAG_COUNT_BITS)) - 1,
	EVENT_TAG = 1 + TRACE_EVENT_VALUES,
};

static inline uint32_t tag_index(uint32_t tag)
{
	return tag >> TAG_COUNT_BITS;
}

static inline uint32_t tag_word_count(uint32_t tag)
{
	return tag & ((1U << TAG_COUNT_BITS) - 1);
}

/* A stretch of the raw trace, and what its tags stand for. */
struct raw_trace {
	const uint32_t *start, *end;
	const struct trace_block *definitions; /* by tag_index */
	uint32_t definition_count;
};

#endif
