/* The named parts of a register, for showing it to people. */
#ifndef SUPPORT_BASE_BIT_FIELD_H
#define SUPPORT_BASE_BIT_FIELD_H

#include <stdint.h>

struct bit_field {
	const char *name; /* NULL ends a list */
	uint8_t shift, width;
};

#endif
