/* Lines of commands from a pipe or a file, taken as they come. */
#ifndef TOOLS_DEBUG_CONSOLE_READER_H
#define TOOLS_DEBUG_CONSOLE_READER_H

#include "tools/debug/console/session.h"

/* A zero-initialised reader reads standard input. */
struct line_reader {
	bool has_begun, after_return;
	char *text, *rest; /* all of the input, if it was converted from UTF-16; or NULL */
	char line[MAX_LINE_BYTES + 1];
	struct error failure;
};

/*
 * NULL at the end of input or of the run, or on a failure. An overlong line is cut to one byte more
 * than a command may have, so that it is still refused.
 */
const char *line_reader_next(struct line_reader *reader, const struct debugger *debugger);
void line_reader_close(struct line_reader *reader);

#endif
