/* The words that could complete a command line. */
#ifndef TOOLS_DEBUG_CONSOLE_COMPLETION_H
#define TOOLS_DEBUG_CONSOLE_COMPLETION_H

#include "tools/debug/console/session.h"

/* What ends a word. The dash is in commands' names, and "$" in registers'. */
#define WORD_BREAKS " \t+*/%&|^~!<>=()[],:@"

struct completions {
	VECTOR_MEMBERS(char *); /* each to be freed */
};

/* Adds each completion of the word from `start` to the line's end. False if it names a file. */
bool find_completions(struct session *session, const char *line, size_t start,
		      struct completions *matches);

#endif
