#include "cpu/timing/pipeline.h"

#include "cpu/timing/times.h"

void pipeline_reset(const struct timing_config *config, struct pipeline *pipeline)
{
	*pipeline = (struct pipeline){ 0 };
	if (timing_model(config)->reset)
		timing_model(config)->reset(config, pipeline);
}

void pipeline_snapshot(struct pipeline *pipeline, const struct timing_config *config,
		       struct snapshot *snapshot)
{
	snapshot_part(snapshot, "pipeline");
	if (timing_model(config)->snapshot)
		timing_model(config)->snapshot(config, pipeline, snapshot);
}

/* A probe for an instruction that is flushed before its data access. */
struct fetch_probe {
	struct probe probe;
	struct timed_memory *memory;
	struct dry_run dry_run;
};

static uint32_t real_request(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	return timed_memory_respond(((struct fetch_probe *)probe)->memory, request, paddr);
}

static uint32_t dry_run_request(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	struct fetch_probe *self = (struct fetch_probe *)probe;

	return timed_memory_dry_run(self->memory, &self->dry_run, request, paddr);
}

static struct fetch_probe dry_probe(struct timed_memory *memory)
{
	return (struct fetch_probe){ { .request_at = dry_run_request },
				     memory,
				     { .missed = memory->icache_missed } };
}

bool pipeline_accepts_interrupt(const struct timing_config *config, const struct pipeline *pipeline,
				const struct timed_insn *next, int32_t since,
				struct timed_memory *memory)
{
	struct fetch_probe self = dry_probe(memory);

	return timing_model(config)->accepts_interrupt(config, pipeline, next, since, &self.probe);
}

uint32_t pipeline_next_entry(const struct timing_config *config, const struct pipeline *pipeline,
			     const struct timed_insn *next, struct timed_memory *memory)
{
	struct fetch_probe self = dry_probe(memory);

	return timing_model(config)->next_entry(config, pipeline, next, &self.probe);
}

/*
 * The look-ahead is the worst case of a division whose fetch goes to the main memory. If the next
 * instruction takes longer still, the interrupt flushes the one after it instead.
 */
uint32_t timing_interrupt_lookahead(const struct timing_config *config, const struct bus *bus)
{
	const struct insn slowest = { .opcode = OP_div };

	if (!timing_model(config)->interrupt)
		return 0;
	return timing_model(config)->worst_case(config, &slowest, true,
						bus->main ? bus->main->read_delay : 1);
}

void pipeline_interrupt(const struct timing_config *config, struct pipeline *pipeline,
			const struct timed_insn *next, int32_t since, struct timed_memory *memory)
{
	struct fetch_probe self = { { .request_at = real_request }, .memory = memory };

	timing_model(config)->interrupt(config, pipeline, next, since, &self.probe);
}

uint32_t pipeline_store_lag(const struct timing_config *config, const struct pipeline *pipeline)
{
	return timing_model(config)->store_lag ? timing_model(config)->store_lag(pipeline) : 0;
}

bool pipeline_icache_is_active(const struct timing_config *config, const struct pipeline *pipeline)
{
	const struct timing_model *model = timing_model(config);

	return model->icache_is_active && model->icache_is_active(pipeline);
}

void pipeline_share_bus(const struct timing_config *config, struct pipeline *pipeline,
			const struct region *region, uint32_t words)
{
	const uint64_t first = region->read_delay + 1ULL;
	const uint64_t cycles = region->lacks_bursts ? words * first : first + words - 1;

	if (config->arbiter != ARBITER_NONE && timing_model(config)->share_bus)
		timing_model(config)->share_bus(config, pipeline,
						(int32_t)min_u64(cycles, MOST_WAIT / 2));
}

void pipeline_delay_stores(const struct timing_config *config, struct pipeline *pipeline,
			   uint64_t cycles)
{
	timing_model(config)->delay_stores(pipeline, (int32_t)min_u64(cycles, MOST_WAIT / 2));
}

void pipeline_idle(const struct timing_config *config, struct pipeline *pipeline, uint64_t cycles)
{
	/* The cap is longer than anything can be outstanding, and short enough to compute with. */
	if (timing_model(config)->idle)
		timing_model(config)->idle(pipeline, (int32_t)min_u64(cycles, -LONG_AGO / 2));
}

uint32_t pipeline_backlog(const struct timing_config *config, const struct pipeline *pipeline,
			  uint32_t slowest)
{
	const struct timing_model *model = timing_model(config);

	return model->backlog ? model->backlog(config, pipeline, slowest) : 0;
}

static bool surely_finds_its_line(const struct timing_config *config, const struct timed_insn *insn,
				  uint32_t straight)
{
	/* Fetch runs ahead, so switching or invalidating the cache affects this many fetches. */
	enum { UNSETTLED_FETCHES = 5 };

	return straight >= UNSETTLED_FETCHES && insn->flags & BLOCK_ICACHE &&
	       !(insn->paddr & PADDR_UNCACHED) && insn->paddr % config->icache.line_bytes;
}

uint32_t timing_worst_case(const struct timing_config *config, const struct timed_insn *insn,
			   uint32_t straight, uint32_t slowest)
{
	bool may_miss = !surely_finds_its_line(config, insn, straight);

	return timing_model(config)->worst_case(config, &insn->insn, may_miss, slowest);
}
