#include "cpu/timing/memo/request_filter.h"

struct sieve sieve_start(const struct memo_path *path, const struct cache *icache, uint32_t dirt)
{
	return (struct sieve){ path, icache, dirt, CACHE_NO_LINE, CACHE_NO_LINE, CACHE_NO_LINE };
}

/* Once a question that is kept may have changed a cache, the code's checks no longer hold. */
bool sieve_keeps_data(struct sieve *sieve, enum question question)
{
	if (!is_quiet_data_question(question))
		sieve->dirt |= MEMO_DATA_DIRTY;
	return sieve->dirt & MEMO_DATA_DIRTY;
}

static bool is_surely_recent(const struct sieve *sieve, uint32_t line)
{
	const struct memo_path *path = sieve->path;

	for (uint32_t i = 0; i < path->guarded_count && !(sieve->dirt & MEMO_FETCH_DIRTY); i++)
		if (path->guarded_lines[i] == line)
			return true;
	return line == sieve->recent_line;
}

static bool upsets_order(const struct sieve *sieve, enum question question)
{
	return question == QUESTION_FETCH_DURING_REFILL && sieve->icache->ways > 2;
}

static bool is_foregone(const struct sieve *sieve, enum question question, uint32_t line)
{
	bool knows_refill = sieve->refilled_line != CACHE_NO_LINE;

	switch (question) {
	case QUESTION_FETCH_IF_IN_REFILL:
		return knows_refill;
	case QUESTION_FETCH_DURING_REFILL:
		return knows_refill && !upsets_order(sieve, question) &&
		       (line == sieve->refilled_line || is_surely_recent(sieve, line));
	case QUESTION_FETCH_AFTER_PROMOTION:
		/* It takes the promotion back and makes it again. */
		return line == sieve->promoted_line;
	default:
		return is_surely_recent(sieve, line);
	}
}

static bool may_change_cache(const struct sieve *sieve, enum question question,
			     enum outcome outcome)
{
	return question == QUESTION_FETCH_AFTER_PROMOTION || upsets_order(sieve, question) ||
	       outcome == OUTCOME_PROMOTED || outcome == OUTCOME_MISS ||
	       (outcome == OUTCOME_HIT && !sieve->icache->exact);
}

static bool keeps_fetch(struct sieve *sieve, enum question question, uint32_t line,
			enum outcome outcome)
{
	if (is_foregone(sieve, question, line))
		return false;
	if (may_change_cache(sieve, question, outcome)) {
		sieve->dirt |= MEMO_FETCH_DIRTY;
		sieve->recent_line = CACHE_NO_LINE;
		sieve->promoted_line = outcome == OUTCOME_PROMOTED ? line : CACHE_NO_LINE;
	}
	if (outcome == OUTCOME_MISS || outcome == OUTCOME_IN_REFILL)
		sieve->refilled_line = line;
	if (outcome != OUTCOME_IN_REFILL && outcome != OUTCOME_ABSENT &&
	    cache_use_makes_recent(sieve->icache))
		sieve->recent_line = line;
	return true;
}

bool sieve_keeps_at(struct sieve *sieve, enum question question, uint32_t location, uint32_t answer)
{
	switch (question) {
	case QUESTION_FETCH_DELAY:
		return false;
	case QUESTION_FETCH:
	case QUESTION_FETCH_AFTER_PROMOTION:
	case QUESTION_FETCH_DURING_REFILL:
	case QUESTION_FETCH_IF_PRESENT:
	case QUESTION_FETCH_IF_IN_REFILL:
		return keeps_fetch(sieve, question, location >> sieve->icache->line_bits,
				   answer_outcome(answer));
	case QUESTION_INSTRUCTION_WORD:
	case QUESTION_PREDICTION:
	case QUESTION_BRANCH_TAKEN:
	case QUESTION_BRANCH_NOT_TAKEN:
		return true;
	case QUESTION_USE_LINE_BESIDE:
		return sieve_keeps_data(sieve, question);
	default:
		*sieve = sieve_start(sieve->path, sieve->icache, MEMO_ANY_DIRT);
		return true;
	}
}
