/* The tags and replacement order of a set-associative cache. It holds no data. */
#ifndef MEM_CACHE_H
#define MEM_CACHE_H

#include <stdbool.h>
#include <stdint.h>

enum { CACHE_MAX_SETS = 1024, CACHE_MAX_WAYS = 32 };

#define CACHE_NO_LINE UINT32_MAX

struct cache {
	uint32_t sets, ways, line_bits;
	/*
	 * For each set, the line (address >> line_bits) that is present and whose use would change
	 * nothing, or CACHE_NO_LINE. Translated code reads this.
	 */
	uint32_t recent[CACHE_MAX_SETS];
};

#endif
