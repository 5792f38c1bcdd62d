/* The meaning of an allocator's arguments, which are r3, r4 and r5 at its entry. */
#ifndef SUPPORT_TRACE_ALLOCATOR_H
#define SUPPORT_TRACE_ALLOCATOR_H

#include "support/base/bits.h"
#include "support/trace/context.h"

static inline uint32_t allocator_argument(const uint32_t *arguments, uint32_t number,
					  uint32_t otherwise)
{
	return number ? arguments[number - 1] : otherwise;
}

/* The block that is freed or reallocated, or 0. */
static inline uint32_t allocator_pointer(const struct recorded_allocator *allocator,
					 const uint32_t *arguments)
{
	return allocator_argument(arguments, allocator->pointer_argument, 0);
}

/* The size that a call asks for, in bytes and at most UINT32_MAX. */
static inline uint32_t allocator_size_asked(const struct recorded_allocator *allocator,
					    const uint32_t *arguments)
{
	uint64_t count = (uint64_t)allocator_argument(arguments, allocator->size_argument, 1) *
			 allocator_argument(arguments, allocator->count_argument, 1);

	return (uint32_t)min_u64(min_u64(count, UINT32_MAX) * allocator->bytes, UINT32_MAX);
}

#endif
