/* The program's allocators, whose calls go into a recording: the C library's and the user's. */
#ifndef TOOLS_MACHINE_ALLOCATORS_H
#define TOOLS_MACHINE_ALLOCATORS_H

#include "support/base/vector.h"
#include "support/config/config.h"
#include "support/image/image.h"
#include "support/trace/context.h"

struct allocator_list {
	VECTOR_MEMBERS(struct recorded_allocator);
};

/* The keys of section allocator. */
extern const struct config_key allocator_keys[];

/* Appends those that the program has. A configured one that it lacks gets a warning. */
bool allocators_find(struct allocator_list *list, const struct config *config, struct image *image,
		     struct error *err);

/* Whether the function has the name of one of the C library's allocators. */
bool allocator_is_standard(struct image *image, uint32_t address);

#endif
