/* The allocators that need no configuration, by library. */
#ifndef TOOLS_GUEST_ALLOCATOR_TABLE_H
#define TOOLS_GUEST_ALLOCATOR_TABLE_H

#include <stddef.h>

#include "support/trace/context.h"

/* Arguments count from 1, and 0 is none. With `count` and `result`, a function works in bulk. */
struct known_allocator {
	const char *name;
	enum allocator_role role;
	uint8_t size, count, pointer;
	uint8_t pool;	/* the argument that points to a pool, which says how large a block is */
	uint8_t result; /* the argument that points to where the block's address is put */
	uint16_t unit;	/* of the size, in bytes; 0 is 1 */
	bool clears;
};

/* The functions of one library free each other's blocks. Each list ends with a null name. */
struct allocator_library {
	const struct known_allocator *functions;
	const char *const *walkers;
	const char *const *wrappers; /* whose callers are the sites, even where they are inlined */
	const char *const *evidence; /* the image must have one of these symbols; or NULL */

	/* Without DWARF for the pool's member, its offset is `pool_offset`, or unknown if that is
	 * 0. */
	const char *pool_struct;
	const char *pool_member; /* with the size of a block */
	uint32_t pool_offset;

	bool is_linux; /* for a Linux kernel, to which no other library applies */
};

/* Ends with a library that has no functions. */
extern const struct allocator_library allocator_libraries[];

#endif
