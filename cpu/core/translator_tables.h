/* The translator's tables. They lie in struct cpu so that one host register reaches both. */
#ifndef CPU_CORE_TRANSLATOR_TABLES_H
#define CPU_CORE_TRANSLATOR_TABLES_H

#include <stdint.h>

#include "support/trace/trace.h"

enum { JUMP_CACHE_ENTRIES = 1 << 15 };

/*
 * The jump cache gives the code for the target of a jump by register. An entry's key is the address
 * XOR this, so it is never the 0 of an empty one. The bits that the mode disturbs are known from
 * the entry's index, so one comparison checks both address and mode.
 */
static inline uint32_t mode_key(uint32_t mode)
{
	return 4 * mode + 1;
}

struct jump_cache_entry {
	uint32_t key;
	const void *code;
};

/* A request to move an access's range of unwatched addresses: see x86_64/windows.c. */
struct window_move {
	uint32_t position; /* of the range test's end; 0 for no request */
	int32_t offset;	   /* that the access adds to its register */
	uint32_t access;   /* enum access_bits */
	uint32_t address;
};

struct translator_tables {
	/* The host's stack pointer with no guest call pending, and with as many as are allowed. */
	uintptr_t empty_stack, full_stack;
	uint32_t mode_key;
	uint32_t fixed_sr_bits; /* a write to SR that changes one bails out */
	uint32_t window_misses;
	struct window_move window_move; /* what the code asks for as it leaves */
	/* A timed block's addresses, if nothing records them. */
	uint32_t trace[1 + BLOCK_MAX_INSNS];
	struct jump_cache_entry jump_cache[JUMP_CACHE_ENTRIES];
};

#endif
