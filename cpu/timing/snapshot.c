#include "cpu/timing/snapshot.h"

/* Far beyond what the longest delays can add up to, and far from overflowing. */
enum { MOST_WAIT = 1 << 24, MOST_LATENCY = 4 * MAX_DELAY, MOST_DISPLACEMENT = 1 << 27 };

static const struct field pipeline_fields[] = {
	FIELD(struct pipeline, fetch.start),
	FIELD(struct pipeline, fetch.refill_end),
	FIELD(struct pipeline, fetch.switch_at),
	FIELD(struct pipeline, fetch.bypass_at),
	FIELD(struct pipeline, fetch.busy_at),
	FLAG_FIELD(struct pipeline, fetch.enabled),
	FLAG_FIELD(struct pipeline, fetch.asleep),
	FLAG_FIELD(struct pipeline, fetch.promoted),
	BOUNDED_FIELD(struct pipeline, fetch.restart, RESTART_RETURN),
	FIELD(struct pipeline, decode.left),
	FIELD(struct pipeline, decode.displacement),
	BOUNDED_FIELD(struct pipeline, decode.producer, PRODUCER_ATOMIC_STORE),
	FIELD(struct pipeline, decode.written),
	FIELD(struct pipeline, decode.written_late),
	BOUNDED_FIELD(struct pipeline, decode.slot, SLOT_THEN_REGISTER),
	FLAG_FIELD(struct pipeline, decode.mispredicted),
	BOUNDED_FIELD(struct pipeline, decode.counter, COUNTER_STRONGLY_TAKEN),
	FIELD(struct pipeline, decode.owed_refills),
	FIELD(struct pipeline, held_until),
	BOUNDED_FIELD(struct pipeline, pending.kind, OPERATION_ICACHE_INVALIDATE),
	{ "pending.answer", FIELD_NUMBERS, offsetof(struct pipeline, pending.response), 4, 1,
	  (MAX_DELAY + 1) << OUTCOME_BITS },
	BOUNDED_FIELD(struct pipeline, pending.walk, MOST_LATENCY),
	FIELD(struct pipeline, data.refill_end),
	BOUNDED_FIELD(struct pipeline, data.sleep, DCACHE_ASLEEP_AFTER_STORE),
	FLAG_FIELD(struct pipeline, data.promoted),
	BOUNDED_FIELD(struct pipeline, data.spr_access, OPERATION_ICACHE_INVALIDATE),
	FIELD(struct pipeline, data.stores.drained),
	{ 0 },
};

static bool is_near(int32_t time)
{
	return time >= -2 * STORE_MAX_BACKLOG && time <= MOST_WAIT;
}

static bool is_time(int32_t time)
{
	return time >= LONG_AGO && time <= MOST_WAIT;
}

static bool has_sound_times(const struct pipeline *pipeline)
{
	const struct fetch_port *fetch = &pipeline->fetch;

	return is_near(fetch->start) && is_time(fetch->refill_end) && is_time(fetch->switch_at) &&
	       is_time(fetch->bypass_at) && is_time(fetch->busy_at) &&
	       is_near(pipeline->decode.left) && is_time(pipeline->data.refill_end) &&
	       (pipeline->held_until == LONG_AGO || is_near(pipeline->held_until)) &&
	       pipeline->decode.displacement >= -MOST_DISPLACEMENT &&
	       pipeline->decode.displacement < MOST_DISPLACEMENT;
}

/* Runs with a count are followed by one without, and then by zeros. */
static bool is_sound_queue(const struct store_queue *queue)
{
	bool goes_on = !store_queue_is_empty(queue);

	if (!goes_on && queue->drained)
		return false;
	for (const struct store_run *run = queue->runs; run < queue->runs + STORE_RUNS; run++) {
		if (goes_on != (run->latency != 0) || (!goes_on && run->count))
			return false;
		goes_on = run->count != 0;
	}
	return !goes_on && queue->drained >= -STORE_MAX_BACKLOG &&
	       queue->drained <= STORE_MAX_BACKLOG + MOST_WAIT;
}

void pipeline_snapshot(struct pipeline *pipeline, const struct timing_config *config,
		       struct snapshot *snapshot)
{
	struct store_queue *stores = &pipeline->data.stores;

	snapshot_part(snapshot, "pipeline");
	snapshot_fields(snapshot, pipeline_fields, pipeline);
	snapshot_numbers(snapshot, "data.stores.runs", stores->runs, sizeof(int32_t),
			 2 * (size_t)STORE_RUNS, MOST_LATENCY);
	snapshot_require(snapshot, has_sound_times(pipeline), "fetch");
	snapshot_require(snapshot,
			 is_sound_queue(stores) &&
				 (config->model == MODEL_MOR1KX || stores->drained >= 0),
			 "data.stores");
}

static bool ranks_each_way(const uint8_t *ages, uint32_t ways)
{
	uint64_t seen = 0;

	for (uint32_t way = 0; way < ways; way++)
		seen |= 1ULL << ages[way];
	return seen == (1ULL << ways) - 1;
}

static bool is_sound_order(const struct cache *cache)
{
	for (uint32_t set = 0; cache->exact && set < cache->sets; set++)
		if (!ranks_each_way(cache->ages + (size_t)set * cache->ways, cache->ways))
			return false;
	return cache->promoted.set >= cache->sets ||
	       (cache->promoted.way < cache->ways && cache->promoted.age <= cache->top_age);
}

static void visit_cache(struct cache *cache, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		FIELD(struct cache, promoted.set),
		FIELD(struct cache, promoted.way),
		FIELD(struct cache, promoted.age),
		FLAG_FIELD(struct cache, has_own_order),
		{ 0 },
	};
	size_t lines = (size_t)cache->sets * cache->ways;

	snapshot_numbers(snapshot, "recent", cache->recent, 4, cache->sets, UINT32_MAX);
	snapshot_numbers(snapshot, "lines", cache->lines, 4, lines, UINT32_MAX);
	snapshot_numbers(snapshot, "ages", cache->ages, 1, lines, cache->top_age);
	snapshot_numbers(snapshot, "own_order", cache->own_order, 1, cache->ways, cache->top_age);
	snapshot_fields(snapshot, fields, cache);
	snapshot_require(snapshot, !snapshot_loaded(snapshot) || is_sound_order(cache), "ages");
}

static void visit_stale_line(struct stale_line *line, const struct cache *cache, const char *name,
			     uint32_t index, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		FIELD(struct stale_line, address),
		FIELD(struct stale_line, master),
		FIELD(struct stale_line, cycle),
		{ 0 },
	};

	snapshot_part(snapshot, "%s.stale[%u]", name, index);
	snapshot_fields(snapshot, fields, line);
	snapshot_numbers(snapshot, "bytes", line->bytes, 1, 1U << cache->line_bits, UINT8_MAX);
}

static bool is_still_stale(const struct stale_lines *stale, uint32_t place)
{
	return stale->lines[place].used && cache_holds(stale->cache, stale->lines[place].address);
}

static void save_stale_lines(struct stale_lines *stale, const char *name, struct snapshot *snapshot)
{
	uint32_t places = stale->count ? stale->cache->sets * stale->cache->ways : 0;
	uint32_t count = 0;

	for (uint32_t place = 0; place < places; place++)
		count += is_still_stale(stale, place);
	SNAPSHOT_NUMBER(snapshot, "stale_lines", count, places);
	for (uint32_t place = 0, index = 0; place < places; place++)
		if (is_still_stale(stale, place))
			visit_stale_line(&stale->lines[place], stale->cache, name, index++,
					 snapshot);
}

static void load_stale_lines(struct stale_lines *stale, const char *name, struct snapshot *snapshot)
{
	const struct cache *cache = stale->cache;
	uint32_t count = 0;

	stale_clear(stale);
	SNAPSHOT_NUMBER(snapshot, "stale_lines", count, (uint64_t)cache->sets * cache->ways);
	for (uint32_t index = 0; index < count && !snapshot->failed; index++) {
		struct stale_line line = { 0 };

		visit_stale_line(&line, cache, name, index, snapshot);
		snapshot_require(snapshot,
				 line.address % (1U << cache->line_bits) == 0 &&
					 cache_holds(cache, line.address) &&
					 !stale_find(stale, line.address) &&
					 stale_add(stale, &line),
				 "address");
	}
}

static void visit_side(struct cache *cache, struct stale_lines *stale, const char *name,
		       struct snapshot *snapshot)
{
	snapshot_part(snapshot, "%s", name);
	visit_cache(cache, snapshot);
	if (snapshot->loading)
		load_stale_lines(stale, name, snapshot);
	else
		save_stale_lines(stale, name, snapshot);
}

void timed_memory_snapshot(struct timed_memory *memory, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		FIELD(struct timed_memory, icache_missed),
		FIELD(struct timed_memory, dcache_missed),
		FIELD(struct timed_memory, beside_refill),
		BOUNDED_FIELD(struct timed_memory, branch_history, GSHARE_COUNTERS - 1),
		ARRAY_FIELD(struct timed_memory, counters),
		{ 0 },
	};

	snapshot_part(snapshot, "timing");
	snapshot_fields(snapshot, fields, memory);
	visit_side(&memory->icache, &memory->stale_code, "ic", snapshot);
	visit_side(&memory->dcache, &memory->stale_data, "dc", snapshot);
}
