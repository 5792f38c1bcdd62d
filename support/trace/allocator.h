/* The meaning of an allocator's arguments, which are r3, r4 and r5 at its entry. */
#ifndef SUPPORT_TRACE_ALLOCATOR_H
#define SUPPORT_TRACE_ALLOCATOR_H

#include "support/base/bits.h"
#include "support/trace/context.h"
#include "support/trace/trace.h"

static inline uint32_t allocator_argument(const uint32_t *arguments, uint32_t number,
					  uint32_t otherwise)
{
	return number ? arguments[number - 1] : otherwise;
}

/*
 * Whether events of this kind describe a call of an allocator. One that works in bulk has a
 * TRACE_PROBED_RESULT for each block: before its TRACE_RETURN, or if it frees, its TRACE_CALL.
 */
static inline bool event_is_of_allocator(uint32_t kind)
{
	return kind == TRACE_CALL || kind == TRACE_RETURN || kind == TRACE_PROBED_SIZE ||
	       kind == TRACE_PROBED_RESULT;
}

static inline bool allocator_allocates(const struct recorded_allocator *allocator)
{
	return allocator->role == ROLE_ALLOCATE || allocator->role == ROLE_REALLOCATE;
}

/* The block that is freed, reallocated or measured, or 0. */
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

/* The TRACE_ALLOCATOR for a function that lies `bias` bytes above its `address` in the process. */
static inline struct trace_event allocator_announcement(const struct recorded_allocator *allocator,
							uint32_t process, uint32_t bias)
{
	return (struct trace_event){
		.kind = TRACE_ALLOCATOR,
		.values = { process, allocator->address + bias, allocator->role,
			    allocator->size_argument | allocator->count_argument << 2 |
				    allocator->pointer_argument << 4,
			    allocator->bytes, allocator->family, allocator->traits },
	};
}

static inline struct recorded_allocator allocator_announced(const struct trace_event *event)
{
	const uint32_t *values = event->values;

	return (struct recorded_allocator){ .address = values[1],
					    .role = values[2],
					    .size_argument = values[3] & 3,
					    .count_argument = values[3] >> 2 & 3,
					    .pointer_argument = values[3] >> 4 & 3,
					    .bytes = values[4],
					    .family = values[5],
					    .traits = values[6] };
}

#endif
