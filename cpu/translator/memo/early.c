/* The early look-ups of guards.h. */
#include "cpu/core/internal.h"
#include "cpu/translator/memo/guards.h"

static struct key_change change_for(enum cache_side side, uint32_t index, enum guard_result found)
{
	uint32_t slot = slot_of_guard(side, index);
	uint64_t refilling = found == FOUND_ABSENT ? key_flag(KEY_REFILLING + side) : 0;

	if (slot == NO_SLOT)
		return (struct key_change){ .set = key_flag(KEY_DEFERRED + side) };
	return (struct key_change){ signature_of(slot, found), refilling };
}

void guards_init(struct guards *guards, struct cpu *cpu)
{
	guards->cpu = cpu;
	guards->main = bus_plain_main(cpu->bus, FIRST_UNCACHED);
	guards->hidden = &guards->nothing_hidden;
	guards->hides = timing_model(&cpu->config.timing)->open_questions != NULL;
	for (enum guard_result found = FOUND_OLDER; found <= FOUND_ABSENT; found++)
		for (uint32_t side = 0; side < SIDE_COUNT; side++)
			for (uint32_t i = 0; i < BLOCK_MAX_INSNS; i++)
				guards->logs[side][i].changes[found - FOUND_OLDER] =
					change_for(side, i, found);
}

void guards_forget_blocks(struct guards *guards)
{
	for (uint32_t side = 0; side < SIDE_COUNT; side++)
		for (uint32_t i = 0; i < BLOCK_MAX_INSNS; i++)
			guards->logs[side][i].budget = 0;
}

static uint64_t deferring(uint64_t key, enum cache_side side)
{
	return key | key_flag(KEY_DEFERRED + side);
}

static struct cache *cache_of(struct timed_memory *memory, enum cache_side side)
{
	return side == SIDE_DATA ? &memory->dcache : &memory->icache;
}

static uint32_t *missed_of(struct timed_memory *memory, enum cache_side side)
{
	return side == SIDE_DATA ? &memory->dcache_missed : &memory->icache_missed;
}

static bool is_logged(const struct logged_look_up *entry, uint64_t budget)
{
	return !((entry->budget ^ budget) >> 32);
}

static bool can_undo(const struct cache *cache)
{
	return cache->ways <= CACHE_UNDO_WAYS && cache_use_makes_recent(cache);
}

/* Uses a line that is not the most recent of its set. */
static ALWAYS_INLINE uint64_t look_up(struct guards *guards, enum cache_side side, uint64_t key,
				      uint32_t paddr, struct guard guard, uint64_t budget)
{
	struct timed_memory *memory = &guards->cpu->timed_memory;
	struct cache *cache = cache_of(memory, side);
	struct logged_look_up *entry = &guards->logs[side][guard.index];
	enum cache_result result = cache_is_simple(cache)
					   ? cache_use_oldest(cache, paddr, &entry->undo)
					   : cache_search_and_use(cache, paddr, &entry->undo);
	const struct key_change *change = &entry->changes[result == CACHE_MISS];

	entry->budget = budget;
	entry->missed = *missed_of(memory, side);
	if (result == CACHE_MISS)
		*missed_of(memory, side) = paddr & ~3U;
	else if (result == CACHE_HIT ||
		 (guard.is_silent && !(key & key_flag(KEY_REFILLING + side))))
		return key;
	return (key ^ change->flip) | change->set;
}

/* A refill of a line that is not watched has more to do: see mem/stale.h. */
static uint64_t look_up_line(struct guards *guards, uint64_t key, uint32_t paddr,
			     struct guard guard, uint64_t budget)
{
	const struct timed_memory *memory = &guards->cpu->timed_memory;

	if (!can_undo(&memory->icache) || !stale_is_watched(&memory->stale_code, paddr))
		return deferring(key, SIDE_FETCH);
	return look_up(guards, SIDE_FETCH, key, paddr, guard, budget);
}

/*
 * Whether this load may undo a silent promotion by one just before it. With two ways, that matters
 * only if it misses.
 */
static bool is_entangled(const struct guards *guards, uint32_t paddr, struct guard guard,
			 uint64_t budget)
{
	const struct cache *cache = &guards->cpu->timed_memory.dcache;

	if (cache->promoted.set != (paddr >> cache->line_bits & (cache->sets - 1)) ||
	    (cache_is_simple(cache) && cache_holds(cache, paddr)))
		return false;
	for (uint32_t i = 1; i <= guard.loads_before; i++)
		if (is_logged(&guards->logs[SIDE_DATA][guard.index + i], budget))
			return true;
	return false;
}

static uint64_t look_up_revealed(struct guards *guards, uint64_t key, uint32_t paddr,
				 struct guard guard, uint64_t budget)
{
	const struct timed_memory *memory = &guards->cpu->timed_memory;
	bool in_refill = guards->hides && key & key_flag(KEY_REFILLING + SIDE_DATA) &&
			 !((paddr ^ memory->dcache_missed) >> memory->dcache.line_bits);
	uint32_t slot = slot_of_guard(SIDE_DATA, guard.index);

	if (cache_is_recent(&memory->dcache, paddr) && !in_refill)
		return key;
	if (cache_is_recent(&memory->dcache, paddr) && slot != NO_SLOT)
		return key ^ signature_of(slot, FOUND_REFILLED);
	if (in_refill || !can_undo(&memory->dcache) || !range_contains(guards->main, paddr) ||
	    memory->stale_data.count || timed_memory_was_snooped(memory, paddr) ||
	    is_entangled(guards, paddr, guard, budget))
		return deferring(key, SIDE_DATA);
	return look_up(guards, SIDE_DATA, key, paddr, guard, budget);
}

static uint64_t look_up_load(struct guards *guards, uint64_t key, uint32_t paddr,
			     struct guard guard, uint64_t budget)
{
	guards_reveal(guards);
	key = look_up_revealed(guards, key, paddr, guard, budget);
	guards_hide(guards, &guards->cpu->timed_memory, key);
	return key;
}

/* The model may or may not use the target, so the cache stays as it is. */
static uint64_t look_up_target(struct guards *guards, uint64_t key, uint32_t paddr,
			       struct guard guard, uint64_t budget)
{
	bool is_absent = !cache_holds(&guards->cpu->timed_memory.icache, paddr);

	(void)guard;
	(void)budget;
	return key ^ signature_of(TARGET_SLOT, is_absent ? FOUND_ABSENT : FOUND_OLDER);
}

guard_handler *const guard_handlers[GUARD_KIND_COUNT] = {
	[GUARD_LINE] = look_up_line,
	[GUARD_LOAD] = look_up_load,
	[GUARD_TARGET] = look_up_target,
};

void guards_undo(struct guards *guards, enum cache_side side, uint64_t budget, uint32_t count)
{
	struct timed_memory *memory = &guards->cpu->timed_memory;

	for (struct logged_look_up *entry = guards->logs[side]; count--; entry++)
		if (is_logged(entry, budget)) {
			cache_undo(cache_of(memory, side), &entry->undo);
			*missed_of(memory, side) = entry->missed;
			entry->budget = 0;
		}
}
