/*
 * What lies at a data address: an object (a variable, function, stack, heap site or device
 * register), a field or a section. Look-ups need GUEST_OBJECTS. Addresses are virtual, and `flags`
 * is the enum block_flags of the code that uses them.
 */
#ifndef TOOLS_ANALYSIS_GUEST_OBJECTS_H
#define TOOLS_ANALYSIS_GUEST_OBJECTS_H

#include "tools/analysis/guest/guest.h"
#include "tools/analysis/guest/site_settings.h"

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
	uint64_t size;	/* to its highest address; a heap site's range may hold other objects */
	const struct symbol *symbol; /* of a global or function, or around a stack; or NULL */
	struct image *image;	     /* that has a global's type; or NULL */
};

struct guest_object guest_object(const struct guest *guest, uint32_t object);

/* The answer for a range of addresses, reusable while data_lookup_is_valid. Invalid if zeroed. */
struct data_lookup {
	uint32_t first, size;
	uint32_t number;	 /* of the object, field or section */
	uint32_t block;		 /* the handle of a live heap block, or 0 */
	const uint64_t *watched; /* a counter of changes, and its value at the look-up */
	uint64_t seen;
};

/* Heap blocks share this many counters of changes, so that one free ends few look-ups. */
enum { BLOCK_CHANGE_COUNTS = 64 };

/* Whether the lookup's answer holds for the address, given the same block `flags` as before. */
static inline bool data_lookup_is_valid(const struct data_lookup *lookup, uint32_t address)
{
	return address - lookup->first < lookup->size && *lookup->watched == lookup->seen;
}

struct data_lookup guest_object_at(struct guest *guest, uint32_t address, uint32_t flags);

/* Finds a field, such as "config.uart.baud" or "particles[].x", or else the whole object. */
struct data_lookup guest_field_at(struct guest *guest, uint32_t address, uint32_t flags);
struct data_lookup guest_section_at(struct guest *guest, uint32_t address, uint32_t flags);

/* A look-up of an object, with the type of that variable or heap block. */
struct typed_lookup {
	struct data_lookup lookup;
	const struct data_type *type; /* or NULL */
	uint32_t start;
	bool is_array; /* the type, or its elements, fill all of it */
};

/* Heap blocks have types only after guest_want_heap_fields. */
struct typed_lookup guest_type_at(struct guest *guest, uint32_t address, uint32_t flags);

#define STILL_LIVE UINT64_MAX

enum { TYPED_CALLS = 4 };

/* The innermost calls that led to an allocation, as sites.c numbers them. */
struct allocation_origin {
	uint32_t count, calls[TYPED_CALLS];
};

/* What a replay adds to a heap block (tools/guest/heap.h). */
struct allocation {
	uint32_t size;
	uint32_t site;	       /* ENTITY_SITE, the key `allocation`: "FUNCTION:LINE" */
	uint64_t allocated_at; /* the cycle */
	uint64_t lifetime;     /* in cycles, or STILL_LIVE */
	struct allocation_origin origin;
	bool is_inherited; /* through fork */
};

/* A handle numbers a live block. Handles are reused, so none exceeds the peak count of blocks. */
const struct allocation *guest_allocation(const struct guest *guest, uint32_t handle);

/* Call these before the replay runs. Heap blocks have fields only after the second. */
void guest_set_sites(struct guest *guest, struct site_settings settings);
void guest_want_heap_fields(struct guest *guest);

/*
 * `retire` is called when a block is freed, and at the end of the replay for each block that never
 * was. The listener can then move what it counted under the handle to the row for that lifetime.
 */
struct allocation_listener {
	void (*retire)(void *self, uint32_t handle, const struct allocation *block);
	void *self;
};

void guest_listen_to_heap(struct guest *guest, struct allocation_listener listener);

#endif
