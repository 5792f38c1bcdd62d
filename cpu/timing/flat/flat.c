/*
 * or1ksim's model: an instruction costs the delays that it meets, and at least one cycle. The only
 * state is the store buffer.
 */
#include "cpu/timing/pipeline.h"
#include "cpu/timing/store_queue.h"
#include "cpu/timing/times.h"

struct flat_step {
	const struct timing_config *config;
	const struct timed_insn *insn;
	struct probe *probe;
	struct cost *cost;
	struct store_queue *stores;
	int32_t now;
};

static void spend(struct flat_step *step, enum cause cause, int32_t cycles)
{
	step->cost->cycles[cause] += (uint32_t)cycles;
	step->now += cycles;
}

static uint32_t translation(const struct translation_delays *delays, bool missed, uint32_t walk)
{
	return missed || walk ? delays->miss + walk : delays->hit;
}

static uint32_t refill(const struct cache_config *cache, uint32_t delay)
{
	return (uint32_t)line_words(cache) * delay;
}

static uint32_t read_cycles(const struct cache_config *cache, uint32_t response)
{
	if (response_outcome(response) == OUTCOME_HIT)
		return cache->load_hit_delay;
	if (response_outcome(response) != OUTCOME_MISS)
		return response_detail(response);
	return refill(cache, response_detail(response)) + cache->load_miss_delay;
}

static void fetch(struct flat_step *step)
{
	const struct timed_insn *insn = step->insn;
	bool cached = insn->flags & BLOCK_ICACHE && !(insn->paddr & PADDR_UNCACHED);
	uint32_t response = OUTCOME_MEMORY;
	uint32_t cycles = 0;

	if (insn->flags & BLOCK_IMMU)
		cycles = translation(&step->config->immu, insn->exception == VECTOR_ITLB_MISS,
				     insn->itlb_walk);
	if (!(insn->flags & BLOCK_FETCH_FAULT))
		response = step->probe->request_at(
			step->probe, cached ? REQUEST_FETCH : REQUEST_FETCH_DELAY, insn->paddr);
	step->cost->event_counts[EVENT_COUNTER_IMISS] += response_outcome(response) == OUTCOME_MISS;
	cycles += read_cycles(&step->config->icache, response);
	spend(step, response_outcome(response) == OUTCOME_DEVICE ? CAUSE_DEVICE : CAUSE_IMISS,
	      later((int32_t)cycles - 1, 0));
}

static uint32_t data_translation(const struct flat_step *step)
{
	const struct timed_insn *insn = step->insn;
	const struct translation_delays *delays = &step->config->dmmu;
	bool twice = insn->accessed && insn_info(&insn->insn)->opclass == OPCLASS_ATOMIC;

	if (!(insn->flags & BLOCK_DMMU))
		return 0;
	return translation(delays, insn->exception == VECTOR_DTLB_MISS, insn->dtlb_walk) +
	       (twice ? delays->hit : 0);
}

static void wait_for_store(struct flat_step *step, uint32_t newer)
{
	if (!store_queue_is_empty(step->stores))
		spend(step, CAUSE_STORE_BUFFER,
		      later(store_queue_time(step->stores, newer) - step->now, 0));
}

static void load(struct flat_step *step)
{
	uint32_t response = step->probe->request_data(
		step->probe, step->insn->flags & BLOCK_DCACHE ? REQUEST_LOAD : REQUEST_READ_DELAY);
	uint32_t cycles = read_cycles(&step->config->dcache, count_data_miss(step->cost, response));

	wait_for_store(step, 0);
	spend(step, response_outcome(response) == OUTCOME_DEVICE ? CAUSE_DEVICE : CAUSE_DMISS,
	      (int32_t)(cycles + data_translation(step)));
}

/* A store that misses fills the line, as a load would. */
static uint32_t allocate(struct flat_step *step)
{
	const struct cache_config *cache = &step->config->dcache;
	uint32_t response = step->probe->request_data(step->probe, REQUEST_LOAD);

	if (response_outcome(response) == OUTCOME_HIT)
		return cache->store_hit_delay;
	if (response_outcome(response) != OUTCOME_MISS)
		return 0;
	count_data_miss(step->cost, response);
	return refill(cache, response_detail(response)) + cache->store_miss_delay;
}

static void store(struct flat_step *step)
{
	uint32_t response = step->probe->request_data(step->probe, REQUEST_WRITE_DELAY);
	uint32_t filling = step->insn->flags & BLOCK_DCACHE ? allocate(step) : 0;
	uint32_t writing = response_detail(response) + data_translation(step);
	bool device = response_outcome(response) == OUTCOME_DEVICE;

	if (!step->config->store_buffer_entries) {
		spend(step, CAUSE_DMISS, (int32_t)filling);
		spend(step, device ? CAUSE_DEVICE : CAUSE_STORE_BUFFER, (int32_t)writing);
	} else if (filling + writing) {
		wait_for_store(step, step->config->store_buffer_entries - 1);
		store_queue_push(step->stores, step->now, (int32_t)(filling + writing));
	}
}

static uint32_t request_block(struct flat_step *step, enum cache_request request)
{
	return step->probe->request_at(step->probe, request, step->insn->spr_value & ~3U);
}

/* While a cache is off, or1ksim invalidates the whole set, which start-up code relies on. */
static void write_block_register(struct flat_step *step)
{
	bool icache_on = step->insn->flags & BLOCK_ICACHE;
	bool dcache_on = step->insn->flags & BLOCK_DCACHE;
	uint32_t spr = step->insn->spr;
	uint32_t *counts = step->cost->event_counts;

	if (spr == SPR_ICBPR && icache_on)
		counts[EVENT_COUNTER_IMISS] +=
			response_outcome(request_block(step, REQUEST_PREFETCH_INSTRUCTIONS)) ==
			OUTCOME_MISS;
	else if (spr == SPR_DCBPR && dcache_on)
		count_data_miss(step->cost, request_block(step, REQUEST_PREFETCH_DATA));
	else if (spr == SPR_ICBIR)
		request_block(step, icache_on ? REQUEST_INVALIDATE_ICACHE_LINE
					      : REQUEST_INVALIDATE_ICACHE_SET);
	else if (spr == SPR_DCBIR || spr == SPR_DCBFR)
		request_block(step, dcache_on ? REQUEST_INVALIDATE_DCACHE_LINE
					      : REQUEST_INVALIDATE_DCACHE_SET);
}

static void flat_step(const struct timing_config *config, void *state,
		      const struct timed_insn *insn, struct probe *probe, struct cost *cost)
{
	struct flat_step step = { config, insn, probe, cost, state, .now = 1 };
	const struct insn_info *info = insn_info(&insn->insn);

	fetch(&step);
	if (insn->accessed && info->timing == TIMING_LOAD)
		load(&step);
	else if (insn->accessed)
		store(&step);
	else if (info->format & OPERAND_MEMORY)
		spend(&step, CAUSE_DMISS, (int32_t)data_translation(&step));
	else if (info->timing == TIMING_MTSPR)
		write_block_register(&step);
	if (!store_queue_is_empty(step.stores))
		store_queue_rebase(step.stores, step.now + 1, step.now);
}

static uint32_t worst_read(const struct cache_config *cache, uint32_t slowest)
{
	if (!cache->enabled)
		return slowest;
	return (uint32_t)max_u64(cache->load_hit_delay,
				 refill(cache, slowest) + cache->load_miss_delay);
}

static uint32_t worst_write(const struct cache_config *cache, uint32_t slowest)
{
	if (!cache->enabled)
		return slowest;
	return slowest + (uint32_t)max_u64(cache->store_hit_delay,
					   refill(cache, slowest) + cache->store_miss_delay);
}

static uint32_t flat_worst_case(const struct timing_config *config, const struct insn *insn,
				bool may_miss, uint32_t slowest)
{
	const struct insn_info *info = insn_info(insn);
	uint32_t fetch =
		may_miss ? worst_read(&config->icache, slowest) : config->icache.load_hit_delay;
	uint32_t cycles = (uint32_t)max_u64(1, fetch + config->immu.hit);

	if (!(info->format & OPERAND_MEMORY))
		return cycles;
	cycles += config->dmmu.hit * (info->opclass == OPCLASS_ATOMIC ? 2 : 1);
	return cycles + (info->timing == TIMING_LOAD ? worst_read(&config->dcache, slowest)
						     : worst_write(&config->dcache, slowest));
}

static void flat_snapshot(const struct timing_config *config, void *state,
			  struct snapshot *snapshot)
{
	(void)config;
	store_queue_snapshot(state, 0, snapshot);
}

static void flat_idle(void *state, int32_t cycles)
{
	store_queue_rebase(state, cycles + 1, cycles);
}

static uint32_t flat_backlog(const struct timing_config *config, const void *state,
			     uint32_t slowest)
{
	(void)config;
	(void)slowest;
	return (uint32_t)((const struct store_queue *)state)->drained;
}

const struct timing_model flat_timing = {
	.keys = KEY_MEMORY_TIMING | KEY_CACHE_TIMING,
	.caches = { .ages = true, .write_allocate = true, .line_operations = true },
	.state_size = sizeof(struct store_queue),
	.step = flat_step,
	.worst_case = flat_worst_case,
	.snapshot = flat_snapshot,
	.idle = flat_idle,
	.backlog = flat_backlog,
};
