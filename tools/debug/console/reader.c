#include "tools/debug/console/reader.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/host/text_file.h"

enum { POLL_MS = 100, MAX_INPUT_BYTES = 16 << 20, UTF16_MARK = 0xfe };

#define UTF8_MARK "\xef\xbb\xbf"

/* Reads one byte at a time, so that what follows `quit` is left for the next program. */
static int next_byte(const struct debugger *debugger)
{
	uint8_t byte;

	while (!debugger_must_end(debugger)) {
		ssize_t size;

		if (poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, POLL_MS) <= 0)
			continue;
		size = read(STDIN_FILENO, &byte, 1);
		if (size > 0)
			return byte;
		if (size == 0 || (errno != EINTR && errno != EAGAIN))
			break;
	}
	return EOF;
}

static const char *next_converted(struct line_reader *reader)
{
	return reader->rest && *reader->rest ? strsep(&reader->rest, "\n") : NULL;
}

const char *line_reader_next(struct line_reader *reader, const struct debugger *debugger)
{
	bool is_first = !reader->has_begun;
	size_t length = 0;
	int byte;

	if (reader->text)
		return next_converted(reader);
	reader->has_begun = true;
	byte = next_byte(debugger);
	if (is_first && (byte >= UTF16_MARK || !byte)) {
		ungetc(byte, stdin);
		reader->rest = reader->text =
			text_file_read_from(stdin, "standard input", "file of commands",
					    MAX_INPUT_BYTES, &reader->failure);
		return next_converted(reader);
	}
	if (reader->after_return && byte == '\n')
		byte = next_byte(debugger);
	for (; byte > 0 && byte != '\n' && byte != '\r'; byte = next_byte(debugger))
		if (length < MAX_LINE_BYTES)
			reader->line[length++] = (char)byte;
	if (!byte) {
		error_set(&reader->failure,
			  "standard input is not a file of commands: " NOT_TEXT_REASON);
		return NULL;
	}
	if ((byte == EOF && !length) || debugger_must_end(debugger))
		return NULL;
	reader->after_return = byte == '\r';
	reader->line[length] = '\0';
	return reader->line + (is_first && strncmp(reader->line, UTF8_MARK, 3) == 0 ? 3 : 0);
}

void line_reader_close(struct line_reader *reader)
{
	free(reader->text);
}
