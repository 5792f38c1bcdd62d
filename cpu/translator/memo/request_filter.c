#include "cpu/translator/memo/request_filter.h"

struct request_filter filter_start(const struct memo_path *path, const struct cache *icache,
				   uint32_t failed_guards)
{
	return (struct request_filter){ path,	       icache,	      failed_guards,
					CACHE_NO_LINE, CACHE_NO_LINE, CACHE_NO_LINE };
}

/* Once a request that is kept may have changed a cache, the guards prove nothing more. */
bool filter_keeps_data(struct request_filter *filter, enum cache_request request)
{
	if (request >= REQUEST_L2_READ) /* no guard covers the L2, and it changes no L1 cache */
		return true;
	if (!is_guarded_data_request(request))
		filter->failed_guards |= DATA_GUARD_FAILED;
	return filter->failed_guards & DATA_GUARD_FAILED;
}

static bool is_surely_recent(const struct request_filter *filter, uint32_t line)
{
	const struct memo_path *path = filter->path;

	for (uint32_t i = 0;
	     i < path->guarded_count && !(filter->failed_guards & FETCH_GUARD_FAILED); i++)
		if (path->guarded_lines[i] == line)
			return true;
	return line == filter->recent_line;
}

static bool upsets_order(const struct request_filter *filter, enum cache_request request)
{
	return request == REQUEST_FETCH_DURING_REFILL && filter->icache->ways > 2;
}

static bool is_redundant(const struct request_filter *filter, enum cache_request request,
			 uint32_t line)
{
	bool knows_refill = filter->refilled_line != CACHE_NO_LINE;

	switch (request) {
	case REQUEST_FETCH_IF_IN_REFILL:
		return knows_refill;
	case REQUEST_FETCH_DURING_REFILL:
		return knows_refill && !upsets_order(filter, request) &&
		       (line == filter->refilled_line || is_surely_recent(filter, line));
	case REQUEST_FETCH_AFTER_PROMOTION:
		/* The request undoes the promotion of this line, and makes it again. */
		return line == filter->promoted_line;
	default:
		return is_surely_recent(filter, line);
	}
}

static bool may_change_cache(const struct request_filter *filter, enum cache_request request,
			     enum cache_outcome outcome)
{
	return request == REQUEST_FETCH_AFTER_PROMOTION || upsets_order(filter, request) ||
	       outcome == OUTCOME_PROMOTED || outcome == OUTCOME_MISS ||
	       (outcome == OUTCOME_HIT && !filter->icache->exact);
}

static bool keeps_fetch(struct request_filter *filter, enum cache_request request, uint32_t line,
			enum cache_outcome outcome)
{
	if (is_redundant(filter, request, line))
		return false;
	if (may_change_cache(filter, request, outcome)) {
		filter->failed_guards |= FETCH_GUARD_FAILED;
		filter->recent_line = CACHE_NO_LINE;
		filter->promoted_line = outcome == OUTCOME_PROMOTED ? line : CACHE_NO_LINE;
	}
	if (outcome == OUTCOME_MISS || outcome == OUTCOME_IN_REFILL)
		filter->refilled_line = line;
	if (outcome != OUTCOME_IN_REFILL && outcome != OUTCOME_ABSENT &&
	    cache_use_makes_recent(filter->icache))
		filter->recent_line = line;
	return true;
}

bool filter_keeps_at(struct request_filter *filter, enum cache_request request, uint32_t paddr,
		     uint32_t response)
{
	switch (request) {
	case REQUEST_FETCH_DELAY:
		return false;
	case REQUEST_FETCH:
	case REQUEST_FETCH_AFTER_PROMOTION:
	case REQUEST_FETCH_DURING_REFILL:
	case REQUEST_FETCH_IF_PRESENT:
	case REQUEST_FETCH_IF_IN_REFILL:
		return keeps_fetch(filter, request, paddr >> filter->icache->line_bits,
				   response_outcome(response));
	case REQUEST_INSTRUCTION_WORD:
	case REQUEST_L2_READ:
	case REQUEST_L2_ICACHE_REFILL:
	case REQUEST_TRANSFER:
	case REQUEST_PREDICTION:
	case REQUEST_BRANCH_TAKEN:
	case REQUEST_BRANCH_NOT_TAKEN:
		return true;
	case REQUEST_USE_LINE_BESIDE:
		return filter_keeps_data(filter, request);
	default:
		*filter = filter_start(filter->path, filter->icache, ANY_GUARD_FAILED);
		return true;
	}
}
