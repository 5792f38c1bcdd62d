/* Questions about all the types of a program, and about which code was compiled with them. */
#ifndef SUPPORT_IMAGE_AGGREGATES_H
#define SUPPORT_IMAGE_AGGREGATES_H

#include "support/image/image.h"

typedef void aggregate_visitor(void *context, const struct data_type *type);

/*
 * Visits each struct and union that has members, whether or not a variable has that type. A
 * definition that several compilation units include is visited once.
 */
void image_visit_aggregates(struct image *image, aggregate_visitor *visit, void *context);

/* False for assembly, and for code without debugging information. */
bool image_code_has_types(struct image *image, uint32_t address);

#endif
