/* Encodes a recording's first record (the machine and program that ran) and its last (totals). */
#ifndef SUPPORT_TRACE_METADATA_H
#define SUPPORT_TRACE_METADATA_H

#include "support/base/bytes.h"
#include "support/trace/context.h"
#include "support/trace/format.h"

/* Leaves out the image, which has a record of its own. */
void context_encode(struct bytes *to, const struct recording_context *context);

/* The strings point into the cursor's bytes. False without memory. Free the context either way. */
bool context_decode(struct cursor *from, struct recording_context *context);
void context_free_decoded(struct recording_context *context);

/* The names of the causes and event counters, which follow the context. */
void cost_names_encode(struct bytes *to);
void cost_names_decode(struct cursor *from, struct charge_map *map);

void totals_encode(struct bytes *to, const struct totals *totals);
void totals_decode(struct cursor *from, const struct charge_map *map, struct totals *totals);

#endif
