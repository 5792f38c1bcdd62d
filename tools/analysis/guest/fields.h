/* Fields: the members of variables, from their types. A whole object (objects.h) is one too. */
#ifndef TOOLS_ANALYSIS_GUEST_FIELDS_H
#define TOOLS_ANALYSIS_GUEST_FIELDS_H

#include "support/base/range.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/objects.h"

struct fields {
	VECTOR(uint32_t) of_objects; /* the field that is the whole object, or 0 until it is met */
	VECTOR(struct field_layout) layouts; /* by field, less 1 */
};

void fields_free(struct fields *fields);

/*
 * The field at an address in the object, which begins at `start`. Narrows `range` to addresses with
 * the same answer.
 */
uint32_t fields_at(struct guest *guest, uint32_t object, uint32_t start, uint32_t address,
		   struct range *range);

#endif
