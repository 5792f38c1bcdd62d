/* The answers that a program which misses its caches needs in every block, to be inlined. */
#ifndef CPU_TIMING_ANSWERS_H
#define CPU_TIMING_ANSWERS_H

#include "cpu/timing/questions.h"

static ALWAYS_INLINE uint32_t make_answer(enum outcome outcome, uint32_t detail)
{
	return outcome | detail << OUTCOME_BITS;
}

static ALWAYS_INLINE const struct region *region_at(struct timed_memory *memory, uint32_t location)
{
	const struct region *last = memory->last_region;
	uint32_t address = location & ~(uint32_t)LOCATION_UNCACHED;

	if (UNLIKELY(!last || last->target || (uint64_t)address - last->base >= region_reach(last)))
		memory->last_region = bus_find(memory->bus, address);
	return memory->last_region;
}

static ALWAYS_INLINE uint32_t bus_delay(struct timed_memory *memory, uint32_t location, bool write)
{
	const struct region *region = region_at(memory, location);

	if (!region)
		return make_answer(OUTCOME_MEMORY, 0);
	return make_answer(region->kind == REGION_DEVICE ? OUTCOME_DEVICE : OUTCOME_MEMORY,
			   write ? region->write_delay : region->read_delay);
}

static ALWAYS_INLINE uint32_t answer_miss(struct timed_memory *memory, uint32_t location)
{
	return make_answer(OUTCOME_MISS, answer_detail(bus_delay(memory, location, false)));
}

static ALWAYS_INLINE uint32_t answer_look_up(struct timed_memory *memory, struct cache *cache,
					     uint32_t *missed, uint32_t location)
{
	enum cache_result result = cache_access(cache, location);

	if (result != CACHE_MISS)
		return result == CACHE_HIT ? OUTCOME_HIT : OUTCOME_PROMOTED;
	if (cache == &memory->dcache) {
		if (UNLIKELY(memory->stale_data.count))
			stale_forget(&memory->stale_data, location);
	} else if (memory->stale_code.bus &&
		   UNLIKELY(!stale_is_watched(&memory->stale_code, location))) {
		stale_forget(&memory->stale_code, location);
		stale_watch(&memory->stale_code, location);
	}
	*missed = location;
	return answer_miss(memory, location);
}

static ALWAYS_INLINE uint32_t answer_fetch(struct timed_memory *memory, uint32_t location)
{
	return answer_look_up(memory, &memory->icache, &memory->icache_missed, location);
}

static ALWAYS_INLINE uint32_t answer_load(struct timed_memory *memory, uint32_t location)
{
	if (location & LOCATION_UNCACHED)
		return bus_delay(memory, location, false);
	return answer_look_up(memory, &memory->dcache, &memory->dcache_missed, location);
}

/* A refill begins with the word that missed and wraps around the line. */
static ALWAYS_INLINE uint32_t place_in_refill(const struct cache *cache, uint32_t missed,
					      uint32_t location)
{
	uint32_t words = 1U << (cache->line_bits - 2);

	if ((location ^ missed) >> cache->line_bits)
		return OUTCOME_ABSENT;
	return make_answer(OUTCOME_IN_REFILL, ((location >> 2) - (missed >> 2)) & (words - 1));
}

/*
 * At the end of a refill, mor1kx writes back the order of whichever set it was last asked about.
 * With two ways, the new line alone decides the order.
 */
static ALWAYS_INLINE void disturb_refill(struct cache *cache, uint32_t missed, uint32_t location)
{
	if (cache->ways > 2)
		cache_borrow_order(cache, missed, location);
}

static ALWAYS_INLINE uint32_t answer_fetch_during_refill(struct timed_memory *memory,
							 uint32_t location)
{
	uint32_t answer = place_in_refill(&memory->icache, memory->icache_missed, location);

	disturb_refill(&memory->icache, memory->icache_missed, location);
	return answer == OUTCOME_ABSENT ? answer_fetch(memory, location) : answer;
}

static ALWAYS_INLINE uint32_t answer_load_during_refill(struct timed_memory *memory,
							uint32_t location)
{
	disturb_refill(&memory->dcache, memory->dcache_missed, location);
	if (location & LOCATION_UNCACHED)
		return answer_load(memory, location);

	uint32_t answer = place_in_refill(&memory->dcache, memory->dcache_missed, location);

	if (answer != OUTCOME_ABSENT)
		return answer;
	if (!cache_holds(&memory->dcache, location))
		return answer_load(memory, location);
	memory->beside_refill = location;
	return OUTCOME_BESIDE_REFILL;
}

#endif
