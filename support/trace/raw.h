/*
 * The raw trace, which the engines write and which never reaches a file. For each executed block it
 * has a 32-bit "tag" that stands for the block's definition, then the address of each data access,
 * then the block's values (values.h).
 */
#ifndef SUPPORT_TRACE_RAW_H
#define SUPPORT_TRACE_RAW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "support/trace/trace.h"

/*
 * A tag's low byte counts the tag and the words after it, so the next tag is found without a table
 * look-up. The other bits are the index of its definition. Index 0 announces an event: its kind,
 * its values, and any text with its zero byte.
 */
enum {
	TAG_LENGTH_BITS = 8,
	TAG_MAX_INDEX = (1 << (32 - TAG_LENGTH_BITS)) - 1,
	RAW_EVENT_WORDS = 2 + TRACE_EVENT_VALUES, /* without text */
};

static inline uint32_t tag_index(uint32_t tag)
{
	return tag >> TAG_LENGTH_BITS;
}

static inline size_t tag_length(uint32_t tag)
{
	return (uint8_t)tag;
}

/* The tag_length at `raw`. Loading the byte alone shortens the chain from one tag to the next. */
static inline size_t raw_length(const uint32_t *raw)
{
	return ((const volatile uint8_t *)raw)[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 3 : 0];
}

static inline bool raw_is_event(const uint32_t *raw)
{
	return !tag_index(*raw);
}

/* The text points into the raw trace. */
static inline struct trace_event raw_event(const uint32_t *raw)
{
	struct trace_event event = { .kind = raw[1] };

	memcpy(event.values, raw + 2, sizeof(event.values));
	if (tag_length(*raw) > RAW_EVENT_WORDS)
		event.text = (const char *)(raw + RAW_EVENT_WORDS);
	return event;
}

/* Blocks are copied this many words at a time, so as many must be readable past a trace's end. */
enum { RAW_SLACK_WORDS = 8 };

/* A part of the raw trace, and what its tags stand for. */
struct raw_trace {
	const uint32_t *start, *end;
	const struct trace_block *definitions; /* by tag_index */
	uint32_t definition_count;
};

#endif
