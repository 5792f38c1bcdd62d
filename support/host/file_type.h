/* Tells what an existing file holds, so that an output does not replace something else. */
#ifndef SUPPORT_HOST_FILE_TYPE_H
#define SUPPORT_HOST_FILE_TYPE_H

#include <stdbool.h>

#define SNAPSHOT_MAGIC "ORRSNAP\n"
#define INPUT_LOG_MAGIC "ORRINPT\n"

enum file_type {
	FILE_TEXT,   /* or nothing at all */
	FILE_BINARY, /* bytes in no known format; of an output, any bytes */

	/* Told by their first bytes. */
	FILE_PROGRAM,
	FILE_RECORDING, /* compact, classic or a call log */
	FILE_SNAPSHOT,
	FILE_INPUT_LOG,
	FILE_CAPTURE,
	FILE_DEVICE_TREE,
	FILE_BITMAP,

	/* Told by their names, as any bytes or any text could be one. */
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
