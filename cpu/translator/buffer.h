/*
 * Memory for translated code, mapped twice: once to write and once to execute, so that no
 * mapping allows both, and patching a jump needs no system call.
 */
#ifndef CPU_TRANSLATOR_BUFFER_H
#define CPU_TRANSLATOR_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"

struct code_buffer {
	uint8_t *writable;
	uint8_t *executable;
	size_t size;
};

/* Appends code to a buffer. Positions are offsets into `code`, so they hold in both mappings. */
struct assembler {
	uint8_t *code;
	uint32_t position;
	bool flags_changed; /* set by code that may change the host's flags; the caller clears it */
};

bool code_buffer_open(struct code_buffer *buffer, size_t size, struct error *err);

/* For code that is only data: both views are one mapping, and nothing in it can be executed. */
bool code_buffer_open_plain(struct code_buffer *buffer, size_t size, struct error *err);

/* Safe on a zeroed buffer, and after a failure. */
void code_buffer_close(struct code_buffer *buffer);

#endif
