/* The parts of variables, from their types. */
#ifndef TOOLS_ANALYSIS_GUEST_FIELDS_H
#define TOOLS_ANALYSIS_GUEST_FIELDS_H

#include "support/base/range.h"
#include "tools/analysis/common/list.h"
#include "tools/analysis/guest/objects.h"

struct fields {
	struct bytes of_objects; /* the field that is the whole object, or 0 until it is met */
	struct bytes parts;	 /* struct part, by field */
};

void fields_free(struct fields *fields);

/* The field at an address in the object. Narrows the range to that answer. */
uint32_t fields_at(struct guest *guest, uint32_t object, uint32_t address, struct range *range);

/*
 * The innermost array of scalars or the variable at the address, such as "tasks[2].stack". Without
 * one the range is empty; the name may be NULL even with one.
 */
const char *fields_locate_array(struct guest *guest, uint32_t address, struct range *range,
				const struct symbol **symbol);

#endif
