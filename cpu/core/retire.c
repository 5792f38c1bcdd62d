/* The bookkeeping for one instruction: cycles, totals, counters and the recording. */
#include "cpu/core/internal.h"
#include "cpu/core/step.h"

/* Answers the timing model's cache requests from the simulated caches, for one instruction. */
struct live_probe {
	struct probe probe;
	struct timed_memory *memory;
	uint32_t data_paddr;
};

static uint32_t request_at(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	return timed_memory_respond(((struct live_probe *)probe)->memory, request, paddr);
}

static uint32_t request_data(struct probe *probe, enum cache_request request)
{
	return request_at(probe, request, ((struct live_probe *)probe)->data_paddr);
}

static void charge(struct cpu *cpu, const struct attempt *attempt)
{
	struct live_probe live = { { request_data, request_at },
				   &cpu->timed_memory,
				   attempt->data_paddr };
	struct cost cost;
	uint64_t began = cpu->clock->now;

	if (is_timed(cpu))
		pipeline_step(&cpu->config.timing, &cpu->pipeline, &attempt->timed, &live.probe,
			      &cost);
	else
		cost_start(&cost);
	cost.event_counts[EVENT_COUNTER_ITLB_MISS] = attempt->itlb_miss;
	cost.event_counts[EVENT_COUNTER_DTLB_MISS] = attempt->dtlb_miss;
#pragma GCC unroll CAUSE_COUNT
	for (uint32_t cause = 0; cause < CAUSE_COUNT; cause++)
		cpu->clock->now += cost.cycles[cause];
	if (UNLIKELY(attempt->data_paddr & PADDR_UNCACHED) && attempt->access & ACCESS_WRITE)
		delay_requests_of_store(cpu, began);
	totals_add_cost(&cpu->totals, &cost);
	if (cpu->recorder)
		block_charge(&cpu->block, &cost);
}

/* An attempt is one execution of an instruction, which may have ended in an exception. */
void retire_attempt(struct cpu *cpu, const struct attempt *attempt)
{
	const struct timed_insn *timed = &attempt->timed;

	cpu->totals.reads += (attempt->access & ACCESS_READ) != 0;
	cpu->totals.writes += (attempt->access & ACCESS_WRITE) != 0;
	if (!cpu->block.insn_count)
		block_start(&cpu->block, timed->pc, timed->paddr & ~3U, 0);
	cpu->block.flags |= timed->flags;
	block_add(&cpu->block, timed->insn.word, attempt->access, attempt->address);
	if (is_timed(cpu) || attempt->itlb_miss || attempt->dtlb_miss)
		charge(cpu, attempt);
	else
		cpu->clock->now++;
}
