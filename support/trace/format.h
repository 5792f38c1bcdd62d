/*
 * The constants of the compact format, which README.md in this folder describes. A file is a series
 * of records, most of them chunks. A chunk is a span of the run that can be decoded on its own. In
 * a chunk a "code" is a run of instruction words, and a "variant" is a code with its stalls.
 */
#ifndef SUPPORT_TRACE_FORMAT_H
#define SUPPORT_TRACE_FORMAT_H

#include "support/host/file_type.h"
#include "support/trace/trace.h"

enum { RECORDING_VERSION = 2 };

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

_Static_assert(CAUSE_COUNT == 9, "an event counter's number in a charge is fixed in files");

#endif
