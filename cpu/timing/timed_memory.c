#include "cpu/timing/timed_memory.h"

#include <string.h>

#include "cpu/timing/model.h"
#include "cpu/timing/responses.h"

static bool init_cache(struct cache *cache, const struct cache_config *config, bool ages,
		       struct error *err)
{
	struct cache_shape shape = { .sets = 1, .ways = 1, .line_bytes = 16 };

	if (config->enabled)
		shape = (struct cache_shape){
			.sets = config->sets,
			.ways = config->ways,
			.line_bytes = config->line_bytes,
			.ages = ages ? config->ages : 0,
		};
	return cache_init(cache, &shape, err);
}

bool timed_memory_init(struct timed_memory *memory, const struct timing_config *config,
		       const struct bus *bus, struct error *err)
{
	bool ages = timing_model(config)->caches.ages;

	*memory = (struct timed_memory){ .bus = bus };
	memset(memory->counters, COUNTER_WEAKLY_TAKEN, sizeof(memory->counters));
	if (init_cache(&memory->icache, &config->icache, ages, err) &&
	    init_cache(&memory->dcache, &config->dcache, ages, err) &&
	    hierarchy_init(&memory->hierarchy, config, err))
		return true;
	timed_memory_free(memory);
	return false;
}

void timed_memory_free(struct timed_memory *memory)
{
	cache_free(&memory->icache);
	cache_free(&memory->dcache);
	hierarchy_free(&memory->hierarchy);
}

void timed_memory_snoop(struct timed_memory *memory, uint32_t address)
{
	memory->snooped_lines[cache_slot(&memory->dcache, address)] =
		(address >> memory->dcache.line_bits) + 1;
	cache_invalidate_line(&memory->dcache, address);
}

/* The way that was invalidated last is refilled first, but another may have held this line. */
bool timed_memory_regains(struct timed_memory *memory, uint32_t address)
{
	const struct cache *cache = &memory->dcache;
	const uint32_t slot = cache_slot(cache, address);
	const uint32_t displaced = memory->snooped_lines[slot];
	uint32_t *set = memory->snooped_lines + slot - slot % cache->ways;
	bool found = false;

	for (uint32_t way = 0; displaced && !found && way < cache->ways; way++) {
		found = set[way] == (address >> cache->line_bits) + 1;
		if (found)
			set[way] = displaced;
	}
	memory->snooped_lines[slot] = 0;
	return found;
}

static uint32_t instruction_word(struct timed_memory *memory, uint32_t paddr)
{
	const struct region *region = region_at(memory, paddr);

	if (!region_is_plain(region))
		return UINT32_MAX; /* no instruction */
	return bus_peek(memory->bus, paddr & ~3U, WIDTH_32);
}

static uint32_t gshare_index(const struct timed_memory *memory, uint32_t paddr)
{
	return (memory->branch_history ^ paddr >> 2) % GSHARE_COUNTERS;
}

static uint32_t predict_gshare(const struct timed_memory *memory, uint32_t paddr)
{
	return memory->counters[gshare_index(memory, paddr)] >= COUNTER_WEAKLY_TAKEN;
}

static uint32_t train_gshare(struct timed_memory *memory, uint32_t paddr, bool taken)
{
	uint32_t index = gshare_index(memory, paddr);

	memory->branch_history = (memory->branch_history << 1 | taken) % GSHARE_COUNTERS;
	return counter_train(&memory->counters[index], taken);
}

static uint32_t respond_to_load_after_promotion(struct timed_memory *memory, uint32_t paddr)
{
	struct cache *cache = &memory->dcache;

	if (paddr & PADDR_UNCACHED)
		return respond_to_load(memory, paddr);
	if (cache_is_simple(cache) && cache_holds(cache, paddr))
		return cache_hit_after_promotion(cache, paddr) == CACHE_HIT ? OUTCOME_HIT
									    : OUTCOME_PROMOTED;
	cache_undo_promotion(cache, paddr);
	return respond_to_load(memory, paddr);
}

uint32_t respond_to_rare_request(struct timed_memory *memory, enum cache_request request,
				 uint32_t paddr)
{
	switch (request) {
	case REQUEST_FETCH_AFTER_PROMOTION:
		cache_undo_promotion(&memory->icache, paddr);
		return respond_to_fetch(memory, paddr);
	case REQUEST_FETCH_IF_IN_REFILL:
		return position_in_refill(&memory->icache, memory->icache_missed, paddr);
	case REQUEST_INSTRUCTION_WORD:
		return instruction_word(memory, paddr);
	case REQUEST_LOAD_AFTER_PROMOTION:
		return respond_to_load_after_promotion(memory, paddr);
	case REQUEST_USE_LINE_BESIDE:
		return respond_to_load(memory, memory->beside_refill);
	case REQUEST_WRITE_AFTER_PROMOTION:
		if (cache_holds(&memory->dcache, paddr))
			cache_undo_promotion(&memory->dcache, paddr);
		return bus_delay(memory, paddr, true);
	case REQUEST_WRITE_DURING_REFILL:
		disturb_refill(&memory->dcache, memory->dcache_missed, paddr);
		return bus_delay(memory, paddr, true);
	case REQUEST_WRITE_AND_USE:
		if (cache_holds(&memory->dcache, paddr))
			cache_access(&memory->dcache, paddr);
		return bus_delay(memory, paddr, true);
	case REQUEST_INVALIDATE_ICACHE_LINE:
		cache_invalidate_line(&memory->icache, paddr);
		break;
	case REQUEST_INVALIDATE_ICACHE_SET:
		cache_invalidate_set(&memory->icache, paddr);
		break;
	case REQUEST_INVALIDATE_DCACHE_LINE:
		cache_invalidate_line(&memory->dcache, paddr);
		break;
	case REQUEST_INVALIDATE_DCACHE_SET:
		cache_invalidate_set(&memory->dcache, paddr);
		break;
	case REQUEST_PREDICTION:
		return predict_gshare(memory, paddr);
	case REQUEST_BRANCH_TAKEN:
	case REQUEST_BRANCH_NOT_TAKEN:
		return train_gshare(memory, paddr, request == REQUEST_BRANCH_TAKEN);
	default:
		break;
	}
	return 0;
}

uint32_t timed_memory_respond(struct timed_memory *memory, enum cache_request request,
			      uint32_t paddr)
{
	return respond_to_request(memory, request, paddr);
}

uint32_t timed_memory_dry_run(struct timed_memory *memory, struct dry_run *dry_run,
			      enum cache_request request, uint32_t paddr)
{
	uint32_t position = position_in_refill(&memory->icache, dry_run->missed, paddr);
	bool present = cache_holds(&memory->icache, paddr) ||
		       (dry_run->filled && position != OUTCOME_ABSENT);

	switch (request) {
	case REQUEST_FETCH_DELAY:
	case REQUEST_INSTRUCTION_WORD:
		return timed_memory_respond(memory, request, paddr);
	case REQUEST_PREDICTION:
	case REQUEST_BRANCH_TAKEN:
	case REQUEST_BRANCH_NOT_TAKEN:
		return predict_gshare(memory, paddr);
	case REQUEST_L2_READ:
	case REQUEST_L2_ICACHE_REFILL:
		return hierarchy_would_miss(&memory->hierarchy, paddr);
	case REQUEST_TRANSFER:
		return hierarchy_usual_miss(&memory->hierarchy);
	case REQUEST_USE_LINE_BESIDE:
		return OUTCOME_HIT;
	case REQUEST_FETCH_IF_IN_REFILL:
		return position;
	case REQUEST_FETCH_IF_PRESENT:
		return present ? OUTCOME_HIT : OUTCOME_ABSENT;
	default:
		if (request == REQUEST_FETCH_DURING_REFILL && position != OUTCOME_ABSENT)
			return position;
		if (present)
			return OUTCOME_HIT;
		*dry_run = (struct dry_run){ .missed = paddr, .filled = true };
		return miss_response(memory, paddr);
	}
}
