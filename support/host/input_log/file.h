/* The file to which an input log is copied as it grows. Offsets are those of the log's entries. */
#ifndef SUPPORT_HOST_INPUT_LOG_FILE_H
#define SUPPORT_HOST_INPUT_LOG_FILE_H

#include <stddef.h>
#include <stdint.h>

struct input_file {
	int fd; /* or -1 */
	const char *name;
	uint64_t written; /* the offset up to which the file has the entries */
	int error;	  /* the first errno */
};

/* Appending, cutting and closing do nothing if no file is open. */
void input_file_append(struct input_file *file, const uint8_t *bytes, size_t size);
void input_file_cut(struct input_file *file, uint64_t offset);
void input_file_close(struct input_file *file);

#endif
