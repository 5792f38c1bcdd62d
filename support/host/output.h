/* Buffered writing to a host file, whose first failure is kept for whoever asks later. */
#ifndef SUPPORT_HOST_OUTPUT_H
#define SUPPORT_HOST_OUTPUT_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"
#include "support/base/text.h"

enum { WRITE_STALLED = -1 };

/*
 * Writes everything, however slow the reader, and returns 0 or an errno. But once `*stop` is
 * non-zero, a reader that takes nothing for `timeout_ms` makes it return WRITE_STALLED. `stop`
 * may be NULL.
 */
int write_all(int fd, const void *bytes, size_t size, const volatile sig_atomic_t *stop,
	      int timeout_ms);
const char *write_error_text(int error);

/* Set the members up to `observer` as needed, and zero the rest. */
struct output {
	int fd;
	const char *name; /* for messages */
	/* Once this is non-zero, bytes that a stalled reader does not take are dropped. Or NULL. */
	const volatile sig_atomic_t *stop;
	/* Called before bytes go out, or NULL. */
	void (*before_write)(void *observer, uint8_t last_byte);
	/* Takes the bytes in place of `fd`, or NULL. */
	void (*sink)(void *observer, const void *bytes, size_t size);
	void *observer;
	/* Called before bytes are taken, for text elsewhere that must precede them; or NULL. */
	void (*before_taking)(void *predecessor);
	void *predecessor;
	bool muted; /* what is written now is dropped */
	int error;  /* from write_all */
	size_t used;
	uint8_t buffer[1 << 13]; /* a larger buffer measurably slows start-up */
};

void output_write(struct output *output, const void *bytes, size_t size);

/* output_write as a text_sink, whose `self` is the output. */
text_sink output_sink;

/* For text with names from the guest or a file: text_write_plain makes control characters safe. */
void output_write_plain(struct output *output, const char *text, size_t size,
			enum text_layout layout);
void output_print(struct output *output, const char *format, ...) PRINTF_LIKE(2); /* a line or so */

/* False if this or any earlier write failed. */
bool output_flush(struct output *output, struct error *err);

/* Whether bytes were dropped after a stop, which output_flush does not count as a failure. */
bool output_was_cut(const struct output *output);

#endif
