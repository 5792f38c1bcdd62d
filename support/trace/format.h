/*
 * The constants of the compact format, which README.md in this folder describes. A file is a series
 * of records, most of them chunks. A chunk is a span of the run that can be decoded on its own. In
 * a chunk a "code" is a run of instruction words, and a "variant" is a code with its stalls.
 */
#ifndef SUPPORT_TRACE_FORMAT_H
#define SUPPORT_TRACE_FORMAT_H

#include "support/host/file_type.h"
#include "support/trace/trace.h"

enum { OLDEST_RECORDING_VERSION = 2, RECORDING_VERSION = 3 };

enum recording_flags { RECORDING_HAS_ADDRESSES = 1 };

/* The frames of a chunk's record, in order. */
enum chunk_part { PART_HEAD, PART_DEFINITIONS, PART_EVENTS, PART_FLOW, PART_ADDRESSES, PART_COUNT };

/* The executions of one code are stored in batches of this many. */
enum { BATCH_ROWS = 256 };

/* Limits that the reader enforces, so that no file can make it take unbounded memory. */
enum {
	MAX_IMAGE_BYTES = 1 << 30,
	MAX_PART_BYTES = 1 << 25,
	MAX_CHUNK_BLOCKS = 1 << 24,
	MAX_CHUNK_DEFINITIONS = 1 << 19, /* of codes, and of variants */
	MAX_CHUNK_COLUMNS = 1 << 21,
	MAX_CHUNK_CELLS = 1 << 24, /* in the first batches of all columns together */
};

/* Added to the kind of an event that has a text. */
enum { EVENT_HAS_TEXT = 0x80 };

/* The most causes, and the most event counters, that a file may name. */
enum { MAX_NAMED_COSTS = 128 };

/* What the numbers in a file's charges stand for. The file's causes come before its counters. */
struct charge_map {
	uint32_t cause_count, counter_count;
	uint16_t kinds[2 * MAX_NAMED_COSTS]; /* as in struct charge; CHARGE_KINDS if unknown */
	const char *unknown_cause;	     /* the name of one, or NULL */
};

/* How to read a file's chunks. */
struct chunk_format {
	bool has_values;
	struct charge_map charges;
};

#endif
