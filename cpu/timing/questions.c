#include "cpu/timing/questions.h"

#include <string.h>

#include "cpu/timing/answers.h"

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

static uint32_t instruction_word(struct timed_memory *memory, uint32_t location)
{
	const struct region *region = region_at(memory, location);

	if (!region_is_plain(region))
		return UINT32_MAX; /* no instruction */
	return bus_peek(memory->bus, location & ~3U, WIDTH_32);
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
		return answer_fetch(memory, location);
	case QUESTION_FETCH_AFTER_PROMOTION:
		cache_undo_promotion(&memory->icache, location);
		return answer_fetch(memory, location);
	case QUESTION_FETCH_DURING_REFILL:
		return answer_fetch_during_refill(memory, location);
	case QUESTION_FETCH_IF_PRESENT:
		if (!cache_holds(&memory->icache, location))
			return OUTCOME_ABSENT;
		return answer_fetch(memory, location);
	case QUESTION_FETCH_IF_IN_REFILL:
		return place_in_refill(&memory->icache, memory->icache_missed, location);
	case QUESTION_FETCH_DELAY:
	case QUESTION_READ_DELAY:
		return bus_delay(memory, location, false);
	case QUESTION_INSTRUCTION_WORD:
		return instruction_word(memory, location);
	case QUESTION_LOAD:
	case QUESTION_PREFETCH_DATA:
		return answer_load(memory, location);
	case QUESTION_LOAD_AFTER_PROMOTION:
		if (!(location & LOCATION_UNCACHED))
			cache_undo_promotion(&memory->dcache, location);
		return answer_load(memory, location);
	case QUESTION_LOAD_DURING_REFILL:
		return answer_load_during_refill(memory, location);
	case QUESTION_USE_LINE_BESIDE:
		return answer_load(memory, memory->beside_refill);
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
		return answer_miss(memory, location);
	}
}
