/* Finds the type of a heap block, from the pointer that the caller of its allocator assigns it to.
 */
#ifndef TOOLS_ANALYSIS_GUEST_BLOCK_TYPES_H
#define TOOLS_ANALYSIS_GUEST_BLOCK_TYPES_H

#include "support/image/image.h"

enum { ARGUMENT_REGISTERS = 6 };

struct result_use {
	const struct data_type *type; /* the struct or union that the result points to, or NULL */
	bool is_returned;	      /* untyped, so the caller's caller may tell */
	uint32_t factors[ARGUMENT_REGISTERS]; /* each argument of the call is a multiple of this */
};

/* What the code at a call's return address does with the pointer that the call returns. */
struct result_use result_use_at(struct image *image, uint32_t return_address, bool has_delay_slots);

/* Whether a block of this size was asked for as a multiple of its type, not as a header and more.
 */
bool result_is_array(const struct result_use *use, uint32_t size);

#endif
