/*
 * Finds the guest's heap allocators: those that are built in (allocator_table.c), and those that
 * the configuration names. Nothing else is ever taken for one.
 *
 * A "walker" is a function of an allocator's that gives out and takes back nothing, but may touch
 * its headers and free memory: one that counts, dumps, verifies, trims or sets up a heap.
 */
#ifndef TOOLS_GUEST_ALLOCATORS_H
#define TOOLS_GUEST_ALLOCATORS_H

#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/config/config.h"
#include "support/image/image.h"
#include "support/trace/context.h"

/* The first of allocator_libraries. */
enum { FAMILY_C_LIBRARY = 1 };

/* Where a probe finds a block's size. Arguments count from 1, up to 6. */
struct probed_size {
	uint32_t argument;
	bool is_in_pool; /* the size is the word at `offset` from where the argument points */
	uint32_t offset;
};

struct allocator {
	struct recorded_allocator function;
	struct probed_size size;  /* for ALLOCATOR_PROBED_SIZE */
	uint32_t result_argument; /* for ALLOCATOR_PROBED_RESULT */
	const char *name;	  /* lasts as long as the configuration */
};

/* Zero-initialised is empty. */
struct allocator_list {
	VECTOR_MEMBERS(struct allocator);
	struct intern_table names; /* of allocators and walkers, even those that were inlined */
	VECTOR(bool) is_walker;	   /* for each of `names` */
};

enum allocator_scope {
	ALLOCATORS_OF_MACHINE, /* warns of each configured function that the image lacks */
	ALLOCATORS_OF_PROCESS, /* leaves out the functions that need a probe */
};

/* The keys of section allocator. */
extern const struct config_key allocator_keys[];

/* Fills an empty list with the allocators that the image has, at their link-time addresses. */
bool allocators_find(struct allocator_list *list, const struct config *config, struct image *image,
		     enum allocator_scope scope, struct error *err);
void allocators_free(struct allocator_list *list);

/* The allocator that starts at the address, or NULL. */
const struct allocator *allocators_at(const struct allocator_list *list, uint32_t address);

enum allocator_part { NO_ALLOCATOR, ALLOCATOR_ITSELF, ALLOCATOR_WALKER };

/* What a function of this name is, or a clone of it. */
enum allocator_part allocators_classify(const struct allocator_list *list, const char *name);

/*
 * Whether the image's function of this name allocates for its caller, as Linux's kzalloc and the
 * containers of C++ do.
 */
bool allocator_is_wrapper(struct image *image, const char *name);

#endif
