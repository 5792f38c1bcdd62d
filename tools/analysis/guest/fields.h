/* Fields: the members of variables, from their types. A whole object (objects.h) is one too. */
#ifndef TOOLS_ANALYSIS_GUEST_FIELDS_H
#define TOOLS_ANALYSIS_GUEST_FIELDS_H

#include "support/base/range.h"
#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/guest/objects.h"

struct fields {
	VECTOR(uint32_t) of_objects; /* the field that is the whole object, or 0 until it is met */
	VECTOR(struct field_layout) layouts; /* by field, less 1 */
	KEYED_VECTOR(uint32_t) of_blocks;    /* the field for a heap site's blocks of one type */
};

void fields_free(struct fields *fields);

/*
 * The field at an address in the object, which begins at `start`. Narrows `range` to addresses with
 * the same answer.
 */
uint32_t fields_at(struct guest *guest, uint32_t object, uint32_t start, uint32_t address,
		   struct range *range);

/* Likewise in the heap block with this handle, whose site is the object. */
uint32_t fields_in_block(struct guest *guest, uint32_t object, uint32_t handle, uint32_t address,
			 struct range *range);

#endif
