/* The contents of a recording's first and last records: the context and the totals. */
#ifndef SUPPORT_TRACE_METADATA_H
#define SUPPORT_TRACE_METADATA_H

#include "support/base/bytes.h"
#include "support/trace/context.h"
#include "support/trace/cost.h"

/* All but the image, which has a record of its own. */
void context_encode(struct bytes *to, const struct recording_context *context);

/* Zero-initialised is empty. */
struct context_storage {
	struct bytes regions, registers, allocators;
};

/* The strings point into the cursor's bytes, and the lists into `storage`. False without memory. */
bool context_decode(struct cursor *from, struct recording_context *context,
		    struct context_storage *storage);
void context_storage_free(struct context_storage *storage);

void totals_encode(struct bytes *to, const struct totals *totals);
void totals_decode(struct cursor *from, struct totals *totals);

#endif
