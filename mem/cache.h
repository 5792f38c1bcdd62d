/* The tags and replacement order of a set-associative cache. It holds no data. */
#ifndef MEM_CACHE_H
#define MEM_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/bits.h"
#include "support/base/error.h"

enum { CACHE_MAX_SETS = 1024, CACHE_MAX_WAYS = 32, CACHE_NO_SET = CACHE_MAX_SETS };
enum { CACHE_SIMPLE_WAYS = 2, CACHE_UNDO_WAYS = 8 };

#define CACHE_NO_LINE UINT32_MAX

/* Sets and line size are powers of two. */
struct cache_shape {
	uint32_t sets, ways, line_bytes;
	/*
	 * With `ages` 0 the cache is exact LRU. Otherwise replacement is or1ksim's: a use gives a
	 * line the age `ages - 1` and counts the others down, and the first way with the lowest age
	 * is evicted.
	 */
	uint32_t ages;
};

struct promotion {
	uint32_t set, way;
	uint32_t age; /* of the way, before the promotion */
};

struct cache {
	uint32_t sets, ways, line_bits;
	/*
	 * For each set, its "recent" line (address >> line_bits): the one that is present and whose
	 * use would change nothing, or CACHE_NO_LINE. Translated code reads this.
	 */
	uint32_t recent[CACHE_MAX_SETS];
	uint32_t *lines; /* `ways` for each set */
	uint8_t *ages;	 /* of each line; under exact LRU, a rank, with 0 the next to go */
	uint32_t top_age;
	bool exact;
	struct promotion promoted;	   /* for cache_undo_promotion */
	bool has_own_order;		   /* no cache_borrow_order since the last miss */
	uint8_t own_order[CACHE_MAX_WAYS]; /* the ages of that miss's set, before borrowing */

	/* Where `lines` and `ages` point if they fit, which spares small caches an allocation. */
	uint32_t few_lines[CACHE_SIMPLE_WAYS * CACHE_MAX_SETS];
	uint8_t few_ages[CACHE_SIMPLE_WAYS * CACHE_MAX_SETS];
};

enum cache_result {
	CACHE_HIT,
	CACHE_PROMOTED, /* a hit that changed the order; only under exact LRU */
	CACHE_MISS,
};

/* What an access has changed, in a cache of at most CACHE_UNDO_WAYS ways. */
struct cache_undo {
	uint32_t place; /* an index in `lines` */
	uint32_t line;
	struct promotion promoted;
	/* A simple cache needs none of the rest, and no exact one needs `recent`. */
	uint8_t ages[CACHE_UNDO_WAYS];
	uint32_t recent;
	bool has_own_order;
};

/* Makes an empty cache, which must not move. cache_free is safe after a failure, or on zeros. */
bool cache_init(struct cache *cache, const struct cache_shape *shape, struct error *err);
void cache_free(struct cache *cache);

static inline bool cache_is_recent(const struct cache *cache, uint32_t address)
{
	uint32_t line = address >> cache->line_bits;

	return cache->recent[line & (cache->sets - 1)] == line;
}

/*
 * Whether one use makes a line recent. With more than two ages that takes several uses, until the
 * set's other lines have stopped ageing.
 */
static inline bool cache_use_makes_recent(const struct cache *cache)
{
	return cache->exact || cache->ways == 1 || cache->top_age <= 1;
}

/* A simple cache is LRU with one or two ways, so a line that is not recent has only one place. */
static ALWAYS_INLINE bool cache_is_simple(const struct cache *cache)
{
	return cache->exact && cache->ways <= CACHE_SIMPLE_WAYS;
}

/* The general cases of cache_holds and cache_access. `undo` may be NULL. */
bool cache_search(const struct cache *cache, uint32_t address);
enum cache_result cache_search_and_use(struct cache *cache, uint32_t address,
				       struct cache_undo *undo);

/* Whether the line is present. Asking does not count as a use. */
static ALWAYS_INLINE bool cache_holds(const struct cache *cache, uint32_t address)
{
	uint32_t line = address >> cache->line_bits;
	const uint32_t *lines = cache->lines + (size_t)(line & (cache->sets - 1)) * cache->ways;

	if (cache->ways > 2)
		return cache_search(cache, address);
	return (lines[0] == line) | (lines[cache->ways - 1] == line);
}

/* cache_access for a line of a simple cache that is not recent. It takes no branch. */
static ALWAYS_INLINE enum cache_result cache_use_oldest(struct cache *cache, uint32_t address,
							struct cache_undo *undo)
{
	uint32_t line = address >> cache->line_bits;
	uint32_t set = line & (cache->sets - 1);
	uint32_t top_age = cache->top_age;
	uint32_t first = set << top_age;
	uint32_t way = cache->few_ages[first];
	uint32_t misses = cache->few_lines[first + way] != line;

	if (undo) {
		undo->place = first + way;
		undo->line = cache->few_lines[first + way];
		undo->promoted.set = cache->promoted.set;
		undo->promoted.way = cache->promoted.way;
	}
	cache->few_lines[first + way] = cache->recent[set] = line;
	cache->promoted.set = set ^ ((set ^ CACHE_NO_SET) & -misses);
	cache->promoted.way = way;
	cache->few_ages[first + (way ^ top_age)] = 0;
	cache->few_ages[first + way] = (uint8_t)top_age;
	return (enum cache_result)(CACHE_PROMOTED + misses);
}

/* Uses the line, and fills it on a miss. */
static ALWAYS_INLINE enum cache_result cache_access(struct cache *cache, uint32_t address)
{
	if (cache_is_recent(cache, address))
		return CACHE_HIT;
	return cache_is_simple(cache) ? cache_use_oldest(cache, address, NULL)
				      : cache_search_and_use(cache, address, NULL);
}

/* Takes back the last access that has not been taken back. */
void cache_undo(struct cache *cache, const struct cache_undo *undo);

/* Takes back the last promotion if it was in this address's set, which nothing has used since. */
void cache_undo_promotion(struct cache *cache, uint32_t address);

/* As cache_undo_promotion and then cache_access, for a simple cache that holds the line. */
enum cache_result cache_hit_after_promotion(struct cache *cache, uint32_t address);

/*
 * Models a quirk of mor1kx with three or more ways: the set of the last miss, `filled`, copies its
 * LRU order from the set of `lender`. The new line stays the most recent.
 */
void cache_borrow_order(struct cache *cache, uint32_t filled, uint32_t lender);

/* The index in `lines` of a line that is present. */
uint32_t cache_slot(const struct cache *cache, uint32_t address);

void cache_invalidate_line(struct cache *cache, uint32_t address);
void cache_invalidate_set(struct cache *cache, uint32_t address);

#endif
