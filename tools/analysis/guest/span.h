/* Ranges of addresses, which look-ups narrow to where their answer holds. */
#ifndef TOOLS_ANALYSIS_GUEST_SPAN_H
#define TOOLS_ANALYSIS_GUEST_SPAN_H

#include <stdbool.h>
#include <stdint.h>

/* Addresses from `first` up to but not including `end`. */
struct span {
	uint64_t first, end;
};

#define ALL_ADDRESSES ((struct span){ 0, UINT64_C(1) << 32 })

/* Cuts `span` down to the side of `other`'s edges that the address is on. True for the inside. */
static inline bool span_narrow(struct span *span, struct span other, uint64_t address)
{
	bool inside = address >= other.first && address < other.end;
	uint64_t first = inside ? other.first : other.end;
	uint64_t end = inside ? other.end : other.first;

	if (first <= address && first > span->first)
		span->first = first;
	if (end > address && end < span->end)
		span->end = end;
	return inside;
}

static inline struct span span_of(uint64_t first, uint64_t size)
{
	return (struct span){ first, first + size };
}

#endif
