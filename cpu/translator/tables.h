/* What translated code keeps in struct cpu, to reach it from the same register. */
#ifndef CPU_TRANSLATOR_TABLES_H
#define CPU_TRANSLATOR_TABLES_H

#include <stdint.h>

#include "support/recording/trace.h"

enum { JUMP_CACHE_ENTRIES = 4096, JUMP_CACHE_EMPTY = 1 };

/*
 * The key is the address XOR four times the mode. The bits that this disturbs are known from
 * the entry's index, so one comparison checks both.
 */
struct jump_cache_entry {
	uint32_t key;
	const void *code;
};

struct translator_tables {
	/* The host's stack pointer with no guest call pending, and with as many as are allowed. */
	uintptr_t empty_stack, full_stack;
	uint32_t mode_key;	/* four times the mode */
	uint32_t fixed_sr_bits; /* a write to SR that changes one is handed over */
	uint32_t
		trace[1 + BLOCK_MAX_INSNS]; /* a timed block's addresses, if nothing records them */
	struct jump_cache_entry jump_cache[JUMP_CACHE_ENTRIES];
};

#endif
