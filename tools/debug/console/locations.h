/* Locations in the program, as users write them: FUNCTION, FILE:LINE, LINE, *ADDRESS or ADDRESS. */
#ifndef TOOLS_DEBUG_CONSOLE_LOCATIONS_H
#define TOOLS_DEBUG_CONSOLE_LOCATIONS_H

#include "tools/debug/console/session.h"

enum { MAX_LOCATIONS = 256 };

/* Where a location is in the code: a line or an inlined function may be at several addresses. */
struct code_locations {
	size_t count;
	uint32_t addresses[MAX_LOCATIONS];
	struct source_position positions[MAX_LOCATIONS];
};

/* Empty text means the selected frame's PC. A function resolves to the end of its prologue. */
bool resolve_location(struct session *session, const char *text, struct code_locations *locations);

uint32_t after_prologue(const struct session *session, const struct symbol *function);

/* Resolves a location to a source line for `list`. The line need have no code. */
bool find_line(struct session *session, const char *text, struct source_line *line);

#endif
