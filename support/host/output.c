#include "support/host/output.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/base/bits.h"

enum { TEXT_TIMEOUT_MS = 500 };

static bool can_stall(int fd)
{
	return lseek(fd, 0, SEEK_CUR) < 0;
}

/* Writes to a pipe in parts of PIPE_BUF, which do not block after a poll, so no stop is missed. */
int write_all(int fd, const void *bytes, size_t size, const volatile sig_atomic_t *stop,
	      int timeout_ms)
{
	size_t most = size > PIPE_BUF && stop && can_stall(fd) ? PIPE_BUF : size;

	for (size_t done = 0; done < size;) {
		int ready = poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, timeout_ms);
		ssize_t written;

		if (ready == 0 && stop && *stop)
			return WRITE_STALLED;
		if (ready <= 0)
			continue;
		written = write(fd, (const uint8_t *)bytes + done, min_u64(size - done, most));
		if (written > 0)
			done += (size_t)written;
		else if (written == 0)
			return ENOSPC;
		else if (errno != EINTR && errno != EAGAIN)
			return errno;
	}
	return 0;
}

const char *write_error_text(int error)
{
	return error == WRITE_STALLED ? "its reader has stalled" : strerror(error);
}

static void drain(struct output *output)
{
	if (output->used && output->before_write)
		output->before_write(output->observer, output->buffer[output->used - 1]);
	if (output->used && output->sink)
		output->sink(output->observer, output->buffer, output->used);
	else if (!output->error)
		output->error = write_all(output->fd, output->buffer, output->used, output->stop,
					  TEXT_TIMEOUT_MS);
	output->used = 0;
}

void output_write(struct output *output, const void *bytes, size_t size)
{
	if (output->before_taking)
		output->before_taking(output->predecessor);
	for (size_t done = 0; done < size && !output->muted;) {
		size_t part = min_u64(size - done, sizeof(output->buffer) - output->used);

		memcpy(output->buffer + output->used, (const uint8_t *)bytes + done, part);
		output->used += part;
		done += part;
		if (output->used == sizeof(output->buffer))
			drain(output);
	}
}

void output_sink(void *output, const char *text, size_t size)
{
	output_write(output, text, size);
}

void output_write_plain(struct output *output, const char *text, size_t size,
			enum text_layout layout)
{
	text_write_plain(output_sink, output, text, size, layout);
}

void output_print(struct output *output, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	output_write_plain(output, text, strlen(text), TEXT_LINES);
}

bool output_flush(struct output *output, struct error *err)
{
	drain(output);
	if (output->error && !output_was_cut(output))
		return fail(err, "cannot write to %s: %s", output->name, strerror(output->error));
	return true;
}

bool output_was_cut(const struct output *output)
{
	return output->error == WRITE_STALLED;
}
