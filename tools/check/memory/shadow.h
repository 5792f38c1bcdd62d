/*
 * What the checks know about each byte of the physical address space. An access that finds the
 * bits it needs in all its bytes is in order; the other bits only explain why one is not.
 */
#ifndef TOOLS_CHECK_MEMORY_SHADOW_H
#define TOOLS_CHECK_MEMORY_SHADOW_H

#include <stdbool.h>
#include <stdint.h>

#include "mem/bus.h"
#include "support/image/linkage.h"
#include "tools/machine/boot/boot.h"

/* A byte of 0 has not been classified yet. */
enum shadow_bits {
	SHADOW_READABLE = 0x01, /* holds a value, and is not off limits */
	SHADOW_WRITABLE = 0x02,
	SHADOW_LACK = 0x1c,
	SHADOW_GUARD = 0xe0,
	SHADOW_OPEN = SHADOW_READABLE | SHADOW_WRITABLE,
};

/* Why a byte that is not readable has no value. */
enum lack {
	LACK_NEVER_WRITTEN = 1 << 2,
	LACK_NOT_CLEARED = 2 << 2, /* .bss */
	LACK_NOT_COPIED = 3 << 2,  /* its section has an image elsewhere */
	LACK_NEW_FRAME = 4 << 2,
	LACK_NEW_BLOCK = 5 << 2,
	LACK_COPY = 6 << 2,	/* it was copied from a byte without a value */
	LACK_RESERVED = 7 << 2, /* it has one, which is for an allocator or a handler alone */
};

enum guard {
	GUARD_NONE = 0,
	GUARD_OWNED = 1 << 5, /* part of a live block or a stack, and so of no block's margin */
	GUARD_NULL = 2 << 5,
	GUARD_ROM = 3 << 5,
	GUARD_CODE = 4 << 5, /* by the image */
	GUARD_RAN = 5 << 5,  /* may be written, but has been executed */
	GUARD_FREED = 6 << 5,
	GUARD_MARGIN = 7 << 5, /* just before or after a heap block */
};

/* Below the first lies nothing but by mistake; below the second, the exception vectors. */
enum { NULL_BYTES = 0x100, VECTOR_BYTES = 0x1000 };

struct range {
	uint64_t start, end;
};

static inline bool range_has(struct range range, uint64_t address)
{
	return range.start <= address && address < range.end;
}

enum { NOTED_BYTES = 16 };

struct shadow {
	uint8_t *bytes;	 /* at their addresses */
	uint32_t *notes; /* one for every NOTED_BYTES, at first 0, for finding heap blocks */
	const struct bus *bus;
	struct image *image;
	const struct boot *boot;
	struct linkage linkage;
	bool all_written; /* nothing is known of the run so far */
};

/* shadow_close is safe after a failure. */
bool shadow_open(struct shadow *shadow, const struct bus *bus, struct image *image,
		 const struct boot *boot, struct error *err);
void shadow_close(struct shadow *shadow);

/* Every byte is unclassified again. */
void shadow_forget(struct shadow *shadow, bool all_written);

/* Classifies those of these bytes that need it. They must not run past the last address. */
uint8_t *shadow_at(struct shadow *shadow, uint32_t address, uint64_t size);

/* NULL if no section of the image has the address. */
const struct linked_section *shadow_section_at(const struct shadow *shadow, uint32_t address);

/* The section whose bytes the image holds for this address, or NULL. */
const struct code_section *shadow_contents_at(const struct shadow *shadow, uint32_t address);

static inline enum guard guard_of(uint8_t state)
{
	return state & SHADOW_GUARD;
}

static inline enum lack lack_of(uint8_t state)
{
	return state & SHADOW_LACK;
}

static inline bool is_off_heap(uint8_t state)
{
	return guard_of(state) >= GUARD_FREED;
}

#endif
