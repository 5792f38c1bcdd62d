/*
 * What lies at a data address: an object (a variable, function, stack, heap site or device
 * register), a field or a section. Look-ups need GUEST_OBJECTS. Addresses are virtual, and `flags`
 * is the enum block_flags of the code that uses them.
 */
#ifndef TOOLS_ANALYSIS_GUEST_OBJECTS_H
#define TOOLS_ANALYSIS_GUEST_OBJECTS_H

#include "tools/analysis/guest/guest.h"

enum object_kind {
	OBJECT_NONE,
	OBJECT_GLOBAL,
	OBJECT_CODE,	 /* a function */
	OBJECT_STACK,	 /* its symbol, such as "stacks[2]", or else "stack:TASK" */
	OBJECT_HEAP,	 /* all blocks from one site: "heap:FUNCTION:LINE" */
	OBJECT_REGISTER, /* "uart.LSR" */
};

struct guest_object {
	enum object_kind kind;
	uint32_t first; /* its lowest address so far */
	uint64_t size;	/* up to its highest; the blocks of a heap site may have others between */
	const struct symbol *symbol; /* of a global or function, or around a stack; or NULL */
};

struct guest_object guest_object(const struct guest *guest, uint32_t object);

/* The answer for a run of addresses, to keep while data_lookup_is_valid. Zeroed is never valid. */
struct data_lookup {
	uint32_t first, size;
	uint32_t number;	 /* of the object, field or section */
	uint32_t block;		 /* the handle of a live heap block, or 0 */
	const uint64_t *watched; /* a counter of changes, and its value at the look-up */
	uint64_t seen;
};

/* Whether the lookup's answer holds for the address, given the same block `flags` as before. */
static inline bool data_lookup_is_valid(const struct data_lookup *lookup, uint32_t address)
{
	return address - lookup->first < lookup->size && *lookup->watched == lookup->seen;
}

struct data_lookup guest_object_at(struct guest *guest, uint32_t address, uint32_t flags);

/* "config.uart.baud" or "particles[].x"; the object's name where it has no fields. */
struct data_lookup guest_field_at(struct guest *guest, uint32_t address, uint32_t flags);
struct data_lookup guest_section_at(struct guest *guest, uint32_t address, uint32_t flags);

#define STILL_LIVE UINT64_MAX

struct heap_block {
	uint32_t address, size;
	uint32_t site;	       /* ENTITY_SITE, the key `allocation`: "FUNCTION:LINE" */
	uint64_t allocated_at; /* the cycle */
	uint64_t lifetime;     /* in cycles, or STILL_LIVE */
};

/* Handles are small and are used again, so their range follows the most blocks live at once. */
const struct heap_block *guest_heap_block(const struct guest *guest, uint32_t handle);

/*
 * A listener is told when a block is freed, and after the last chunk of those that never were. What
 * was counted under the handle can then be folded into the row for its lifetime.
 */
struct heap_listener {
	void (*retire)(void *self, uint32_t handle, const struct heap_block *block);
	void *self;
};

void guest_listen_to_heap(struct guest *guest, struct heap_listener listener);

#endif
