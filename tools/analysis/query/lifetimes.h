/*
 * For the key `lifetime`. A heap block's lifetime is known only when it is freed, so until then its
 * accesses count under a negative placeholder, later resolved to a power-of-two bucket.
 */
#ifndef TOOLS_ANALYSIS_QUERY_LIFETIMES_H
#define TOOLS_ANALYSIS_QUERY_LIFETIMES_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/analysis/guest/guest.h"

/* Zero-initialised is empty. */
struct lifetimes {
	VECTOR(int64_t) of_handle; /* the placeholder of each live block, or 0 */
	VECTOR(int64_t) buckets; /* by ~placeholder; the placeholder itself while the block lives */
	VECTOR(int64_t) freed;	 /* placeholders of freed blocks, which rows may still have */
	VECTOR(int64_t) reusable; /* placeholders that no row has any more */
};

/* Subscribes to the ends of the guest's heap blocks. The struct must not move afterwards. */
void lifetimes_listen(struct lifetimes *lifetimes, struct guest *guest);
void lifetimes_free(struct lifetimes *lifetimes);

int64_t lifetimes_placeholder(struct lifetimes *lifetimes, uint32_t handle);

/* Returns a freed block's bucket for its placeholder, and any other value unchanged. */
int64_t lifetimes_resolve(const struct lifetimes *lifetimes, int64_t value);

/* Makes freed blocks' placeholders reusable. Call once those in all rows have been resolved. */
void lifetimes_recycle(struct lifetimes *lifetimes);

/* The highest power of two in the value, or 0. */
int64_t logarithmic_bucket(uint64_t value);

#endif
