/* A range of addresses, 64 bits wide so that one can end at the top of the address space. */
#ifndef SUPPORT_BASE_RANGE_H
#define SUPPORT_BASE_RANGE_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/bits.h"

/* `end` is excluded. A range whose end is not above its start is empty. */
struct range {
	uint64_t start, end;
};

#define ALL_ADDRESSES ((struct range){ 0, UINT64_C(1) << 32 })

static inline struct range range_at(uint64_t start, uint64_t size)
{
	return (struct range){ start, start + size };
}

static inline uint64_t range_size(struct range range)
{
	return range.end > range.start ? range.end - range.start : 0;
}

static inline bool range_contains(struct range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

static inline struct range range_intersection(struct range a, struct range b)
{
	return (struct range){ max_u64(a.start, b.start), min_u64(a.end, b.end) };
}

static inline bool ranges_overlap(struct range a, struct range b)
{
	return range_size(range_intersection(a, b)) != 0;
}

/*
 * Cuts `range` down to the addresses that lie on the same side of `other`'s edges as `address`, so
 * that a look-up can tell how far its answer holds. Returns whether `other` contains the address.
 */
static inline bool range_narrow(struct range *range, struct range other, uint64_t address)
{
	bool inside = range_contains(other, address);
	uint64_t start = inside ? other.start : other.end;
	uint64_t end = inside ? other.end : other.start;

	if (start <= address && start > range->start)
		range->start = start;
	if (end > address && end < range->end)
		range->end = end;
	return inside;
}

#endif
