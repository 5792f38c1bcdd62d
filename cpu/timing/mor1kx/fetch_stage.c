/* When instructions arrive: from the bus, from the I-cache, or from a line that is being filled. */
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

uint32_t fetch_location(const struct step *step, int32_t offset)
{
	const struct timed_insn *insn = step->insn;
	bool other_page = ((insn->pc + (uint32_t)offset) ^ insn->pc) >> PAGE_BITS;

	if (offset == OFFSET_UNKNOWN)
		return LOCATION_UNKNOWN | (insn->location & LOCATION_UNCACHED);
	if (other_page && insn->flags & BLOCK_IMMU && !(insn->location & LOCATION_UNCACHED))
		return LOCATION_UNKNOWN;
	return insn->location + (uint32_t)offset;
}

bool fetch_is_cached(const struct step *step, uint32_t location, int32_t cycle)
{
	const struct fetch_port *port = &step->pipeline->fetch;

	return (cycle >= port->switch_at) == port->enabled && !(location & LOCATION_UNCACHED);
}

static int32_t bus_cycles(const struct step *step, uint32_t location)
{
	uint32_t known = is_unknown(location) ? step->insn->location : location;

	return answer_latency(ask_at(step, QUESTION_FETCH_DELAY, known)) + BUS_OVERHEAD;
}

static uint32_t look_up(struct step *step, uint32_t location, int32_t start)
{
	const struct fetch_port *port = &step->pipeline->fetch;
	enum question question = QUESTION_FETCH;

	if (is_unknown(location))
		return OUTCOME_HIT;
	if (start <= port->refill_end)
		question = QUESTION_FETCH_DURING_REFILL;
	else if (port->promoted && !is_frozen(step, start))
		question = QUESTION_FETCH_AFTER_PROMOTION;
	else if (!port->enabled)
		question = QUESTION_PREFETCH_INSTRUCTIONS; /* never quiet, as nobody expects it */
	return ask_at(step, question, location);
}

/* The first cycle from `start` on in which an ordinary look-up can be made. */
static int32_t wake(struct step *step, int32_t start)
{
	struct fetch_port *port = &step->pipeline->fetch;

	if (!port->asleep)
		return start;
	port->asleep = false;
	return thawed(step, thawed(step, later(start, port->refill_end + 1)) + 1);
}

static int32_t arrival_from_refill(const struct step *step, uint32_t place, int32_t start)
{
	int32_t end = step->pipeline->fetch.refill_end;

	return thawed(step, later(start, refill_word_usable(&step->config->icache, end, place)));
}

static int32_t fetch_from_refill(struct step *step, uint32_t place, int32_t start)
{
	int32_t cycle = arrival_from_refill(step, place, start);

	return cycle <= step->pipeline->fetch.refill_end ? cycle : wake(step, start);
}

/* A hit can be had from `start`; waking and refilling have to wait for `request`. */
static int32_t fetch_cached(struct step *step, uint32_t location, int32_t start, int32_t request)
{
	struct fetch_port *port = &step->pipeline->fetch;
	uint32_t answer = look_up(step, location, start);
	enum outcome outcome = answer_outcome(answer);

	port->promoted = outcome == OUTCOME_PROMOTED;
	if (outcome == OUTCOME_IN_REFILL)
		return fetch_from_refill(step, answer_detail(answer), start);
	if (outcome != OUTCOME_MISS)
		return port->asleep ? wake(step, request) : start;

	int32_t missed = wake(step, request);

	step->cost->incidents[INCIDENT_IMISS]++;
	port->refill_end = refill_end(&step->config->icache, missed, answer);
	port->asleep = true;
	return fetch_from_refill(step, 0, missed);
}

static ALWAYS_INLINE int32_t fetch_any(struct step *step, uint32_t location, int32_t start,
				       int32_t request)
{
	struct fetch_port *port = &step->pipeline->fetch;
	bool bypass = port->bypass_at != LONG_AGO && start >= port->bypass_at;

	/* A word that comes off the bus in a frozen cycle is lost, and is fetched again. */
	while (bypass || !fetch_is_cached(step, location, start)) {
		int32_t arrival = later(request, port->refill_end + 1) + bus_cycles(step, location);

		port->asleep = !bypass;
		port->promoted = false;
		if (bypass)
			port->bypass_at = LONG_AGO;
		if (!is_frozen(step, arrival))
			return arrival;
		start = request = step->thawed_at;
		bypass = false;
	}
	return fetch_cached(step, location, start, request);
}

int32_t fetch_word(struct step *step, uint32_t location, int32_t start)
{
	return fetch_any(step, location, start, start);
}

int32_t fetch_before(struct step *step, uint32_t location, int32_t start, int32_t limit)
{
	struct fetch_port *port = &step->pipeline->fetch;

	if (start >= limit)
		return limit;
	if (!port->asleep || !fetch_is_cached(step, location, start))
		return fetch_word(step, location, start);
	if (start <= port->refill_end && !is_unknown(location)) {
		uint32_t answer = ask_at(step, QUESTION_FETCH_IF_IN_REFILL, location);
		int32_t cycle = arrival_from_refill(step, answer_detail(answer), start);

		if (answer != OUTCOME_ABSENT && cycle <= port->refill_end)
			return cycle;
	}
	if (thawed(step, later(start, port->refill_end + 1)) >= limit)
		return limit;
	start = wake(step, start);
	return start < limit ? fetch_word(step, location, start) : limit;
}

bool fetch_is_ready(struct step *step, uint32_t location, int32_t cycle)
{
	const struct fetch_port *port = &step->pipeline->fetch;

	if (is_unknown(location))
		return !port->asleep;
	if (cycle > port->refill_end)
		return !port->asleep &&
		       ask_at(step, QUESTION_FETCH_IF_PRESENT, location) != OUTCOME_ABSENT;

	uint32_t answer = ask_at(step, QUESTION_FETCH_IF_IN_REFILL, location);

	return answer != OUTCOME_ABSENT &&
	       cycle >= refill_word_usable(&step->config->icache, port->refill_end,
					   answer_detail(answer));
}

/* A fetch that the IMMU refuses ends when the cache happens to hit, or else a cycle later. */
static int32_t fetch_fault(struct step *step, int32_t start)
{
	const struct timed_insn *insn = step->insn;

	if (step->pipeline->fetch.enabled &&
	    fetch_is_ready(step, insn->pc & UNTRANSLATED_BITS, start))
		return start;
	return is_frozen(step, start + 1) ? step->thawed_at + 1 : start + 1;
}

/* During l.rfe nothing holds the I-cache back, so even a refused fetch wakes or fills it. */
static int32_t flushed_fetch_fault(struct step *step, int32_t start)
{
	struct fetch_port *port = &step->pipeline->fetch;
	int32_t cycle = fetch_fault(step, start);

	if (!port->enabled || cycle == start || start <= port->refill_end)
		return cycle;
	if (port->asleep)
		port->asleep = false;
	else
		fetch_word(step, step->insn->pc & UNTRANSLATED_BITS, start);
	return cycle;
}

int32_t fetch_instruction(struct step *step)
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
		start = fetch_word(step, insn->location, start) + 1;
	return fetch_any(step, insn->location, start, start + (restart == RESTART_VECTOR));
}

static int32_t waste_uncached(const struct step *step, int32_t start)
{
	if (!is_frozen(step, start + 1))
		return start;

	int32_t arrival = start + bus_cycles(step, step->insn->location);

	return is_frozen(step, arrival) ? start : arrival + 1;
}

int32_t fetch_waste(struct step *step, uint32_t location, int32_t start)
{
	step->pipeline->fetch.promoted = false;
	if (!fetch_is_cached(step, location, start))
		return waste_uncached(step, start);
	while (!fetch_is_ready(step, location, start)) {
		if (!is_frozen(step, start + 1))
			return thawed(step, start + 2);
		start = step->thawed_at;
	}
	return thawed(step, start + 1);
}
