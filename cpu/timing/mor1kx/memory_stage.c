/*
 * mor1kx's memory stage: how long loads, stores and accesses to slow SPRs take. `entry` is the
 * cycle in which the instruction enters the stage. A promotion is a hit that changes a set's LRU
 * order. A sleeping cache is in its idle state, and takes a cycle to wake. See also stages.h.
 */
#include "cpu/timing/mor1kx/stages.h"

enum {
	FAULT_CYCLES = 2, /* from a refused access to the flush */
	SLOW_READ_CYCLES = 2,
	FIRST_SHADOW_REGISTER = SPR_GPR0 + 32,
	SHADOW_REGISTERS = 15 * 32,
};

static enum operation_kind spr_read_operation(uint32_t spr)
{
	if (spr >> SPR_GROUP_SHIFT == GROUP_DMMU)
		return OPERATION_DMMU_READ;
	if (spr >> SPR_GROUP_SHIFT == GROUP_IMMU)
		return OPERATION_IMMU_READ;
	return spr - FIRST_SHADOW_REGISTER < SHADOW_REGISTERS ? OPERATION_GPR_READ : OPERATION_NONE;
}

static enum operation_kind spr_write_operation(const struct mor1kx_step *step)
{
	uint32_t spr = step->insn->spr;
	uint32_t paddr = step->insn->spr_value & ~3U;

	if (spr >> SPR_GROUP_SHIFT == GROUP_DMMU)
		return OPERATION_DMMU_WRITE;
	if (spr >> SPR_GROUP_SHIFT == GROUP_IMMU)
		return OPERATION_IMMU_WRITE;
	if (spr == SPR_ICBIR && step->config->icache.enabled) {
		request_at(step, REQUEST_INVALIDATE_ICACHE_SET, paddr);
		return OPERATION_ICACHE_INVALIDATE;
	}
	if ((spr == SPR_DCBIR || spr == SPR_DCBFR) && step->config->dcache.enabled) {
		request_at(step, REQUEST_INVALIDATE_DCACHE_SET, paddr);
		return OPERATION_DCACHE_INVALIDATE;
	}
	return OPERATION_NONE;
}

/* Whether the last cycle made a promotion, which a look-up cannot see: the tags have no bypass. */
static bool follows_promotion(struct mor1kx_step *step, int32_t entry)
{
	return step->pipeline->data.promoted && entry == step->previous_done + 1 &&
	       (!is_held(step->pipeline) || successor_is_prompt(step));
}

static uint32_t request_load(struct mor1kx_step *step, int32_t entry)
{
	enum cache_request request = REQUEST_LOAD;

	if (!(step->insn->flags & BLOCK_DCACHE))
		request = REQUEST_READ_DELAY;
	else if (entry <= step->pipeline->data.refill.end)
		request = REQUEST_LOAD_DURING_REFILL;
	else if (follows_promotion(step, entry))
		request = REQUEST_LOAD_AFTER_PROMOTION;
	return count_data_miss(step->cost, step->probe->request_data(step->probe, request));
}

/* While an unbuffered store waits for memory, the D-cache reads its line, which is a use. */
static uint32_t request_store(struct mor1kx_step *step, int32_t entry, bool atomic)
{
	const struct timing_config *config = step->config;
	bool stays = atomic || !config->store_buffer_entries;
	enum cache_request request = REQUEST_WRITE_DELAY;

	if (stays && step->insn->flags & BLOCK_DCACHE && config->dcache.ways > 1)
		request = REQUEST_WRITE_AND_USE;
	else if (config->dcache.ways > 2 && entry <= step->pipeline->data.refill.end)
		request = REQUEST_WRITE_DURING_REFILL;
	else if (follows_promotion(step, entry))
		request = REQUEST_WRITE_AFTER_PROMOTION;
	return step->probe->request_data(step->probe, request);
}

/* Adds the time of an L2 miss to the operation's response. It starts when a dry run gets the bus.
 */
static void pass_l2(struct mor1kx_step *step, struct memory_op *operation, int32_t entry)
{
	const enum cache_outcome outcome = response_outcome(operation->response);
	const bool loads = operation->kind == OPERATION_LOAD;
	const bool stores =
		operation->kind == OPERATION_STORE || operation->kind == OPERATION_ATOMIC_STORE;
	struct data_port copy;
	struct cost uncounted;
	uint32_t traffic;

	if (!(loads || stores) || (outcome != OUTCOME_MISS && outcome != OUTCOME_MEMORY))
		return;
	traffic = step->probe->request_data(step->probe, stores ? REQUEST_L2_WRITE
							 : outcome == OUTCOME_MISS
								 ? REQUEST_L2_DCACHE_REFILL
								 : REQUEST_L2_READ);
	if (!traffic)
		return;
	copy = step->pipeline->data;
	cost_start(&uncounted);
	operation->response |= finish_l2_request(
		step->config, step->probe, MASTER_DATA, traffic,
		memory_occupy(step, &copy, operation, entry, &uncounted).granted, step->cost);
}

static struct memory_op access_operation(struct mor1kx_step *step, int32_t entry)
{
	const struct timed_insn *insn = step->insn;
	enum timing_class timing = insn_info(&insn->insn)->timing;
	struct memory_op operation = { .walk = insn->dtlb_walk };

	if (insn->exception == VECTOR_BUS_ERROR) {
		operation.kind = OPERATION_BUS_ERROR;
	} else if (insn->exception) {
		operation.kind =
			timing == TIMING_STORE ? OPERATION_STORE_FAULT : OPERATION_LOAD_FAULT;
	} else if (timing == TIMING_LOAD) {
		operation.kind = OPERATION_LOAD;
		operation.response = request_load(step, entry);
	} else if (!insn->accessed) {
		/* A failing l.swa still goes to the bus. Its address is not known here. */
		operation.kind = OPERATION_FAILED_STORE;
		operation.response = request_at(step, REQUEST_FETCH_DELAY, insn->paddr);
	} else {
		operation.kind = timing == TIMING_SWA ? OPERATION_ATOMIC_STORE : OPERATION_STORE;
		operation.response = request_store(step, entry, timing == TIMING_SWA);
	}
	if (hierarchy_exists(&step->config->hierarchy))
		pass_l2(step, &operation, entry);
	return operation;
}

struct memory_op memory_prepare(struct mor1kx_step *step, int32_t entry)
{
	switch (insn_info(&step->insn->insn)->timing) {
	case TIMING_LOAD:
	case TIMING_STORE:
	case TIMING_SWA:
		return access_operation(step, entry);
	case TIMING_MSYNC:
		return (struct memory_op){ .kind = OPERATION_SYNC };
	case TIMING_MFSPR:
		return (struct memory_op){ .kind = spr_read_operation(step->insn->spr) };
	case TIMING_MTSPR:
		return (struct memory_op){ .kind = spr_write_operation(step) };
	default:
		return (struct memory_op){ .kind = OPERATION_NONE };
	}
}

/* One operation's occupancy of the memory stage. `now` is its last cycle there so far. */
struct occupancy {
	const struct mor1kx_step *step;
	struct data_port *port;
	uint32_t *cycles; /* by cause */
	int32_t now;
	struct occupancy_times times;
};

static void wait_until(struct occupancy *stage, int32_t cycle, enum cause cause)
{
	if (cycle <= stage->now)
		return;
	stage->cycles[cause] += (uint32_t)(cycle - stage->now);
	stage->now = cycle;
}

static void wait_for_stores(struct occupancy *stage, enum cause cause)
{
	if (!store_queue_is_empty(&stage->port->stores))
		wait_until(stage, stage->port->stores.drained + 1, cause);
}

static void wait_for_refill(struct occupancy *stage)
{
	wait_until(stage, stage->port->refill.end + 1, CAUSE_DMISS);
}

/* Asks for the bus in this cycle, and returns the one in which memory first sees the access. */
static int32_t claim_bus(struct occupancy *stage, int32_t request)
{
	if (!tenure_goes_on(stage->port->bus, MASTER_DATA, request))
		stage->times.request = request;
	stage->times.granted =
		bus_grant(stage->step->config, stage->port->bus, MASTER_DATA, request);
	return stage->times.granted;
}

static void release_bus(struct occupancy *stage, int32_t acknowledged)
{
	bus_hold(stage->step->config, &stage->port->bus, MASTER_DATA, acknowledged);
}

/* A load's request is registered. Returns the cycle of the grant. */
static int32_t wait_for_bus(struct occupancy *stage)
{
	wait_until(stage, claim_bus(stage, stage->now + 1) - 1, CAUSE_DBUS);
	return stage->now + 1;
}

static void load_from_bus(struct occupancy *stage, uint32_t response)
{
	wait_for_refill(stage);
	wait_for_stores(stage, CAUSE_STORE_BUFFER);
	release_bus(stage, wait_for_bus(stage) + response_latency(response));
	wait_until(stage, stage->now + response_latency(response) + BUS_OVERHEAD,
		   response_outcome(response) == OUTCOME_DEVICE ? CAUSE_DEVICE : CAUSE_DMISS);
}

static bool load_during_refill(struct occupancy *stage, uint32_t response)
{
	int32_t end = stage->port->refill.end;
	int32_t usable = refill_word_usable(&stage->step->config->dcache, stage->port->refill,
					    response_detail(response));

	if (response_outcome(response) == OUTCOME_BESIDE_REFILL)
		return true;
	if (response_outcome(response) != OUTCOME_IN_REFILL || usable > end)
		return false;
	wait_until(stage, usable, CAUSE_DMISS);
	return true;
}

static void wake(struct occupancy *stage)
{
	enum dcache_sleep sleep = stage->port->sleep;

	wait_for_refill(stage);
	if (sleep != DCACHE_AWAKE)
		wait_until(stage, stage->now + 1,
			   sleep == DCACHE_ASLEEP_AFTER_STORE ? CAUSE_STORE_BUFFER : CAUSE_DMISS);
	stage->port->sleep = DCACHE_AWAKE;
}

static void load(struct occupancy *stage, uint32_t response)
{
	const struct cache_config *cache = &stage->step->config->dcache;
	struct data_port *port = stage->port;
	enum cache_outcome outcome = response_outcome(response);

	if (outcome >= OUTCOME_MEMORY) {
		load_from_bus(stage, response);
		return;
	}
	if (stage->now <= port->refill.end && load_during_refill(stage, response))
		return;
	wake(stage);

	int32_t first_look = stage->now;

	wait_for_stores(stage, CAUSE_STORE_BUFFER);
	port->promoted = outcome == OUTCOME_PROMOTED && stage->now == first_look;
	stage->times.uses_line_beside = response == OUTCOME_BESIDE_REFILL;
	if (outcome == OUTCOME_MISS) {
		port->refill = plan_refill(cache, stage->step->config->dbus, wait_for_bus(stage),
					   response);
		release_bus(stage, port->refill.end);
		port->sleep = DCACHE_ASLEEP;
		wait_until(stage, refill_word_usable(cache, port->refill, 0), CAUSE_DMISS);
	}
}

void memory_queue_store(struct store_queue *stores, int32_t cycle, uint32_t response)
{
	store_queue_push(stores, cycle + 1, response_latency(response) + 1);
}

/* A classic port rests for a cycle after each word, which only a store that follows at once
 * notices. */
static void send_store(struct occupancy *stage, uint32_t response)
{
	struct store_queue *stores = &stage->port->stores;
	const int32_t rest = stage->step->config->dbus == BUS_CLASSIC;
	const int32_t granted = claim_bus(stage, stage->now + BUS_OVERHEAD);

	store_queue_push(stores, granted - 1 - rest, response_latency(response) + 1 + rest);
	release_bus(stage, stores->drained);
	stage->times.granted = stores->drained - response_latency(response);
}

static void store(struct occupancy *stage, uint32_t response, enum operation_kind kind)
{
	struct store_queue *stores = &stage->port->stores;
	uint32_t entries = stage->step->config->store_buffer_entries;
	enum cause cause =
		response_outcome(response) == OUTCOME_DEVICE ? CAUSE_DEVICE : CAUSE_STORE_BUFFER;

	wait_until(stage, stage->port->refill.end + 2, CAUSE_DMISS);
	/* Two more stores fit than the buffer has entries: one in its output, one on the bus. */
	if (!store_queue_is_empty(stores))
		wait_until(stage, store_queue_time(stores, entries + 1) + 1, CAUSE_STORE_BUFFER);
	send_store(stage, response);
	stage->port->sleep = kind == OPERATION_FAILED_STORE || !entries ? DCACHE_AWAKE
									: DCACHE_ASLEEP_AFTER_STORE;
	if (kind != OPERATION_STORE || !entries)
		wait_for_stores(stage, cause);
}

/* An invalidation waits for its cache's refill, and the D-cache must be asleep for it. */
static void write_spr(struct occupancy *stage, enum operation_kind kind)
{
	if (kind == OPERATION_ICACHE_INVALIDATE)
		wait_until(stage, stage->step->pipeline->fetch.refill.end + 1, CAUSE_IMISS);
	if (kind == OPERATION_DCACHE_INVALIDATE) {
		wait_for_refill(stage);
		wait_until(stage, stage->now + (stage->port->sleep == DCACHE_AWAKE), CAUSE_HAZARD);
		stage->port->sleep = DCACHE_ASLEEP;
	}
	wait_until(stage, stage->now + 1, CAUSE_HAZARD);
}

/* An SPR unit's acknowledge lasts into the next instruction, whose write then need not wait. */
static void access_spr(struct occupancy *stage, enum operation_kind kind,
		       enum operation_kind previous)
{
	struct data_port *port = stage->port;

	switch (kind) {
	case OPERATION_DMMU_READ:
	case OPERATION_IMMU_READ:
		port->spr_access =
			kind == OPERATION_DMMU_READ ? OPERATION_DMMU_WRITE : OPERATION_IMMU_WRITE;
	/* fall through */
	case OPERATION_GPR_READ:
		wait_until(stage, stage->now + SLOW_READ_CYCLES, CAUSE_HAZARD);
		return;
	default:
		port->spr_access = kind;
		if (kind != previous)
			write_spr(stage, kind);
	}
}

static void fault(struct occupancy *stage, enum operation_kind kind)
{
	if (kind == OPERATION_BUS_ERROR)
		load_from_bus(stage, OUTCOME_MEMORY);
	if (kind != OPERATION_LOAD_FAULT)
		stage->port->sleep = DCACHE_ASLEEP;
	wait_until(stage, stage->now + FAULT_CYCLES, CAUSE_BRANCH);
}

static void run(struct occupancy *stage, const struct memory_op *operation)
{
	struct data_port *port = stage->port;
	enum operation_kind kind = operation->kind;
	enum operation_kind previous = port->spr_access;

	forget_last_operation(port);
	wait_until(stage, stage->now + (int32_t)operation->walk, CAUSE_DMISS);
	switch (kind) {
	case OPERATION_NONE:
		break;
	case OPERATION_LOAD:
		/* The D-cache takes a cycle to leave an invalidation. */
		if (previous == OPERATION_DCACHE_INVALIDATE &&
		    response_outcome(operation->response) < OUTCOME_MEMORY)
			wait_until(stage, stage->now + 1, CAUSE_DMISS);
		load(stage, operation->response);
		break;
	case OPERATION_STORE:
	case OPERATION_ATOMIC_STORE:
	case OPERATION_FAILED_STORE:
		store(stage, operation->response, kind);
		break;
	case OPERATION_SYNC:
		wait_for_stores(stage, CAUSE_STORE_BUFFER);
		break;
	case OPERATION_LOAD_FAULT:
	case OPERATION_STORE_FAULT:
	case OPERATION_BUS_ERROR:
		fault(stage, kind);
		break;
	default:
		access_spr(stage, kind, previous);
	}
}

struct occupancy_times memory_occupy(const struct mor1kx_step *step, struct data_port *port,
				     const struct memory_op *operation, int32_t entry,
				     struct cost *cost)
{
	struct occupancy stage = { step, port, cost->cycles, entry, { .request = LONG_AGO } };

	run(&stage, operation);
	stage.times.done = stage.now;
	return stage.times;
}

/* Logs what the operation has added to the data port's use of the bus. */
static void log_data_tenure(const struct mor1kx_step *step, const struct memory_op *operation,
			    const struct data_port *before, const struct data_port *after,
			    int32_t request)
{
	const bool is_new = request != LONG_AGO;

	if (after->bus.holder != MASTER_DATA || after->bus.released == before->bus.released)
		return;
	log_tenure(step->insn,
		   (struct logged_tenure){
			   operation->kind == OPERATION_LOAD ? TENURE_LOAD : TENURE_STORES, request,
			   is_new ? bus_grant(step->config, before->bus, MASTER_DATA, request)
				  : before->bus.released,
			   after->bus.released });
}

/* A held operation is logged when it is first timed, unless it is a store, which does not wait. */
static struct occupancy_times run_and_log(struct mor1kx_step *step,
					  const struct memory_op *operation, int32_t entry,
					  struct cost *cost)
{
	const struct data_port before = step->pipeline->data;
	const struct occupancy_times times =
		memory_occupy(step, &step->pipeline->data, operation, entry, cost);

	if (operation->kind != OPERATION_NONE)
		log_operation(step, &before, operation, entry, times);
	if (UNLIKELY(step->insn->tenures) &&
	    (operation != &step->pipeline->pending || operation->kind == OPERATION_STORE))
		log_data_tenure(step, operation, &before, &step->pipeline->data, times.request);
	return times;
}

int32_t memory_run(struct mor1kx_step *step, const struct memory_op *operation, int32_t entry,
		   struct cost *cost)
{
	struct mor1kx_state *pipeline = step->pipeline;
	const struct occupancy_times times =
		step->config->arbiter == ARBITER_NONE
			? memory_occupy(step, &pipeline->data, operation, entry, cost)
			: run_and_log(step, operation, entry, cost);

	if (times.uses_line_beside)
		pipeline->data.promoted =
			request_at(step, REQUEST_USE_LINE_BESIDE, 0) == OUTCOME_PROMOTED;
	if (operation->kind == OPERATION_ICACHE_INVALIDATE && pipeline->fetch.enabled)
		pipeline->fetch.bypass_at = times.done;
	if (pipeline->data.spr_access == OPERATION_IMMU_WRITE && step->insn->flags & BLOCK_IMMU)
		pipeline->fetch.busy_at = times.done;
	return times.done;
}

int32_t memory_dry_run(const struct mor1kx_step *step, const struct memory_op *operation,
		       int32_t entry)
{
	struct data_port copy = step->pipeline->data;
	const struct occupancy_times times =
		memory_occupy(step, &copy, operation, entry, step->cost);

	if (UNLIKELY(step->insn->tenures) && operation->kind != OPERATION_STORE)
		log_data_tenure(step, operation, &step->pipeline->data, &copy, times.request);
	return times.done;
}
