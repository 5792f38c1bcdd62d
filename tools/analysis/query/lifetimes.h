/*
 * How long a heap block lives is known only when it is freed. Until then its accesses are counted
 * under a ticket: a negative value, which is later exchanged for the bucket of that lifetime.
 */
#ifndef TOOLS_ANALYSIS_QUERY_LIFETIMES_H
#define TOOLS_ANALYSIS_QUERY_LIFETIMES_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/bytes.h"
#include "tools/analysis/guest/guest.h"

/* Zero-initialised is empty. */
struct lifetimes {
	struct bytes placeholders; /* int64_t for each handle of a block, or 0 */
	struct bytes buckets;	   /* int64_t for each ticket: itself while the block lives */
	struct bytes due;	   /* the tickets whose blocks have been freed */
	struct bytes reusable;	   /* the tickets that no row has any more */
};

/* The struct must stay where it is. False without memory. */
bool lifetimes_listen(struct lifetimes *lifetimes, struct guest *guest);
void lifetimes_free(struct lifetimes *lifetimes);
bool lifetimes_failed(const struct lifetimes *lifetimes);

int64_t lifetimes_placeholder(struct lifetimes *lifetimes, uint32_t handle);

/* Anything but the ticket of a freed block is returned as it is. */
int64_t lifetimes_resolve(const struct lifetimes *lifetimes, int64_t value);

/* Once every row has had its ticket exchanged. */
void lifetimes_recycle(struct lifetimes *lifetimes);

/* The highest power of two in the value, or 0. */
int64_t logarithmic_bucket(uint64_t value);

#endif
