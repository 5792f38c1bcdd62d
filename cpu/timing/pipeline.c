#include "cpu/timing/pipeline.h"

#include "cpu/timing/models.h"

_Static_assert(sizeof(struct pipeline) == 4 * (6 + 4 + 1 + 3 + 2 * STORE_RUNS + 3),
	       "struct pipeline must have no padding");

void pipeline_reset(const struct timing_config *config, struct pipeline *pipeline)
{
	*pipeline = (struct pipeline){ 0 };
	if (config->model == MODEL_MOR1KX)
		mor1kx_reset(pipeline);
}

void pipeline_step(const struct timing_config *config, struct pipeline *pipeline,
		   const struct timed_insn *insn, struct probe *probe, struct cost *cost)
{
	*cost = (struct cost){ .cycles[CAUSE_ISSUE] = 1 };
	if (config->model == MODEL_MOR1KX)
		mor1kx_step(config, pipeline, insn, probe, cost);
	else
		flat_step(config, pipeline, insn, probe, cost);
}

/* For an instruction that never makes its data access. */
struct fetch_probe {
	struct probe probe;
	struct timed_memory *memory;
	struct dry_run dry_run;
};

static uint32_t ask_for_real(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	return timed_memory_respond(((struct fetch_probe *)probe)->memory, request, paddr);
}

static uint32_t ask_in_advance(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	struct fetch_probe *self = (struct fetch_probe *)probe;

	return timed_memory_dry_run(self->memory, &self->dry_run, request, paddr);
}

uint32_t pipeline_next_entry(const struct timing_config *config, const struct pipeline *pipeline,
			     const struct timed_insn *next, struct timed_memory *memory)
{
	struct fetch_probe self = { { .request_at = ask_in_advance },
				    memory,
				    { .missed = memory->icache_missed } };

	return mor1kx_next_entry(config, pipeline, next, &self.probe);
}

/* A division between two fetches from the main memory. Past that, the next one is struck. */
uint32_t timing_interrupt_lookahead(const struct timing_config *config, const struct bus *bus)
{
	const struct insn slowest = { .opcode = OP_div };

	if (config->model != MODEL_MOR1KX)
		return 0;
	return mor1kx_worst_case(config, &slowest, true, bus->main ? bus->main->read_delay : 1);
}

void pipeline_interrupt(const struct timing_config *config, struct pipeline *pipeline,
			const struct timed_insn *next, struct timed_memory *memory)
{
	struct fetch_probe self = { { .request_at = ask_for_real }, .memory = memory };

	mor1kx_interrupt(config, pipeline, next, &self.probe);
}

uint32_t pipeline_store_lag(const struct pipeline *pipeline)
{
	return mor1kx_store_lag(pipeline);
}

void pipeline_idle(const struct timing_config *config, struct pipeline *pipeline, uint64_t cycles)
{
	/* Longer than anything can be outstanding, and short enough to compute with. */
	int32_t slept = (int32_t)min_u64(cycles, -LONG_AGO / 2);

	if (config->model == MODEL_MOR1KX)
		mor1kx_idle(pipeline, slept);
	else
		store_queue_rebase(&pipeline->data.stores, slept + 1, slept);
}

uint32_t pipeline_backlog(const struct timing_config *config, const struct pipeline *pipeline,
			  uint32_t slowest)
{
	if (config->model == MODEL_MOR1KX)
		return mor1kx_backlog(config, pipeline, slowest);
	return (uint32_t)pipeline->data.stores.drained;
}

static bool surely_finds_its_line(const struct timing_config *config, const struct timed_insn *insn,
				  uint32_t straight)
{
	/* Fetch runs ahead, so switching or invalidating the cache upsets this many more. */
	enum { UNSETTLED_FETCHES = 5 };

	return straight >= UNSETTLED_FETCHES && insn->flags & BLOCK_ICACHE &&
	       !(insn->paddr & PADDR_UNCACHED) && insn->paddr % config->icache.line_bytes;
}

uint32_t timing_worst_case(const struct timing_config *config, const struct timed_insn *insn,
			   uint32_t straight, uint32_t slowest)
{
	bool may_miss = !surely_finds_its_line(config, insn, straight);

	if (config->model == MODEL_MOR1KX)
		return mor1kx_worst_case(config, &insn->insn, may_miss, slowest);
	return config->model == MODEL_FLAT ? flat_worst_case(config, &insn->insn, may_miss, slowest)
					   : 1;
}
