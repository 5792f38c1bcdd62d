/* The constants of the compact format, which doc/reference/recording-format.md describes. */
#ifndef SUPPORT_TRACE_FORMAT_H
#define SUPPORT_TRACE_FORMAT_H

#include "support/trace/trace.h"

/* Its fifth byte is no type byte of or1ksim's records, which tells the two formats apart. */
#define RECORDING_MAGIC "\x89ORRERY\n"

enum { RECORDING_MAGIC_BYTES = 8, RECORDING_VERSION = 2 };

enum record_kind { RECORD_CONTEXT = 1, RECORD_IMAGE = 2, RECORD_CHUNK = 3, RECORD_END = 4 };

/* A record starts with three 32-bit words: its kind, its size and this check of the two. */
enum { RECORD_HEAD_BYTES = 12 };

static inline uint32_t record_check(uint32_t kind, uint32_t size)
{
	return ~(kind * 0x9e3779b1U + size);
}

enum recording_flags { RECORDING_HAS_ADDRESSES = 1 };

/* The frames of a chunk's record, in order. */
enum chunk_part { PART_HEAD, PART_DEFINITIONS, PART_EVENTS, PART_FLOW, PART_ADDRESSES, PART_COUNT };

/* The executions of one piece of code are stored in batches of this many. */
enum { BATCH_ROWS = 256 };

/* What a reader may refuse to exceed, so that no file can make it take unbounded memory. */
enum {
	MAX_IMAGE_BYTES = 1 << 30,
	MAX_PART_BYTES = 1 << 25,
	MAX_CHUNK_BLOCKS = 1 << 24,
	MAX_CHUNK_DEFINITIONS = 1 << 19, /* of codes, and of variants */
	MAX_CHUNK_COLUMNS = 1 << 21,
	MAX_CHUNK_CELLS = 1 << 24, /* in the first batches of all columns together */
};

/* or1ksim's record: a little-endian address, the type byte and padding. */
enum { CLASSIC_RECORD_BYTES = 8, CLASSIC_TYPE_OFFSET = 4 };

_Static_assert(CAUSE_COUNT == 9, "an event counter's number in a charge is fixed in files");

#endif
