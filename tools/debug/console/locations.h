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
	/* The overlay or mapped file that must be at each address; or with no image, whatever is.
	 */
	struct placed_image holders[MAX_LOCATIONS];
	bool is_open_ended; /* it is a name or FILE:LINE, which a file that is mapped later may have
			     */
};

/* Empty text means the selected frame's PC. A function resolves to the end of its prologue. */
bool resolve_location(struct session *session, const char *text, struct code_locations *locations);

/* Adds the places that an open-ended location has in one image. */
void locate_in_image(const char *text, struct placed_image placed,
		     struct code_locations *locations);

/* Whether the PC is at the place with this index, and its holder is there. */
bool location_is_at_pc(const struct machine *machine, const struct code_locations *locations,
		       size_t index);

/* "main+0x1c (main.c:42)", even for an overlay that is not in memory. */
struct address_name location_name(const struct session *session,
				  const struct code_locations *locations, size_t index);

/* As a link-time address. */
uint32_t after_prologue(struct image *image, const struct symbol *function);

/* Resolves a location to a source line for `list`. The line need have no code. */
bool find_line(struct session *session, const char *text, struct placed_image *placed,
	       struct source_line *line);

#endif
