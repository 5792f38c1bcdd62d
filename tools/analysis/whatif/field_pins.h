/*
 * Finds the fields that a program may reach without their names, by a cast or from assembly. They
 * are "pinned": a new order leaves them, and the fields before them, where they are.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_FIELD_PINS_H
#define TOOLS_ANALYSIS_WHATIF_FIELD_PINS_H

#include "tools/analysis/whatif/struct_uses.h"

/* Of one struct. Zero-initialised is none. */
struct field_pins {
	uint32_t bytes;	   /* the fields that start in so many leading bytes are pinned */
	char reason[128];  /* a clause */
	bool has_open_end; /* the last field may go on past the struct's end, and so stays last */
};

/* Does nothing if as many bytes are pinned already. */
void pin_bytes(struct field_pins *pins, uint32_t bytes, const char *reason_format, ...)
	PRINTF_LIKE(3);

/* Pins what the program's type declarations suggest. `pins` has an element for each shape. */
void pin_by_types(const struct struct_uses *uses, struct field_pins *pins);

/*
 * Names, for a sentence, the variables that hold this struct and do not start as zeros. NULL if
 * there are none. The caller frees the result.
 */
char *initialized_variables(const struct struct_uses *uses, const struct struct_shape *shape);

#endif
