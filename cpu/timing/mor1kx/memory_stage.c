/* How long loads, stores and accesses to slow special-purpose registers take. */
#include "cpu/timing/mor1kx/stages.h"

enum {
	FAULT_CYCLES = 2, /* from a refused access to the flush */
	SLOW_READ_CYCLES = 2,
	FIRST_SHADOW_REGISTER = SPR_GPR0 + 32,
	SHADOW_REGISTERS = 15 * 32,
};

static enum operation_kind plan_spr_read(uint32_t spr)
{
	if (spr >> SPR_GROUP_SHIFT == GROUP_DMMU)
		return OPERATION_DMMU_READ;
	if (spr >> SPR_GROUP_SHIFT == GROUP_IMMU)
		return OPERATION_IMMU_READ;
	return spr - FIRST_SHADOW_REGISTER < SHADOW_REGISTERS ? OPERATION_GPR_READ : OPERATION_NONE;
}

static enum operation_kind plan_spr_write(const struct step *step)
{
	uint32_t spr = step->insn->spr;
	uint32_t location = step->insn->spr_value & ~3U;

	if (spr >> SPR_GROUP_SHIFT == GROUP_DMMU)
		return OPERATION_DMMU_WRITE;
	if (spr >> SPR_GROUP_SHIFT == GROUP_IMMU)
		return OPERATION_IMMU_WRITE;
	if (spr == SPR_ICBIR && step->config->icache.enabled) {
		ask_at(step, QUESTION_INVALIDATE_ICACHE_SET, location);
		return OPERATION_ICACHE_INVALIDATE;
	}
	if ((spr == SPR_DCBIR || spr == SPR_DCBFR) && step->config->dcache.enabled) {
		ask_at(step, QUESTION_INVALIDATE_DCACHE_SET, location);
		return OPERATION_DCACHE_INVALIDATE;
	}
	return OPERATION_NONE;
}

/* The tag memory has no bypass: a look-up cannot see what the cycle before wrote to it. */
static bool follows_promotion(struct step *step, int32_t entry)
{
	return step->pipeline->data.promoted && entry == step->previous_done + 1 &&
	       (!is_held(step->pipeline) || successor_is_prompt(step));
}

static uint32_t ask_about_load(struct step *step, int32_t entry)
{
	enum question question = QUESTION_LOAD;

	if (!(step->insn->flags & BLOCK_DCACHE))
		question = QUESTION_READ_DELAY;
	else if (entry <= step->pipeline->data.refill_end)
		question = QUESTION_LOAD_DURING_REFILL;
	else if (follows_promotion(step, entry))
		question = QUESTION_LOAD_AFTER_PROMOTION;

	uint32_t answer = step->probe->ask_data(step->probe, question);

	step->cost->incidents[INCIDENT_DMISS] += answer_outcome(answer) == OUTCOME_MISS;
	return answer;
}

/* A store that stays for memory's answer lets the D-cache go on to read its line. */
static uint32_t ask_about_store(struct step *step, int32_t entry, bool atomic)
{
	const struct timing_config *config = step->config;
	bool stays = atomic || !config->store_buffer_entries;
	enum question question = QUESTION_WRITE_DELAY;

	if (stays && step->insn->flags & BLOCK_DCACHE && config->dcache.ways > 1)
		question = QUESTION_WRITE_AND_USE;
	else if (config->dcache.ways > 2 && entry <= step->pipeline->data.refill_end)
		question = QUESTION_WRITE_DURING_REFILL;
	else if (follows_promotion(step, entry))
		question = QUESTION_WRITE_AFTER_PROMOTION;
	return step->probe->ask_data(step->probe, question);
}

static struct operation plan_access(struct step *step, int32_t entry)
{
	const struct timed_insn *insn = step->insn;
	enum timing_class timing = insn_info(&insn->insn)->timing;
	struct operation operation = { .walk = insn->dtlb_walk };

	if (insn->exception == VECTOR_BUS_ERROR) {
		operation.kind = OPERATION_BUS_ERROR;
	} else if (insn->exception) {
		operation.kind =
			timing == TIMING_STORE ? OPERATION_STORE_FAULT : OPERATION_LOAD_FAULT;
	} else if (timing == TIMING_LOAD) {
		operation.kind = OPERATION_LOAD;
		operation.answer = ask_about_load(step, entry);
	} else if (!insn->accessed) {
		/* A failing l.swa still goes to the bus. Its address is not known here. */
		operation.kind = OPERATION_FAILED_STORE;
		operation.answer = ask_at(step, QUESTION_FETCH_DELAY, insn->location);
	} else {
		operation.kind = timing == TIMING_SWA ? OPERATION_ATOMIC_STORE : OPERATION_STORE;
		operation.answer = ask_about_store(step, entry, timing == TIMING_SWA);
	}
	return operation;
}

struct operation memory_plan(struct step *step, int32_t entry)
{
	switch (insn_info(&step->insn->insn)->timing) {
	case TIMING_LOAD:
	case TIMING_STORE:
	case TIMING_SWA:
		return plan_access(step, entry);
	case TIMING_MSYNC:
		return (struct operation){ .kind = OPERATION_SYNC };
	case TIMING_MFSPR:
		return (struct operation){ .kind = plan_spr_read(step->insn->spr) };
	case TIMING_MTSPR:
		return (struct operation){ .kind = plan_spr_write(step) };
	default:
		return (struct operation){ .kind = OPERATION_NONE };
	}
}

/* One operation's stay in the stage. */
struct stay {
	const struct step *step;
	struct data_port *port;
	uint32_t *cycles; /* by cause */
	int32_t now;
	bool uses_line_beside;
};

static void wait_until(struct stay *stay, int32_t cycle, enum cause cause)
{
	if (cycle <= stay->now)
		return;
	stay->cycles[cause] += (uint32_t)(cycle - stay->now);
	stay->now = cycle;
}

static void wait_for_stores(struct stay *stay, enum cause cause)
{
	if (!store_queue_is_empty(&stay->port->stores))
		wait_until(stay, stay->port->stores.drained + 1, cause);
}

static void wait_for_refill(struct stay *stay)
{
	wait_until(stay, stay->port->refill_end + 1, CAUSE_DMISS);
}

static void load_from_bus(struct stay *stay, uint32_t answer)
{
	wait_for_refill(stay);
	wait_for_stores(stay, CAUSE_STORE_BUFFER);
	wait_until(stay, stay->now + answer_latency(answer) + BUS_OVERHEAD,
		   answer_outcome(answer) == OUTCOME_DEVICE ? CAUSE_DEVICE : CAUSE_DMISS);
}

static bool load_during_refill(struct stay *stay, uint32_t answer)
{
	int32_t end = stay->port->refill_end;
	int32_t usable =
		refill_word_usable(&stay->step->config->dcache, end, answer_detail(answer));

	if (answer_outcome(answer) == OUTCOME_BESIDE_REFILL)
		return true;
	if (answer_outcome(answer) != OUTCOME_IN_REFILL || usable > end)
		return false;
	wait_until(stay, usable, CAUSE_DMISS);
	return true;
}

static void wake(struct stay *stay)
{
	enum dcache_sleep sleep = stay->port->sleep;

	wait_for_refill(stay);
	if (sleep != DCACHE_AWAKE)
		wait_until(stay, stay->now + 1,
			   sleep == DCACHE_ASLEEP_AFTER_STORE ? CAUSE_STORE_BUFFER : CAUSE_DMISS);
	stay->port->sleep = DCACHE_AWAKE;
}

static void load(struct stay *stay, uint32_t answer)
{
	const struct cache_config *cache = &stay->step->config->dcache;
	struct data_port *port = stay->port;
	enum outcome outcome = answer_outcome(answer);

	if (outcome >= OUTCOME_MEMORY) {
		load_from_bus(stay, answer);
		return;
	}
	if (stay->now <= port->refill_end && load_during_refill(stay, answer))
		return;
	wake(stay);

	int32_t first_look = stay->now;

	wait_for_stores(stay, CAUSE_STORE_BUFFER);
	port->promoted = outcome == OUTCOME_PROMOTED && stay->now == first_look;
	stay->uses_line_beside = outcome == OUTCOME_BESIDE_REFILL;
	if (outcome == OUTCOME_MISS) {
		port->refill_end = refill_end(cache, stay->now, answer);
		port->sleep = DCACHE_ASLEEP;
		wait_until(stay, refill_word_usable(cache, port->refill_end, 0), CAUSE_DMISS);
	}
}

void memory_queue_store(struct store_queue *stores, int32_t cycle, uint32_t answer)
{
	store_queue_push(stores, cycle + 1, answer_latency(answer) + 1);
}

static void store(struct stay *stay, uint32_t answer, enum operation_kind kind)
{
	struct store_queue *stores = &stay->port->stores;
	uint32_t entries = stay->step->config->store_buffer_entries;
	enum cause cause =
		answer_outcome(answer) == OUTCOME_DEVICE ? CAUSE_DEVICE : CAUSE_STORE_BUFFER;

	wait_until(stay, stay->port->refill_end + 2, CAUSE_DMISS);
	/* Two more stores fit than the buffer has entries: one in its output, one on the bus. */
	if (!store_queue_is_empty(stores))
		wait_until(stay, store_queue_time(stores, entries + 1) + 1, CAUSE_STORE_BUFFER);
	memory_queue_store(stores, stay->now, answer);
	stay->port->sleep = kind == OPERATION_FAILED_STORE || !entries ? DCACHE_AWAKE
								       : DCACHE_ASLEEP_AFTER_STORE;
	if (kind != OPERATION_STORE || !entries)
		wait_for_stores(stay, cause);
}

/* An invalidation waits for its cache's refill, and the D-cache must be asleep for it. */
static void write_spr(struct stay *stay, enum operation_kind kind)
{
	if (kind == OPERATION_ICACHE_INVALIDATE)
		wait_until(stay, stay->step->pipeline->fetch.refill_end + 1, CAUSE_IMISS);
	if (kind == OPERATION_DCACHE_INVALIDATE) {
		wait_for_refill(stay);
		wait_until(stay, stay->now + (stay->port->sleep == DCACHE_AWAKE), CAUSE_HAZARD);
		stay->port->sleep = DCACHE_ASLEEP;
	}
	wait_until(stay, stay->now + 1, CAUSE_HAZARD);
}

/* A unit's acknowledge stays up into the next instruction, whose write then need not wait. */
static void access_spr(struct stay *stay, enum operation_kind kind, enum operation_kind previous)
{
	struct data_port *port = stay->port;

	switch (kind) {
	case OPERATION_DMMU_READ:
	case OPERATION_IMMU_READ:
		port->spr_access =
			kind == OPERATION_DMMU_READ ? OPERATION_DMMU_WRITE : OPERATION_IMMU_WRITE;
	/* fall through */
	case OPERATION_GPR_READ:
		wait_until(stay, stay->now + SLOW_READ_CYCLES, CAUSE_HAZARD);
		return;
	default:
		port->spr_access = kind;
		if (kind != previous)
			write_spr(stay, kind);
	}
}

static void fault(struct stay *stay, enum operation_kind kind)
{
	if (kind == OPERATION_BUS_ERROR)
		load_from_bus(stay, OUTCOME_MEMORY);
	if (kind != OPERATION_LOAD_FAULT)
		stay->port->sleep = DCACHE_ASLEEP;
	wait_until(stay, stay->now + FAULT_CYCLES, CAUSE_BRANCH);
}

static void run(struct stay *stay, const struct operation *operation)
{
	struct data_port *port = stay->port;
	enum operation_kind kind = operation->kind;
	enum operation_kind previous = port->spr_access;

	forget_last_operation(port);
	wait_until(stay, stay->now + (int32_t)operation->walk, CAUSE_DMISS);
	switch (kind) {
	case OPERATION_NONE:
		break;
	case OPERATION_LOAD:
		/* The D-cache takes a cycle to leave an invalidation. */
		if (previous == OPERATION_DCACHE_INVALIDATE &&
		    answer_outcome(operation->answer) < OUTCOME_MEMORY)
			wait_until(stay, stay->now + 1, CAUSE_DMISS);
		load(stay, operation->answer);
		break;
	case OPERATION_STORE:
	case OPERATION_ATOMIC_STORE:
	case OPERATION_FAILED_STORE:
		store(stay, operation->answer, kind);
		break;
	case OPERATION_SYNC:
		wait_for_stores(stay, CAUSE_STORE_BUFFER);
		break;
	case OPERATION_LOAD_FAULT:
	case OPERATION_STORE_FAULT:
	case OPERATION_BUS_ERROR:
		fault(stay, kind);
		break;
	default:
		access_spr(stay, kind, previous);
	}
}

int32_t memory_run(struct step *step, const struct operation *operation, int32_t entry,
		   struct cost *cost)
{
	struct pipeline *pipeline = step->pipeline;
	struct stay stay = { step, &pipeline->data, cost->cycles, .now = entry };

	run(&stay, operation);
	if (stay.uses_line_beside)
		pipeline->data.promoted =
			ask_at(step, QUESTION_USE_LINE_BESIDE, 0) == OUTCOME_PROMOTED;
	if (operation->kind == OPERATION_ICACHE_INVALIDATE && pipeline->fetch.enabled)
		pipeline->fetch.bypass_at = stay.now;
	if (pipeline->data.spr_access == OPERATION_IMMU_WRITE && step->insn->flags & BLOCK_IMMU)
		pipeline->fetch.busy_at = stay.now;
	return stay.now;
}

int32_t memory_foresee(const struct step *step, const struct operation *operation, int32_t entry)
{
	struct data_port copy = step->pipeline->data;
	struct stay stay = { step, &copy, step->cost->cycles, .now = entry };

	run(&stay, operation);
	return stay.now;
}
