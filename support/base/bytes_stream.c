#include "support/base/bytes_stream.h"

static ssize_t append(void *text, const char *data, size_t size)
{
	bytes_append(text, data, size);
	return (ssize_t)size;
}

FILE *bytes_stream_open(struct bytes *text)
{
	return fopencookie(text, "w", (cookie_io_functions_t){ .write = append });
}

bool bytes_stream_close(FILE *stream, struct bytes *text)
{
	uint8_t *end = stream && fclose(stream) == 0 ? bytes_reserve(text, 1) : NULL;

	if (end)
		*end = '\0';
	return end != NULL;
}
