#include "support/output.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/bits.h"

enum { PATIENCE_MS = 500 };

static bool wait_for_room(struct output *output)
{
	struct pollfd room = { .fd = output->fd, .events = POLLOUT };
	int ready = poll(&room, 1, PATIENCE_MS);

	output->abandoned = ready == 0 && output->stop && *output->stop;
	return ready > 0;
}

/* A pipe that polls as ready takes PIPE_BUF bytes without blocking, so a stop is never missed. */
static void drain(struct output *output)
{
	size_t done = 0;

	if (output->used && output->before_write)
		output->before_write(output->observer, output->buffer[output->used - 1]);
	while (done < output->used && !output->error && !output->abandoned) {
		ssize_t written;

		if (!wait_for_room(output))
			continue;
		written = write(output->fd, output->buffer + done,
				min_u64(output->used - done, PIPE_BUF));
		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR && errno != EAGAIN)
			output->error = errno;
	}
	output->used = 0;
}

void output_write(struct output *output, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		size_t part = min_u64(size - done, sizeof(output->buffer) - output->used);

		memcpy(output->buffer + output->used, (const uint8_t *)bytes + done, part);
		output->used += part;
		done += part;
		if (output->used == sizeof(output->buffer))
			drain(output);
	}
}

void output_print(struct output *output, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	output_write(output, text, strlen(text));
}

bool output_flush(struct output *output, struct error *err)
{
	drain(output);
	if (output->error)
		return fail(err, "cannot write to %s: %s", output->name, strerror(output->error));
	return true;
}
