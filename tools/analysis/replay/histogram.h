/* Access counts for each aligned group of addresses. Only groups that were touched take memory. */
#ifndef TOOLS_ANALYSIS_REPLAY_HISTOGRAM_H
#define TOOLS_ANALYSIS_REPLAY_HISTOGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/range.h"

enum { HISTOGRAM_COLUMNS = 3, MAX_GROUP_BITS = 31 };

struct histogram;

/* A group is 2^group_bits bytes. Addresses outside the range are ignored. */
struct histogram *histogram_create(struct range range, uint32_t group_bits);
struct histogram *histogram_create_like(const struct histogram *other);
void histogram_destroy(struct histogram *histogram);

/* Adds `times` for each of the addresses. */
void histogram_add(struct histogram *histogram, const uint32_t *addresses, size_t count,
		   uint32_t column, uint64_t times);

/* Readies the histogram for histogram_find. Call once, when nothing more will be added. */
void histogram_sort(struct histogram *histogram);

/* Adds the counts of `other`, which must have the same groups, and sorts `other`. */
void histogram_merge(struct histogram *histogram, struct histogram *other);

struct histogram_row {
	uint32_t address;
	uint64_t counts[HISTOGRAM_COLUMNS];
};

/* Finds the first touched group that starts at `address` or later. */
bool histogram_find(const struct histogram *histogram, uint64_t address, struct histogram_row *row);

#endif
