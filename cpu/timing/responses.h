/* The frequent cases of timed_memory_respond, inlined for cpu/translator/memo/walk.c. */
#ifndef CPU_TIMING_RESPONSES_H
#define CPU_TIMING_RESPONSES_H

#include "cpu/timing/timed_memory.h"

static ALWAYS_INLINE uint32_t make_response(enum cache_outcome outcome, uint32_t detail)
{
	return outcome | detail << OUTCOME_BITS;
}

static ALWAYS_INLINE const struct region *region_at(struct timed_memory *memory, uint32_t paddr)
{
	const struct region *last = memory->last_region;
	uint32_t address = paddr & ~(uint32_t)PADDR_UNCACHED;

	if (UNLIKELY(!last || last->target || last->lies_behind ||
		     (uint64_t)address - last->base >= region_reach(last)))
		memory->last_region = bus_find(memory->bus, address);
	return memory->last_region;
}

static ALWAYS_INLINE uint32_t bus_delay(struct timed_memory *memory, uint32_t paddr, bool write)
{
	const struct region *region = region_at(memory, paddr);

	if (!region)
		return make_response(OUTCOME_MEMORY, 0);
	return make_response(region->kind == REGION_DEVICE ? OUTCOME_DEVICE : OUTCOME_MEMORY,
			     write ? region->write_delay : region->read_delay);
}

static ALWAYS_INLINE uint32_t miss_response(struct timed_memory *memory, uint32_t paddr)
{
	const struct region *region = region_at(memory, paddr);

	if (!region)
		return OUTCOME_MISS;
	return make_response(OUTCOME_MISS, region->read_delay) |
	       (region->lacks_bursts ? RESPONSE_NO_BURST : 0);
}

static ALWAYS_INLINE uint32_t respond_to_look_up(struct timed_memory *memory, struct cache *cache,
						 uint32_t *missed, uint32_t paddr)
{
	enum cache_result result = cache_access(cache, paddr);

	if (result != CACHE_MISS)
		return result == CACHE_HIT ? OUTCOME_HIT : OUTCOME_PROMOTED;
	*missed = paddr;
	if (cache == &memory->dcache) {
		if (UNLIKELY(memory->stale_data.count))
			stale_forget(&memory->stale_data, paddr);
		if (UNLIKELY(memory->snooped_lines) && timed_memory_regains(memory, paddr))
			return miss_response(memory, paddr) | RESPONSE_SNOOPED;
	} else if (memory->stale_code.bus &&
		   UNLIKELY(!stale_is_watched(&memory->stale_code, paddr) ||
			    (memory->snooped_lines && memory->stale_code.count))) {
		stale_forget(&memory->stale_code, paddr);
		stale_watch(&memory->stale_code, paddr);
	}
	return miss_response(memory, paddr);
}

static ALWAYS_INLINE uint32_t respond_to_fetch(struct timed_memory *memory, uint32_t paddr)
{
	return respond_to_look_up(memory, &memory->icache, &memory->icache_missed, paddr);
}

static ALWAYS_INLINE uint32_t respond_to_load(struct timed_memory *memory, uint32_t paddr)
{
	if (paddr & PADDR_UNCACHED)
		return bus_delay(memory, paddr, false);
	return respond_to_look_up(memory, &memory->dcache, &memory->dcache_missed, paddr);
}

/* A refill begins with the word that missed and wraps around the line. */
static ALWAYS_INLINE uint32_t position_in_refill(const struct cache *cache, uint32_t missed,
						 uint32_t paddr)
{
	uint32_t words = 1U << (cache->line_bits - 2);

	if ((paddr ^ missed) >> cache->line_bits)
		return OUTCOME_ABSENT;
	return make_response(OUTCOME_IN_REFILL, ((paddr >> 2) - (missed >> 2)) & (words - 1));
}

/*
 * At the end of a refill, mor1kx gives the refilled set the LRU order of the set that was looked up
 * last. With two ways this has no effect, as the new line alone decides the order.
 */
static ALWAYS_INLINE void disturb_refill(struct cache *cache, uint32_t missed, uint32_t paddr)
{
	if (cache->ways > 2)
		cache_borrow_order(cache, missed, paddr);
}

static ALWAYS_INLINE uint32_t respond_to_fetch_during_refill(struct timed_memory *memory,
							     uint32_t paddr)
{
	uint32_t response = position_in_refill(&memory->icache, memory->icache_missed, paddr);

	disturb_refill(&memory->icache, memory->icache_missed, paddr);
	return response == OUTCOME_ABSENT ? respond_to_fetch(memory, paddr) : response;
}

static ALWAYS_INLINE uint32_t respond_to_load_during_refill(struct timed_memory *memory,
							    uint32_t paddr)
{
	disturb_refill(&memory->dcache, memory->dcache_missed, paddr);
	if (paddr & PADDR_UNCACHED)
		return respond_to_load(memory, paddr);

	uint32_t response = position_in_refill(&memory->dcache, memory->dcache_missed, paddr);

	if (response != OUTCOME_ABSENT)
		return response;
	if (cache_is_recent(&memory->dcache, paddr))
		return RESPONSE_BESIDE_RECENT;
	if (!cache_holds(&memory->dcache, paddr))
		return respond_to_load(memory, paddr);
	memory->beside_refill = paddr;
	return OUTCOME_BESIDE_REFILL;
}

static ALWAYS_INLINE uint32_t respond_from_l2(struct timed_memory *memory, uint32_t paddr,
					      uint32_t bytes, bool is_write)
{
	const struct line_traffic traffic =
		hierarchy_access(&memory->hierarchy, paddr, bytes, is_write);

	return traffic.reads | traffic.writes << 16;
}

static ALWAYS_INLINE uint32_t respond_to_transfer(struct timed_memory *memory, int32_t time)
{
	const int64_t now =
		(int64_t)((memory->clock ? memory->clock->now : 0) + memory->ahead) + time;
	const struct transfer_time taken =
		hierarchy_transfer(&memory->hierarchy, now > 0 ? (uint64_t)now : 0);

	return taken.cycles | taken.row_misses << 16;
}

/* timed_memory.c: the other cases. */
uint32_t respond_to_rare_request(struct timed_memory *memory, enum cache_request request,
				 uint32_t paddr);

static ALWAYS_INLINE uint32_t respond_to_request(struct timed_memory *memory,
						 enum cache_request request, uint32_t paddr)
{
	switch (request) {
	case REQUEST_FETCH:
	case REQUEST_PREFETCH_INSTRUCTIONS:
		return respond_to_fetch(memory, paddr);
	case REQUEST_FETCH_DURING_REFILL:
		return respond_to_fetch_during_refill(memory, paddr);
	case REQUEST_FETCH_IF_PRESENT:
		return cache_holds(&memory->icache, paddr) ? respond_to_fetch(memory, paddr)
							   : OUTCOME_ABSENT;
	case REQUEST_FETCH_DELAY: /* also tells how a refill from there would come */
		return bus_delay(memory, paddr, false) |
		       (miss_response(memory, paddr) & RESPONSE_NO_BURST);
	case REQUEST_LOAD:
	case REQUEST_PREFETCH_DATA:
		return respond_to_load(memory, paddr);
	case REQUEST_LOAD_DURING_REFILL:
		return respond_to_load_during_refill(memory, paddr);
	case REQUEST_READ_DELAY:
	case REQUEST_WRITE_DELAY:
		return bus_delay(memory, paddr, request == REQUEST_WRITE_DELAY);
	case REQUEST_L2_READ:
	case REQUEST_L2_WRITE:
		return respond_from_l2(memory, paddr, 4, request == REQUEST_L2_WRITE);
	case REQUEST_L2_ICACHE_REFILL:
		return respond_from_l2(memory, paddr, 1U << memory->icache.line_bits, false);
	case REQUEST_L2_DCACHE_REFILL:
		return respond_from_l2(memory, paddr, 1U << memory->dcache.line_bits, false);
	case REQUEST_TRANSFER:
		return respond_to_transfer(memory, (int32_t)paddr);
	default:
		return respond_to_rare_request(memory, request, paddr);
	}
}

#endif
