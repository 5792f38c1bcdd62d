#include "cpu/timing/questions.h"

#include <string.h>

static bool init_cache(struct cache *cache, const struct cache_config *config,
		       enum timing_model model, struct error *err)
{
	struct cache_shape shape = { .sets = 1, .ways = 1, .line_bytes = 16 };

	if (config->enabled)
		shape = (struct cache_shape){
			.sets = config->sets,
			.ways = config->ways,
			.line_bytes = config->line_bytes,
			.ages = model == MODEL_FLAT ? config->ages : 0,
		};
	return cache_init(cache, &shape, err);
}

bool timed_memory_init(struct timed_memory *memory, const struct timing_config *config,
		       const struct bus *bus, struct error *err)
{
	*memory = (struct timed_memory){ .bus = bus };
	memset(memory->counters, COUNTER_WEAKLY_TAKEN, sizeof(memory->counters));
	if (init_cache(&memory->icache, &config->icache, config->model, err) &&
	    init_cache(&memory->dcache, &config->dcache, config->model, err))
		return true;
	timed_memory_free(memory);
	return false;
}

void timed_memory_free(struct timed_memory *memory)
{
	cache_free(&memory->icache);
	cache_free(&memory->dcache);
}

static uint32_t make_answer(enum outcome outcome, uint32_t detail)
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

static uint32_t instruction_word(struct timed_memory *memory, uint32_t location)
{
	const struct region *region = region_at(memory, location);

	if (!region_is_plain(region))
		return UINT32_MAX; /* no instruction */
	return bus_peek(memory->bus, location & ~3U, WIDTH_32);
}

static uint32_t miss(struct timed_memory *memory, uint32_t location)
{
	return make_answer(OUTCOME_MISS, answer_detail(bus_delay(memory, location, false)));
}

static ALWAYS_INLINE uint32_t look_up(struct timed_memory *memory, struct cache *cache,
				      uint32_t *missed, uint32_t location)
{
	if (cache_is_recent(cache, location))
		return OUTCOME_HIT;

	enum cache_result result = cache_access(cache, location);

	if (result != CACHE_MISS)
		return result == CACHE_HIT ? OUTCOME_HIT : OUTCOME_PROMOTED;
	struct stale_lines *stale =
		cache == &memory->icache ? &memory->stale_code : &memory->stale_data;

	if (UNLIKELY(stale->count))
		stale_forget(stale, location);
	*missed = location;
	return miss(memory, location);
}

static uint32_t fetch(struct timed_memory *memory, uint32_t location)
{
	return look_up(memory, &memory->icache, &memory->icache_missed, location);
}

static uint32_t load(struct timed_memory *memory, uint32_t location)
{
	if (location & LOCATION_UNCACHED)
		return bus_delay(memory, location, false);
	return look_up(memory, &memory->dcache, &memory->dcache_missed, location);
}

/* A refill begins with the word that missed and wraps around the line. */
static uint32_t place_in_refill(const struct cache *cache, uint32_t missed, uint32_t location)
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
static void disturb_refill(struct cache *cache, uint32_t missed, uint32_t location)
{
	if (cache->ways > 2)
		cache_borrow_order(cache, missed, location);
}

static uint32_t fetch_during_refill(struct timed_memory *memory, uint32_t location)
{
	uint32_t answer = place_in_refill(&memory->icache, memory->icache_missed, location);

	disturb_refill(&memory->icache, memory->icache_missed, location);
	return answer == OUTCOME_ABSENT ? fetch(memory, location) : answer;
}

static uint32_t load_during_refill(struct timed_memory *memory, uint32_t location)
{
	disturb_refill(&memory->dcache, memory->dcache_missed, location);
	if (location & LOCATION_UNCACHED)
		return load(memory, location);

	uint32_t answer = place_in_refill(&memory->dcache, memory->dcache_missed, location);

	if (answer != OUTCOME_ABSENT)
		return answer;
	if (!cache_holds(&memory->dcache, location))
		return load(memory, location);
	memory->beside_refill = location;
	return OUTCOME_BESIDE_REFILL;
}

static uint32_t gshare_index(const struct timed_memory *memory, uint32_t location)
{
	return (memory->branch_history ^ location >> 2) % GSHARE_COUNTERS;
}

static uint32_t predict_gshare(const struct timed_memory *memory, uint32_t location)
{
	return memory->counters[gshare_index(memory, location)] >= COUNTER_WEAKLY_TAKEN;
}

static uint32_t train_gshare(struct timed_memory *memory, uint32_t location, bool taken)
{
	uint32_t index = gshare_index(memory, location);

	memory->branch_history = (memory->branch_history << 1 | taken) % GSHARE_COUNTERS;
	return counter_train(&memory->counters[index], taken);
}

uint32_t timed_memory_answer(struct timed_memory *memory, enum question question, uint32_t location)
{
	switch (question) {
	case QUESTION_FETCH:
	case QUESTION_PREFETCH_INSTRUCTIONS:
		return fetch(memory, location);
	case QUESTION_FETCH_AFTER_PROMOTION:
		cache_undo_promotion(&memory->icache, location);
		return fetch(memory, location);
	case QUESTION_FETCH_DURING_REFILL:
		return fetch_during_refill(memory, location);
	case QUESTION_FETCH_IF_PRESENT:
		if (!cache_holds(&memory->icache, location))
			return OUTCOME_ABSENT;
		return fetch(memory, location);
	case QUESTION_FETCH_IF_IN_REFILL:
		return place_in_refill(&memory->icache, memory->icache_missed, location);
	case QUESTION_FETCH_DELAY:
	case QUESTION_READ_DELAY:
		return bus_delay(memory, location, false);
	case QUESTION_INSTRUCTION_WORD:
		return instruction_word(memory, location);
	case QUESTION_LOAD:
	case QUESTION_PREFETCH_DATA:
		return load(memory, location);
	case QUESTION_LOAD_AFTER_PROMOTION:
		if (!(location & LOCATION_UNCACHED))
			cache_undo_promotion(&memory->dcache, location);
		return load(memory, location);
	case QUESTION_LOAD_DURING_REFILL:
		return load_during_refill(memory, location);
	case QUESTION_USE_LINE_BESIDE:
		return load(memory, memory->beside_refill);
	case QUESTION_WRITE_DELAY:
		return bus_delay(memory, location, true);
	case QUESTION_WRITE_AFTER_PROMOTION:
		if (cache_holds(&memory->dcache, location))
			cache_undo_promotion(&memory->dcache, location);
		return bus_delay(memory, location, true);
	case QUESTION_WRITE_DURING_REFILL:
		disturb_refill(&memory->dcache, memory->dcache_missed, location);
		return bus_delay(memory, location, true);
	case QUESTION_WRITE_AND_USE:
		if (cache_holds(&memory->dcache, location))
			cache_access(&memory->dcache, location);
		return bus_delay(memory, location, true);
	case QUESTION_INVALIDATE_ICACHE_LINE:
		cache_invalidate_line(&memory->icache, location);
		break;
	case QUESTION_INVALIDATE_ICACHE_SET:
		cache_invalidate_set(&memory->icache, location);
		break;
	case QUESTION_INVALIDATE_DCACHE_LINE:
		cache_invalidate_line(&memory->dcache, location);
		break;
	case QUESTION_INVALIDATE_DCACHE_SET:
		cache_invalidate_set(&memory->dcache, location);
		break;
	case QUESTION_PREDICTION:
		return predict_gshare(memory, location);
	case QUESTION_BRANCH_TAKEN:
	case QUESTION_BRANCH_NOT_TAKEN:
		return train_gshare(memory, location, question == QUESTION_BRANCH_TAKEN);
	case QUESTION_COUNT:
		break;
	}
	return 0;
}

uint32_t timed_memory_foresee(struct timed_memory *memory, struct foresight *foresight,
			      enum question question, uint32_t location)
{
	uint32_t place = place_in_refill(&memory->icache, foresight->missed, location);
	bool present = cache_holds(&memory->icache, location) ||
		       (foresight->filled && place != OUTCOME_ABSENT);

	switch (question) {
	case QUESTION_FETCH_DELAY:
	case QUESTION_INSTRUCTION_WORD:
		return timed_memory_answer(memory, question, location);
	case QUESTION_PREDICTION:
	case QUESTION_BRANCH_TAKEN:
	case QUESTION_BRANCH_NOT_TAKEN:
		return predict_gshare(memory, location);
	case QUESTION_USE_LINE_BESIDE:
		return OUTCOME_HIT;
	case QUESTION_FETCH_IF_IN_REFILL:
		return place;
	case QUESTION_FETCH_IF_PRESENT:
		return present ? OUTCOME_HIT : OUTCOME_ABSENT;
	default:
		if (question == QUESTION_FETCH_DURING_REFILL && place != OUTCOME_ABSENT)
			return place;
		if (present)
			return OUTCOME_HIT;
		*foresight = (struct foresight){ .missed = location, .filled = true };
		return miss(memory, location);
	}
}

enum quiet question_quietness(enum question question)
{
	switch (question) {
	case QUESTION_FETCH_DELAY:
		return QUIET_ALWAYS;
	case QUESTION_FETCH:
	case QUESTION_FETCH_IF_PRESENT:
		return QUIET_FETCH;
	case QUESTION_LOAD:
	case QUESTION_READ_DELAY:
	case QUESTION_WRITE_DELAY:
		return QUIET_DATA;
	default:
		return QUIET_NEVER;
	}
}
