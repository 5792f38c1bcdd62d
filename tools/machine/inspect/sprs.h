/* The names of the special-purpose registers and their fields, as in the architecture manual. */
#ifndef TOOLS_MACHINE_INSPECT_SPRS_H
#define TOOLS_MACHINE_INSPECT_SPRS_H

#include <stdbool.h>

#include "support/base/bit_field.h"

/* A numbered family has `count` members: PCCR0, PCCR1 and so on. */
struct spr_description {
	const char *name;		/* NULL ends the table */
	const struct bit_field *fields; /* or NULL */
	uint32_t number, count;
};

extern const struct spr_description spr_descriptions[];

/* Names match in upper or lower case. Both return NULL if there is no such register. */
const struct spr_description *spr_named(const char *name, uint32_t *number);
const struct spr_description *spr_numbered(uint32_t number);

#endif
