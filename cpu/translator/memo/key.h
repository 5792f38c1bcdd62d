/*
 * The memo's key: one word that holds the pipeline's state at the start of the running block, and
 * all that the block's guards (guards.h) have found since.
 *
 * The low half is an offset in the memo's table, and numbers the state. The high half has flags and
 * the signature: an enum guard_result for each of some guards. A bit of the
 * signature also flips bits of the offset, so that one block's keys spread over the table.
 */
#ifndef CPU_TRANSLATOR_MEMO_KEY_H
#define CPU_TRANSLATOR_MEMO_KEY_H

#include <stdint.h>

enum cache_side { SIDE_FETCH, SIDE_DATA, SIDE_COUNT };

enum { MEMO_STATE_SLOTS = 1 << 18, MEMO_BUCKET_BYTES = 64 };
enum { KEY_OFFSET_MASK = (MEMO_STATE_SLOTS - 1) * MEMO_BUCKET_BYTES };

/* Bit numbers. A deferred request is one that no guard has answered, so a walk must make it. */
enum key_flag {
	KEY_REFILLING = 32,			   /* plus the side: a refill may be under way */
	KEY_DEFERRED = KEY_REFILLING + SIDE_COUNT, /* plus the side: all of that cache's requests */
	KEY_DEFERRED_DELAYS = KEY_DEFERRED + SIDE_COUNT, /* those for the delay of a data access */
	KEY_DEFERRED_L2,				 /* the stores' requests to the L2 */
	KEY_SIGNATURE,
};

/* The signature's slots serve a block's last lines, its target and its last loads. */
enum { LINE_SLOTS = 5, LOAD_SLOTS = 6 };
enum {
	TARGET_SLOT = LINE_SLOTS,
	FIRST_LOAD_SLOT = TARGET_SLOT + 1,
	NO_SLOT = FIRST_LOAD_SLOT + LOAD_SLOTS,
};

_Static_assert(KEY_SIGNATURE + 2 * NO_SLOT <= 64, "the signature does not fit");

/* Where a guard found its line. FOUND_REFILLED: recent, but its refill may still be under way. */
enum guard_result { FOUND_RECENT, FOUND_OLDER, FOUND_ABSENT, FOUND_REFILLED };

static inline uint64_t key_flag(uint32_t flag)
{
	return 1ULL << flag;
}

/* What to XOR into a key to set or clear this bit of the signature. */
static inline uint64_t signature_word(uint32_t bit)
{
	return key_flag(KEY_SIGNATURE + bit) | ((bit + 1) * 0x9e3779b1U >> 8 & KEY_OFFSET_MASK);
}

static inline uint64_t signature_of(uint32_t slot, enum guard_result found)
{
	return (found & 1 ? signature_word(2 * slot) : 0) ^
	       (found & 2 ? signature_word(2 * slot + 1) : 0);
}

/* A cache's guards are numbered from the block's last one, which has the index 0. */
static inline uint32_t slot_of_guard(enum cache_side side, uint32_t index)
{
	if (side == SIDE_FETCH)
		return index < LINE_SLOTS ? index : NO_SLOT;
	return index < LOAD_SLOTS ? FIRST_LOAD_SLOT + index : NO_SLOT;
}

static inline enum guard_result key_result(uint64_t key, uint32_t slot)
{
	return slot == NO_SLOT ? FOUND_RECENT
			       : (enum guard_result)(key >> (KEY_SIGNATURE + 2 * slot) & 3);
}

/* Clears the signature's slots from `first` up to `end`. */
static inline uint64_t key_without(uint64_t key, uint32_t first, uint32_t end)
{
	uint32_t bits = (uint32_t)(key >> KEY_SIGNATURE) & ((1U << 2 * end) - (1U << 2 * first));

	for (; bits; bits &= bits - 1)
		key ^= signature_word((uint32_t)__builtin_ctz(bits));
	return key;
}

#endif
