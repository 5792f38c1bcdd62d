/*
 * The magic numbers of Orrery's files, and a test of what an existing file holds, so that an output
 * does not replace a file of another kind.
 */
#ifndef SUPPORT_HOST_FILE_TYPE_H
#define SUPPORT_HOST_FILE_TYPE_H

#include <stdbool.h>
#include <stdint.h>

#define SNAPSHOT_MAGIC "ORRSNAP\n"
#define INPUT_LOG_MAGIC "ORRINPT\n"
/* The fifth byte is no type byte of or1ksim's records, which tells the two formats apart. */
#define RECORDING_MAGIC "\x89ORRERY\n"

/* The "classic" recording is or1ksim's. A record is a little-endian address, a type and padding. */
enum { CLASSIC_RECORD_BYTES = 8, CLASSIC_TYPE_OFFSET = 4 };

/*
 * A compact recording is its magic number, a 32-bit version and records. Each record starts with
 * three 32-bit words: its kind, its size and record_check of the two.
 */
enum { RECORDING_MAGIC_BYTES = 8, RECORD_HEAD_BYTES = 12 };
enum record_kind { RECORD_CONTEXT = 1, RECORD_IMAGE = 2, RECORD_CHUNK = 3, RECORD_END = 4 };

static inline uint32_t record_check(uint32_t kind, uint32_t size)
{
	return ~(kind * 0x9e3779b1U + size);
}

enum file_type {
	FILE_TEXT,   /* or an empty file */
	FILE_BINARY, /* bytes in no known format; of an output, any bytes */

	/* Recognised by their first bytes. */
	FILE_PROGRAM,
	FILE_RECORDING, /* compact, classic or a call log */
	FILE_SNAPSHOT,
	FILE_INPUT_LOG,
	FILE_CAPTURE,
	FILE_DEVICE_TREE,
	FILE_BITMAP,

	/* Recognised by file name, since their contents can be anything. */
	FILE_RAW_IMAGE,
	FILE_DISK_IMAGE,
	FILE_SOURCE,
};

/* `fd` is the regular file `path`, open for reading. */
enum file_type file_type_of(int fd, const char *path);

/* For messages: "a snapshot". */
const char *file_type_name(enum file_type type);

/* Only a compact recording tells whether it was written to its end. */
enum file_ending { FILE_END_UNKNOWN, FILE_END_PRESENT, FILE_END_MISSING };

enum file_ending file_ending_of(const char *path);

#endif
