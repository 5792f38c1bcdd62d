/* The translator's tables. They lie in struct cpu, which translated code has a register for. */
#ifndef CPU_CORE_TRANSLATOR_TABLES_H
#define CPU_CORE_TRANSLATOR_TABLES_H

#include <stdbool.h>
#include <stdint.h>

enum { JUMP_CACHE_ENTRIES = 1 << 15, MEMO_TABLE_ROOM = 33 << 20 };

/*
 * The jump cache gives the code for the target of a jump by register. An entry's key is the address
 * XOR mode_key, so it is never the 0 of an empty entry. The entry's index already fixes the address
 * bits that the mode changes, so one comparison checks both address and mode.
 */
static inline uint32_t mode_key(uint32_t mode)
{
	return 4 * mode + 1;
}

struct jump_cache_entry {
	uint32_t key;
	const void *code;
};

/* A request to move an access's unwatched range: see cpu/translator/x86_64/windows.c. */
struct window_move {
	uint32_t position; /* of the range test's end; 0 for no request */
	int32_t offset;	   /* that the access adds to its register */
	uint32_t access;   /* enum access_bits */
	uint32_t address;
};

/*
 * TTCR as a function of the cycles that are left of the budget: `count - (left & slope_mask)`,
 * while at least `least_left` are. See cpu/translator/timer.c.
 */
struct timer_line {
	uint32_t count, slope_mask;
	int32_t least_left;
	bool is_unknown; /* the last call_for_timer could not tell the time */
};

struct translator_tables {
	/* The host's stack pointer with no guest call pending, and with as many as are allowed. */
	uintptr_t empty_stack, full_stack;
	uint32_t mode_key;
	uint32_t fixed_sr_bits; /* translated code leaves changes of these to cpu_step */
	struct timer_line timer;
	uint32_t window_misses;
	struct window_move window_move; /* set by translated code before it returns to C */
	struct jump_cache_entry jump_cache[JUMP_CACHE_ENTRIES];
	uint8_t memo_table[MEMO_TABLE_ROOM]; /* see cpu/translator/memo/memo.h */
};

#endif
