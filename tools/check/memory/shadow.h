/*
 * Shadow memory: one byte of state for each byte of the physical address space. An access is in
 * order if all its bytes have the bits that it needs, SHADOW_READABLE or SHADOW_WRITABLE. The other
 * bits only explain why it is not: a reason why the byte is undefined, and a guard, which says what
 * kind of memory the byte is.
 */
#ifndef TOOLS_CHECK_MEMORY_SHADOW_H
#define TOOLS_CHECK_MEMORY_SHADOW_H

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "mem/bus.h"
#include "support/base/bytes.h"
#include "support/base/range.h"
#include "support/image/linkage.h"
#include "tools/machine/boot/boot.h"

/* A byte of 0 has not been classified yet. */
enum shadow_bits {
	SHADOW_READABLE = 0x01, /* defined, and not off limits */
	SHADOW_WRITABLE = 0x02,
	SHADOW_REASON = 0x1c,
	SHADOW_GUARD = 0xe0,
	SHADOW_OPEN = SHADOW_READABLE | SHADOW_WRITABLE,
};

/* Why a byte is undefined. */
enum undefined_reason {
	UNDEFINED_NEVER_WRITTEN = 1 << 2,
	UNDEFINED_NOT_CLEARED = 2 << 2, /* .bss */
	UNDEFINED_NOT_COPIED = 3 << 2,	/* .data, before it is copied from its load address */
	UNDEFINED_NEW_FRAME = 4 << 2,
	UNDEFINED_NEW_BLOCK = 5 << 2,
	UNDEFINED_COPY = 6 << 2,     /* copied from an undefined byte */
	UNDEFINED_RESERVED = 7 << 2, /* defined, but for an allocator or a handler alone */
};

enum guard {
	GUARD_NONE = 0,
	GUARD_OWNED = 1 << 5, /* part of a live block or a stack, and so of no block's margin */
	GUARD_NULL = 2 << 5,
	GUARD_ROM = 3 << 5,
	GUARD_CODE = 4 << 5, /* code, according to the image */
	GUARD_RAN = 5 << 5,  /* may be written, but has been executed */
	GUARD_FREED = 6 << 5,
	GUARD_MARGIN = 7 << 5, /* just before or after a heap block */
};

/* An access below NULL_BYTES is through a null pointer. The vectors end at VECTOR_BYTES. */
enum { NULL_BYTES = 0x100, VECTOR_BYTES = 0x1000 };

/* What the addresses below NULL_BYTES are to the program. */
enum low_memory {
	LOW_MEMORY_UNUSED,
	LOW_MEMORY_PROGRAM, /* it starts there, as from a ROM at 0 */
	LOW_MEMORY_FREE,    /* RAM that holds no part of it, as for a boot loader */
};

/* Memory is classified, or given its power-on state, CHUNK_BYTES at a time when first needed. */
enum { CHUNK_BYTES = 1 << 12, BUCKET_BYTES = 8 };

struct machine;

struct shadow {
	uint8_t *bytes;	   /* by physical address */
	uint32_t *buckets; /* for each BUCKET_BYTES: 1 + the index of its freed_block, or 0 */
	const struct bus *bus;
	struct image *image;
	const struct image
		*loaded; /* the original of `image`, which knows where a raw binary went */
	const struct boot *boot;
	struct linkage linkage;
	enum low_memory low_memory;
	bool all_written; /* the run so far was not seen, so all memory counts as defined */
};

/* shadow_close is safe after a failure. */
bool shadow_open(struct shadow *shadow, const struct machine *machine, struct image *image,
		 struct error *err);
void shadow_close(struct shadow *shadow);

/* Makes every byte unclassified again. */
void shadow_forget(struct shadow *shadow, bool all_written);

/* The states of these bytes, classified if need be. The range must not wrap round. */
uint8_t *shadow_at(struct shadow *shadow, uint32_t address, uint64_t size);

/* NULL if no section of the image has the address. */
const struct linked_section *shadow_section_at(const struct shadow *shadow, uint32_t address);

/* The section whose bytes the image holds for this address, or NULL. */
const struct code_section *shadow_contents_at(const struct shadow *shadow, uint32_t address);

/* The RAM between the sections around an address that is in none. Empty if it is not in RAM. */
struct range shadow_free_memory_at(const struct shadow *shadow, uint32_t address);

/*
 * memset for frames and heap blocks. The C library's may use masked stores for a short range, and
 * the loads that soon follow would wait until those had reached the cache.
 */
static ALWAYS_INLINE void shadow_fill(uint8_t *states, uint8_t state, size_t size)
{
	if (size >= 4 && size <= 16) {
		size_t inner = size > 8 ? 4 : 0;

		memset(states, state, 4);
		memset(states + inner, state, 4);
		memset(states + size - 4 - inner, state, 4);
		memset(states + size - 4, state, 4);
	} else if (size > 16 && size <= 64) {
		size_t inner = size > 32 ? 16 : 0;

		memset(states, state, 16);
		memset(states + inner, state, 16);
		memset(states + size - 16 - inner, state, 16);
		memset(states + size - 16, state, 16);
	} else {
		memset(states, state, size);
	}
}

static inline enum guard guard_of(uint8_t state)
{
	return state & SHADOW_GUARD;
}

static inline enum undefined_reason undefined_reason_of(uint8_t state)
{
	return state & SHADOW_REASON;
}

static inline bool is_freed_or_margin(uint8_t state)
{
	return guard_of(state) >= GUARD_FREED;
}

enum { EVERY_BYTE = 0x01010101 };

/* Sets bit 0 of each of four shadow bytes that is freed or in a heap block's margin. */
static ALWAYS_INLINE uint32_t bytes_off_heap(uint32_t states)
{
	static_assert(GUARD_FREED == 0xc0, "the guards of the heap have both top bits");
	return states >> 7 & states >> 6 & EVERY_BYTE;
}

/*
 * Applies an access that `needs` these bits of its bytes, first byte lowest; false if they lack
 * any. A store defines its bytes, and an allocator may write all of its heap. The shadow is written
 * in aligned words, so that the host can forward them to later loads.
 */
static ALWAYS_INLINE bool shadow_pass_access(uint8_t *shadow, uint32_t address, uint32_t needs,
					     bool in_allocator)
{
	uint8_t *word = shadow + (address & ~3U);
	uint32_t states = load_le32(word);
	uint32_t off_heap = in_allocator ? bytes_off_heap(states) : 0;
	uint32_t written;

	needs <<= address * 8 & 31;
	written = needs / SHADOW_WRITABLE & EVERY_BYTE;
	if (UNLIKELY(needs & ~(states | off_heap * SHADOW_OPEN | written)))
		return false;
	if (in_allocator || written)
		store_le32(word, states | (written & ~off_heap) |
					 (written & off_heap) * UNDEFINED_RESERVED);
	return true;
}

enum { WORDS_AT_ONCE = 4 };

/* shadow_pass_access for an allocator's stores of these aligned words, which need not differ. */
static ALWAYS_INLINE bool shadow_pass_allocator_words(uint8_t *shadow,
						      const uint32_t addresses[WORDS_AT_ONCE])
{
	typedef uint32_t words __attribute__((vector_size(4 * WORDS_AT_ONCE)));
	typedef uint8_t bytes __attribute__((vector_size(sizeof(words))));
	typedef uint64_t halves __attribute__((vector_size(sizeof(words))));
	const bytes states =
		(bytes)(words){ load_le32(shadow + addresses[0]), load_le32(shadow + addresses[1]),
				load_le32(shadow + addresses[2]),
				load_le32(shadow + addresses[3]) };
	const bytes off_heap = (bytes)(states >= GUARD_FREED);
	const halves refused = (halves)(~(states | off_heap) & SHADOW_WRITABLE);
	const words after =
		(words)(states | (off_heap & UNDEFINED_RESERVED) | (~off_heap & SHADOW_READABLE));

	if (UNLIKELY(refused[0] | refused[1]))
		return false;
#pragma GCC unroll 4
	for (size_t i = 0; i < WORDS_AT_ONCE; i++)
		store_le32(shadow + addresses[i], after[i]);
	return true;
}

#endif
