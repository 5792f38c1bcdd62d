/* mor1kx's fetch stage: when words arrive from the bus or the I-cache. stages.h has the terms. */
#include "cpu/timing/mor1kx/stages.h"

enum {
	ENABLE_DELAY = 2,
	DISABLE_DELAY = 1,
};

void fetch_switch_cache(struct fetch_port *port)
{
	port->enabled = !port->enabled;
	port->switch_at = port->enabled ? ENABLE_DELAY : DISABLE_DELAY;
}

uint32_t fetch_paddr(const struct mor1kx_step *step, int32_t offset)
{
	const struct timed_insn *insn = step->insn;
	bool other_page = ((insn->pc + (uint32_t)offset) ^ insn->pc) >> PAGE_BITS;

	if (offset == OFFSET_UNKNOWN)
		return PADDR_UNKNOWN | (insn->paddr & PADDR_UNCACHED);
	if (other_page && insn->flags & BLOCK_IMMU && !(insn->paddr & PADDR_UNCACHED))
		return PADDR_UNKNOWN;
	return insn->paddr + (uint32_t)offset;
}

bool fetch_is_cached(const struct mor1kx_step *step, uint32_t paddr, int32_t cycle)
{
	const struct fetch_port *port = &step->pipeline->fetch;

	return (cycle >= port->switch_at) == port->enabled && !(paddr & PADDR_UNCACHED);
}

/*
 * Takes the bus for a fetch that goes there in cycle `start`, and returns the cycle of the grant.
 * Adds the time of an L2 miss to the response. A read-bursting port registers its request.
 */
static ALWAYS_INLINE int32_t start_transaction(struct mor1kx_step *step,
					       enum cache_request l2_request, uint32_t paddr,
					       int32_t start, uint32_t *response)
{
	const struct timing_config *config = step->config;
	const int32_t request = start + 1 + (config->ibus == BUS_READ_BURSTING);
	const int32_t granted =
		config->arbiter == ARBITER_NONE ? request : fetch_claim_bus(step, request);
	const uint32_t traffic =
		hierarchy_exists(&config->hierarchy) ? request_at(step, l2_request, paddr) : 0;

	step->fetch_wait += granted - request;
	log_tenure(step->insn, (struct logged_tenure){ TENURE_FETCH, request, granted, granted });
	if (traffic)
		*response |= finish_l2_request(config, step->probe, MASTER_FETCH, traffic, granted,
					       step->cost);
	return granted;
}

static inline void end_transaction(struct mor1kx_step *step, int32_t acknowledged)
{
	struct tenure_log *log = step->insn->tenures;

	if (UNLIKELY(log))
		log->tenures[log->count - 1].released = acknowledged + 1;
	if (step->config->arbiter != ARBITER_NONE)
		fetch_release_bus(step, acknowledged);
}

/*
 * Reads one word, and returns the cycle in which fetch has it. A read-bursting port has by then
 * asked for the next word too, and keeps the bus until that comes.
 */
static int32_t read_from_bus(struct mor1kx_step *step, uint32_t paddr, int32_t start)
{
	uint32_t known = is_unknown(paddr) ? step->insn->paddr : paddr;
	uint32_t response = request_at(step, REQUEST_FETCH_DELAY, known);
	int32_t acknowledged = start_transaction(step, REQUEST_L2_READ, known, start, &response);

	acknowledged += response_latency(response);
	end_transaction(step, acknowledged + (step->config->ibus == BUS_READ_BURSTING));
	return acknowledged + 1;
}

static uint32_t look_up(struct mor1kx_step *step, uint32_t paddr, int32_t start)
{
	const struct fetch_port *port = &step->pipeline->fetch;
	enum cache_request request = REQUEST_FETCH;

	if (is_unknown(paddr))
		return OUTCOME_HIT;
	if (start <= port->refill.end)
		request = REQUEST_FETCH_DURING_REFILL;
	else if (port->promoted && !is_frozen(step, start))
		request = REQUEST_FETCH_AFTER_PROMOTION;
	else if (!port->enabled) /* acts as a fetch, but the timing memo never omits it */
		request = REQUEST_PREFETCH_INSTRUCTIONS;
	return request_at(step, request, paddr);
}

/* Wakes the I-cache. Returns the first cycle from `start` on that allows an ordinary look-up. */
static int32_t wake(struct mor1kx_step *step, int32_t start)
{
	struct fetch_port *port = &step->pipeline->fetch;

	if (!port->asleep)
		return start;
	port->asleep = false;
	return thawed(step, thawed(step, later(start, port->refill.end + 1)) + 1);
}

static int32_t arrival_from_refill(const struct mor1kx_step *step, uint32_t position, int32_t start)
{
	return thawed(step,
		      later(start, refill_word_usable(&step->config->icache,
						      step->pipeline->fetch.refill, position)));
}

static int32_t fetch_from_refill(struct mor1kx_step *step, uint32_t position, int32_t start)
{
	int32_t cycle = arrival_from_refill(step, position, start);

	return cycle <= step->pipeline->fetch.refill.end ? cycle : wake(step, start);
}

/* The cycle of delivery. A hit may begin at `start`; a wake or a refill, only at `requested`. */
static int32_t fetch_cached(struct mor1kx_step *step, uint32_t paddr, int32_t start,
			    int32_t requested)
{
	struct fetch_port *port = &step->pipeline->fetch;
	uint32_t response = look_up(step, paddr, start);
	enum cache_outcome outcome = response_outcome(response);

	port->promoted = outcome == OUTCOME_PROMOTED;
	if (outcome == OUTCOME_IN_REFILL)
		return fetch_from_refill(step, response_detail(response), start);
	if (outcome != OUTCOME_MISS)
		return port->asleep ? wake(step, requested) : start;

	int32_t missed = wake(step, requested);

	step->cost->event_counts[EVENT_COUNTER_IMISS]++;
	int32_t granted =
		start_transaction(step, REQUEST_L2_ICACHE_REFILL, paddr, missed, &response);

	port->refill = plan_refill(&step->config->icache, step->config->ibus, granted, response);
	end_transaction(step, port->refill.end);
	port->asleep = true;
	return fetch_from_refill(step, 0, missed);
}

static ALWAYS_INLINE int32_t fetch_any(struct mor1kx_step *step, uint32_t paddr, int32_t start,
				       int32_t requested)
{
	struct fetch_port *port = &step->pipeline->fetch;
	bool bypass = port->bypass_at != LONG_AGO && start >= port->bypass_at;

	/* A word that comes off the bus in a frozen cycle is lost, and is fetched again. */
	while (bypass || !fetch_is_cached(step, paddr, start)) {
		int32_t arrival =
			read_from_bus(step, paddr, later(requested, port->refill.end + 1));

		port->asleep = !bypass;
		port->promoted = false;
		if (bypass)
			port->bypass_at = LONG_AGO;
		if (!is_frozen(step, arrival))
			return arrival;
		start = requested = step->thawed_at;
		bypass = false;
	}
	return fetch_cached(step, paddr, start, requested);
}

int32_t fetch_word(struct mor1kx_step *step, uint32_t paddr, int32_t start)
{
	return fetch_any(step, paddr, start, start);
}

int32_t fetch_before(struct mor1kx_step *step, uint32_t paddr, int32_t start, int32_t limit)
{
	struct fetch_port *port = &step->pipeline->fetch;

	if (start >= limit)
		return limit;
	if (!port->asleep || !fetch_is_cached(step, paddr, start))
		return fetch_word(step, paddr, start);
	if (start <= port->refill.end && !is_unknown(paddr)) {
		uint32_t response = request_at(step, REQUEST_FETCH_IF_IN_REFILL, paddr);
		int32_t cycle = arrival_from_refill(step, response_detail(response), start);

		if (response != OUTCOME_ABSENT && cycle <= port->refill.end)
			return cycle;
	}
	if (thawed(step, later(start, port->refill.end + 1)) >= limit)
		return limit;
	start = wake(step, start);
	return start < limit ? fetch_word(step, paddr, start) : limit;
}

bool fetch_is_ready(struct mor1kx_step *step, uint32_t paddr, int32_t cycle)
{
	const struct fetch_port *port = &step->pipeline->fetch;

	if (is_unknown(paddr))
		return !port->asleep;
	if (cycle > port->refill.end)
		return !port->asleep &&
		       request_at(step, REQUEST_FETCH_IF_PRESENT, paddr) != OUTCOME_ABSENT;

	uint32_t response = request_at(step, REQUEST_FETCH_IF_IN_REFILL, paddr);

	return response != OUTCOME_ABSENT &&
	       cycle >= refill_word_usable(&step->config->icache, port->refill,
					   response_detail(response));
}

/* A faulting fetch ends at once if the I-cache happens to hit, and otherwise a cycle later. */
static int32_t fetch_fault(struct mor1kx_step *step, int32_t start)
{
	const struct timed_insn *insn = step->insn;

	if (step->pipeline->fetch.enabled &&
	    fetch_is_ready(step, insn->pc & UNTRANSLATED_BITS, start))
		return start;
	return is_frozen(step, start + 1) ? step->thawed_at + 1 : start + 1;
}

/* As fetch_fault, just after l.rfe, when even a faulting fetch wakes or fills the I-cache. */
static int32_t flushed_fetch_fault(struct mor1kx_step *step, int32_t start)
{
	struct fetch_port *port = &step->pipeline->fetch;
	int32_t cycle = fetch_fault(step, start);

	if (!port->enabled || cycle == start || start <= port->refill.end)
		return cycle;
	if (port->asleep)
		port->asleep = false;
	else
		fetch_word(step, step->insn->pc & UNTRANSLATED_BITS, start);
	return cycle;
}

int32_t fetch_instruction(struct mor1kx_step *step)
{
	const struct timed_insn *insn = step->insn;
	struct fetch_port *port = &step->pipeline->fetch;
	int32_t start = thawed(step, port->start + (int32_t)insn->itlb_walk);
	enum restart restart = port->restart;

	port->restart = RESTART_NONE;
	if (UNLIKELY(start == port->busy_at))
		start = thawed(step, start + 1);
	if (UNLIKELY(insn->flags & BLOCK_FETCH_FAULT)) {
		if (restart == RESTART_RETURN)
			start = flushed_fetch_fault(step, start) + 1;
		return fetch_fault(step, start);
	}
	/* The first fetch after l.rfe is flushed with the rest, and is then made again. */
	if (UNLIKELY(restart == RESTART_RETURN))
		start = fetch_word(step, insn->paddr, start) + 1;
	return fetch_any(step, insn->paddr, start, start + (restart == RESTART_VECTOR));
}

static int32_t waste_uncached(struct mor1kx_step *step, int32_t start)
{
	if (!is_frozen(step, start + 1))
		return start;

	int32_t arrival = read_from_bus(step, step->insn->paddr, start);

	return is_frozen(step, arrival) ? start : arrival + 1;
}

int32_t fetch_waste(struct mor1kx_step *step, uint32_t paddr, int32_t start)
{
	step->pipeline->fetch.promoted = false;
	if (!fetch_is_cached(step, paddr, start))
		return waste_uncached(step, start);
	while (!fetch_is_ready(step, paddr, start)) {
		if (!is_frozen(step, start + 1))
			return thawed(step, start + 2);
		start = step->thawed_at;
	}
	return thawed(step, start + 1);
}
