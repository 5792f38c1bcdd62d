/*
 * Finds the guest's heap allocators, whose calls are recorded: those of the C library, and those
 * that the configuration names.
 */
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

/* Appends the allocators that the image has, and warns of each configured one that it lacks. */
bool allocators_find(struct allocator_list *list, const struct config *config, struct image *image,
		     struct error *err);

/* Whether the function has the name of one of the C library's allocators. */
bool allocator_is_standard(struct image *image, uint32_t address);

#endif
