/* The words that could complete a command line. */
#ifndef TOOLS_DEBUG_CONSOLE_COMPLETION_H
#define TOOLS_DEBUG_CONSOLE_COMPLETION_H

#include "tools/debug/console/session.h"

/* What ends a word. The dash is in commands' names, and "$" in registers'. */
#define WORD_BREAKS " \t+*/%&|^~!<>=()[],:@"

/*
 * Adds a string to free to `matches`, a list of pointers, for each completion of the word at
 * `start`, which runs to the end of the line. False if the word names a file.
 */
bool find_completions(struct session *session, const char *line, size_t start,
		      struct bytes *matches);

#endif
