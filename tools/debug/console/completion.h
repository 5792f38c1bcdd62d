/* The words that could complete a command line. */
#ifndef TOOLS_DEBUG_CONSOLE_COMPLETION_H
#define TOOLS_DEBUG_CONSOLE_COMPLETION_H

#include "tools/debug/console/session.h"

/* The characters that end a word. Not "-" or "$", which are in command and register names. */
#define WORD_BREAKS " \t+*/%&|^~!<>=()[],:@"

struct completions {
	VECTOR_MEMBERS(char *); /* each to be freed */
};

/* Adds each completion of the word from `start` on. False if the word should be a file name. */
bool find_completions(struct session *session, const char *line, size_t start,
		      struct completions *matches);

#endif
