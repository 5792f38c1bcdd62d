#include "cpu/translator/memo/request_filter.h"

#include "cpu/core/internal.h"
#include "cpu/timing/responses.h"

struct request_filter filter_start(struct cpu *cpu, const struct memo_path *path, uint64_t key,
				   struct cache_facts facts)
{
	return (struct request_filter){
		.cpu = cpu,
		.path = path,
		.key = key,
		.facts = facts,
		.unconfirmed = { path->guard_counts[SIDE_FETCH], path->guard_counts[SIDE_DATA] },
		.l2_may_differ = key & key_flag(KEY_DEFERRED_L2),
		.recent_line = CACHE_NO_LINE,
	};
}

static enum cache_side side_of_request(enum cache_request request)
{
	switch (request) {
	case REQUEST_FETCH:
	case REQUEST_FETCH_AFTER_PROMOTION:
	case REQUEST_FETCH_DURING_REFILL:
	case REQUEST_FETCH_IF_PRESENT:
	case REQUEST_FETCH_IF_IN_REFILL:
	case REQUEST_PREFETCH_INSTRUCTIONS:
	case REQUEST_INVALIDATE_ICACHE_LINE:
	case REQUEST_INVALIDATE_ICACHE_SET:
		return SIDE_FETCH;
	case REQUEST_LOAD:
	case REQUEST_LOAD_AFTER_PROMOTION:
	case REQUEST_LOAD_DURING_REFILL:
	case REQUEST_USE_LINE_BESIDE:
	case REQUEST_WRITE_AFTER_PROMOTION:
	case REQUEST_WRITE_DURING_REFILL:
	case REQUEST_WRITE_AND_USE:
	case REQUEST_PREFETCH_DATA:
	case REQUEST_INVALIDATE_DCACHE_LINE:
	case REQUEST_INVALIDATE_DCACHE_SET:
		return SIDE_DATA;
	default:
		return SIDE_COUNT;
	}
}

static bool guards_hold(const struct request_filter *filter, enum cache_side side)
{
	return !filter->is_undone[side] && !(filter->key & key_flag(KEY_DEFERRED + side));
}

/* Whether this load's guard is the next to be confirmed. */
static bool is_due(const struct request_filter *filter, uint32_t left)
{
	return guards_hold(filter, SIDE_DATA) && left && left == filter->unconfirmed[SIDE_DATA];
}

static enum guard_result result_of_load(const struct request_filter *filter, uint32_t left)
{
	return key_result(filter->key, slot_of_guard(SIDE_DATA, left - 1));
}

/* With more ways, such a load changes the order of another set: see disturb_refill. */
static bool knows_data_refill(const struct request_filter *filter)
{
	return filter->facts.is_refilling[SIDE_DATA] && filter->cpu->timed_memory.dcache.ways <= 2;
}

static bool answers_load(struct request_filter *filter, enum cache_request request, uint32_t left,
			 uint32_t *response)
{
	struct timed_memory *memory = &filter->cpu->timed_memory;
	bool during_refill = request == REQUEST_LOAD_DURING_REFILL;
	enum guard_result found;

	if (!is_due(filter, left))
		return false;
	found = result_of_load(filter, left);
	if (during_refill &&
	    (!knows_data_refill(filter) || found == FOUND_OLDER || found == FOUND_REFILLED))
		return false;
	filter->unconfirmed[SIDE_DATA]--;
	filter->facts.is_refilling[SIDE_DATA] |= found == FOUND_ABSENT;
	if (found == FOUND_ABSENT)
		*response = miss_response(memory, memory->bus->main->base);
	else if (found == FOUND_OLDER)
		*response = OUTCOME_PROMOTED;
	else
		*response = during_refill ? RESPONSE_BESIDE_RECENT : OUTCOME_HIT;
	return true;
}

/* A load from the line being refilled changes nothing. Only a later miss alters its response. */
static bool only_asks_position(const struct request_filter *filter, enum cache_request request,
			       uint32_t left)
{
	if (request != REQUEST_LOAD_DURING_REFILL || !is_due(filter, left) ||
	    !knows_data_refill(filter) || result_of_load(filter, left) != FOUND_REFILLED)
		return false;
	while (--left)
		if (result_of_load(filter, left) == FOUND_ABSENT)
			return false;
	return true;
}

enum cache_side filter_side_to_undo(struct request_filter *filter, enum cache_request request,
				    uint32_t left)
{
	if (!only_asks_position(filter, request, left))
		return side_of_request(request);
	filter->unconfirmed[SIDE_DATA]--;
	return SIDE_COUNT;
}

bool filter_answers_data(struct request_filter *filter, enum cache_request request, uint32_t left,
			 uint32_t *response)
{
	const struct region *main = filter->cpu->bus->main;

	switch (request) {
	case REQUEST_LOAD:
	case REQUEST_LOAD_DURING_REFILL:
		return answers_load(filter, request, left, response);
	case REQUEST_READ_DELAY:
	case REQUEST_WRITE_DELAY:
		if (filter->key & key_flag(KEY_DEFERRED_DELAYS))
			return false;
		*response = make_response(OUTCOME_MEMORY, request == REQUEST_READ_DELAY
								  ? main->read_delay
								  : main->write_delay);
		return true;
	case REQUEST_L2_WRITE:
		*response = 0;
		return !filter->l2_may_differ;
	default:
		return false;
	}
}

static const struct cache *icache_of(const struct request_filter *filter)
{
	return &filter->cpu->timed_memory.icache;
}

static void note_fetch(struct request_filter *filter, uint32_t paddr, enum cache_outcome outcome)
{
	const struct cache *cache = icache_of(filter);
	uint32_t line = paddr >> cache->line_bits;

	if (outcome == OUTCOME_IN_REFILL || outcome == OUTCOME_ABSENT)
		return;
	if (outcome != OUTCOME_HIT || !cache->exact)
		filter->facts.promoted_line = outcome == OUTCOME_PROMOTED ? line : CACHE_NO_LINE;
	filter->recent_line = cache_use_makes_recent(cache) ? line : CACHE_NO_LINE;
	if (outcome == OUTCOME_MISS) {
		filter->facts.is_refilling[SIDE_FETCH] = filter->facts.has_own_order = true;
		filter->facts.fetch_missed = paddr;
	}
}

/* The line's index among the path's own, which is at least their count for any other. */
static uint32_t line_index(const struct request_filter *filter, uint32_t paddr)
{
	uint32_t line_bits = icache_of(filter)->line_bits;

	return (paddr >> line_bits) - (filter->path->paddr >> line_bits);
}

static uint32_t next_line(const struct request_filter *filter)
{
	return filter->path->guard_counts[SIDE_FETCH] - filter->unconfirmed[SIDE_FETCH];
}

static enum guard_result result_of_next_line(const struct request_filter *filter)
{
	return key_result(filter->key,
			  slot_of_guard(SIDE_FETCH, filter->unconfirmed[SIDE_FETCH] - 1));
}

/* The target's guard runs after all look-ups of the block's own lines. */
static bool answers_target(const struct request_filter *filter, bool fills, uint32_t paddr,
			   uint32_t *response)
{
	const struct memo_path *path = filter->path;
	const enum guard_result found = key_result(filter->key, TARGET_SLOT);

	if (!path->has_target || (path->target ^ paddr) >> icache_of(filter)->line_bits)
		return false;
	*response = found == FOUND_RECENT ? OUTCOME_HIT : OUTCOME_ABSENT;
	return !filter->unconfirmed[SIDE_FETCH] &&
	       (found == FOUND_RECENT || (found == FOUND_ABSENT && !fills));
}

static bool answers_look_up(struct request_filter *filter, bool fills, uint32_t paddr,
			    uint32_t *response)
{
	uint32_t index = line_index(filter, paddr);
	uint32_t next = next_line(filter);
	enum guard_result found;

	*response = OUTCOME_HIT;
	if (paddr >> icache_of(filter)->line_bits == filter->recent_line)
		return true;
	if (!guards_hold(filter, SIDE_FETCH))
		return false;
	if (index >= filter->path->guard_counts[SIDE_FETCH])
		return answers_target(filter, fills, paddr, response);
	/* An earlier line is still recent unless a later one has come to its set. */
	if (index != next)
		return index < next && next - index <= icache_of(filter)->sets;
	found = result_of_next_line(filter);
	if (found == FOUND_ABSENT && !fills) {
		*response = OUTCOME_ABSENT;
		return true;
	}
	if (found == FOUND_ABSENT && paddr != guarded_paddr(filter->cpu, filter->path, index))
		return false;
	if (found != FOUND_RECENT)
		*response = found == FOUND_OLDER ? OUTCOME_PROMOTED
						 : miss_response(&filter->cpu->timed_memory, paddr);
	filter->unconfirmed[SIDE_FETCH]--;
	note_fetch(filter, paddr, response_outcome(*response));
	/* The promotion may have been silent. */
	if (found == FOUND_RECENT)
		filter->facts.promoted_line = CACHE_NO_LINE;
	return true;
}

static bool shares_set(const struct request_filter *filter, uint32_t paddr, uint32_t line)
{
	const struct cache *cache = icache_of(filter);

	return !((paddr >> cache->line_bits ^ line) & (cache->sets - 1));
}

/* For a request that changes nothing, in a line that may be the next of the path's. */
static void confirm_if_recent(struct request_filter *filter, uint32_t paddr)
{
	if (guards_hold(filter, SIDE_FETCH) && filter->unconfirmed[SIDE_FETCH] &&
	    line_index(filter, paddr) == next_line(filter) &&
	    result_of_next_line(filter) == FOUND_RECENT)
		filter->unconfirmed[SIDE_FETCH]--;
}

static bool answers_after_promotion(struct request_filter *filter, uint32_t paddr,
				    uint32_t *response)
{
	uint32_t promoted = filter->facts.promoted_line;

	if (promoted == CACHE_NO_LINE)
		return false;
	if (!shares_set(filter, paddr, promoted))
		return answers_look_up(filter, true, paddr, response);
	if (paddr >> icache_of(filter)->line_bits != promoted)
		return false;
	/* The request undoes the promotion of this line, and makes it again. */
	*response = OUTCOME_PROMOTED;
	confirm_if_recent(filter, paddr);
	return true;
}

static bool answers_during_refill(struct request_filter *filter, uint32_t paddr, uint32_t *response)
{
	uint32_t refilled = filter->facts.fetch_missed >> icache_of(filter)->line_bits;

	/* See disturb_refill. */
	if (icache_of(filter)->ways > 2 &&
	    !(filter->facts.has_own_order && shares_set(filter, paddr, refilled)))
		return false;
	*response = position_in_refill(icache_of(filter), filter->facts.fetch_missed, paddr);
	if (*response == OUTCOME_ABSENT)
		return answers_look_up(filter, true, paddr, response);
	confirm_if_recent(filter, paddr);
	return true;
}

bool filter_answers_at(struct request_filter *filter, enum cache_request request, uint32_t paddr,
		       uint32_t *response)
{
	switch (request) {
	case REQUEST_FETCH_DELAY:
		*response = timed_memory_respond(&filter->cpu->timed_memory, request, paddr);
		return true;
	case REQUEST_FETCH:
	case REQUEST_FETCH_IF_PRESENT:
		return answers_look_up(filter, request == REQUEST_FETCH, paddr, response);
	case REQUEST_FETCH_AFTER_PROMOTION:
		return answers_after_promotion(filter, paddr, response);
	case REQUEST_FETCH_DURING_REFILL:
		return filter->facts.is_refilling[SIDE_FETCH] &&
		       answers_during_refill(filter, paddr, response);
	case REQUEST_FETCH_IF_IN_REFILL:
		*response =
			position_in_refill(icache_of(filter), filter->facts.fetch_missed, paddr);
		return filter->facts.is_refilling[SIDE_FETCH];
	default:
		return false;
	}
}

void filter_note(struct request_filter *filter, enum cache_request request, uint32_t paddr,
		 uint32_t response)
{
	enum cache_side side = side_of_request(request);

	filter->l2_may_differ |= request >= REQUEST_L2_READ;
	if (side == SIDE_DATA)
		filter->facts.is_refilling[SIDE_DATA] |= response_outcome(response) == OUTCOME_MISS;
	if (side != SIDE_FETCH)
		return;
	filter->recent_line = filter->facts.promoted_line = CACHE_NO_LINE;
	if (request == REQUEST_FETCH_DURING_REFILL && icache_of(filter)->ways > 2)
		filter->facts.has_own_order = false;
	if (request != REQUEST_INVALIDATE_ICACHE_LINE && request != REQUEST_INVALIDATE_ICACHE_SET)
		note_fetch(filter, paddr, response_outcome(response));
}
