/*
 * Fetches. Blocks wait in a long queue, in which loops show as repeated sequences. Under LRU a
 * sequence leaves the caches the same however often it runs, so one round stands for the rest.
 */
#include "tools/analysis/whatif/feed.h"

/* The owners of the lines settle one round after the lines do. */
enum { SETTLING_ROUNDS = 1, LEAST_ROUNDS = 4, LEAST_BLOCKS = 128 };

static struct code_feed *code_feed_of(struct feed *feed)
{
	return (void *)feed;
}

static const struct trace_block *block_of(const struct code_feed *self,
					  const struct code_plan *plan)
{
	return &self->feed.replay->chunk->codes[plan - feed_plans(&self->feed)].block;
}

static uint32_t owner_of(struct code_feed *self, struct code_plan *plan)
{
	if (plan->owner == UNKNOWN_OWNER) {
		const struct function *function = names_function(
			self->names, names_origin(self->names, block_of(self, plan)));

		plan->owner = function ? function->number : 0;
	}
	return plan->owner;
}

/* Every fetch ages the other lines of its set, so with several ages each one counts. */
static uint32_t next_fetch(const struct code_feed *self, uint32_t offset, uint32_t pc)
{
	uint32_t stride = self->feed.sweep->aged_count ? 4 : SWEEP_LEAST_LINE;

	return offset + stride - (pc + offset) % stride;
}

static void touch_lines(struct code_feed *self, struct code_plan *plan)
{
	uint32_t pc = plan->span.first;

	plan->fetched_in.working_set = self->epochs.working_set;
	for (uint32_t at = 0; at < 4U * plan->count; at = next_fetch(self, at, pc))
		working_set_touch(self->feed.working_set, pc + at);
}

static void evict_lines(struct code_feed *self, struct code_plan *plan)
{
	struct evictions *evictions = self->feed.evictions;
	uint32_t pc = plan->span.first;

	plan->fetched_in.evictions = self->epochs.evictions;
	for (uint32_t at = 0; evictions && at < 4U * plan->count; at = next_fetch(self, at, pc)) {
		self->epochs.evictions += !cache_is_recent(&evictions->cache, pc + at);
		if (evictions_misses(evictions, pc + at))
			evictions_fill(evictions, pc + at, owner_of(self, plan));
	}
}

/* Tells the working set and the eviction counts. False if the cache does not see the block. */
static bool note_block(struct code_feed *self, struct code_plan *plan)
{
	if (plan->fetched_in.working_set != self->epochs.working_set)
		touch_lines(self, plan);
	if (!plan->cache_is_on || !plan->count)
		return false;
	evict_lines(self, plan);
	return true;
}

/* Up to SWEEP_MOST_BLOCKS. If they leave the sweep as it was, they are skipped until it changes. */
static void fetch_batch(struct code_feed *self, uint32_t first, uint32_t end)
{
	struct code_plan *plans = feed_plans(&self->feed);
	struct fetch_span spans[SWEEP_MOST_BLOCKS], *span = spans;
	uint64_t passed = self->passed, epoch = self->epochs.sweep;

	for (size_t at = first; at < end; at++) {
		struct code_plan *plan = &plans[self->waiting[at]];

		plan->fetched_in.sweep = epoch;
		plan->seen_at = passed + at + 1;
		if (LIKELY(plan->fetched_in.evictions == self->epochs.evictions) ||
		    note_block(self, plan))
			*span++ = plan->span;
	}
	self->epochs.sweep += sweep_fetch(self->feed.sweep, spans, (uint32_t)(span - spans));
}

static void fetch_round(struct code_feed *self, uint32_t at, uint32_t period)
{
	for (uint32_t end = at + period; at < end; at += SWEEP_MOST_BLOCKS)
		fetch_batch(self, at, (uint32_t)min_u64(at + SWEEP_MOST_BLOCKS, end));
}

static void weigh(struct code_feed *self, uint64_t weight)
{
	sweep_weigh(self->feed.sweep, weight);
	if (self->feed.evictions)
		self->feed.evictions->weight = weight;
}

/* One round has just run. */
static void fetch_rounds(struct code_feed *self, uint32_t at, uint32_t period, uint32_t rounds)
{
	for (uint32_t i = 0; i < SETTLING_ROUNDS; i++)
		fetch_round(self, at, period);
	weigh(self, rounds - SETTLING_ROUNDS);
	fetch_round(self, at + (rounds - 1) * period, period);
	weigh(self, 1);
}

/* How many blocks from `at` on are those that ran `period` before. */
static uint32_t repeated_blocks(const struct code_feed *self, uint32_t at, uint32_t period)
{
	uint32_t end = at;

	while (end < self->waiting_count && self->waiting[end] == self->waiting[end - period])
		end++;
	return end - at;
}

/* Fetches all whole rounds of a loop that repeats from there, or else a batch. Returns the end. */
static uint32_t fetch_from(struct code_feed *self, uint32_t at)
{
	uint64_t period =
		self->passed + at + 1 - feed_plans(&self->feed)[self->waiting[at]].seen_at;
	uint32_t end = (uint32_t)min_u64(at + SWEEP_MOST_BLOCKS, self->waiting_count);

	if (period && period <= at && !self->feed.sweep->aged_count) {
		uint32_t repeated = repeated_blocks(self, at, (uint32_t)period);

		if (repeated >= LEAST_BLOCKS && repeated >= LEAST_ROUNDS * period) {
			uint32_t rounds = repeated / (uint32_t)period;

			fetch_rounds(self, at, (uint32_t)period, rounds);
			return at + rounds * (uint32_t)period;
		}
		end = (uint32_t)max_u64(end, at + repeated);
	}
	fetch_round(self, at, end - at);
	return end;
}

static void catch_up(struct feed *feed)
{
	struct code_feed *self = code_feed_of(feed);
	const struct code_plan *plans = feed_plans(feed);

	self->epochs.sweep++;
	self->epochs.evictions++;
	self->epochs.working_set++;
	for (uint32_t at = 0; at < self->waiting_count;) {
		if (plans[self->waiting[at]].fetched_in.sweep == self->epochs.sweep)
			at++;
		else
			at = fetch_from(self, at);
	}
	self->passed += self->waiting_count;
	self->waiting_count = 0;
}

static void take(struct feed *feed, const struct block_batch *batch, struct step_range range)
{
	struct code_feed *self = code_feed_of(feed);
	const struct replay_variant *variants = feed->replay->variants;
	uint32_t *to;

	if (self->waiting_count + BATCH_STEPS > WAITING_BLOCKS)
		catch_up(feed);
	to = &self->waiting[self->waiting_count];
	self->waiting_count += range.end - range.first;
	for (uint32_t i = range.first; i < range.end; i++)
		*to++ = variants[batch->variants[i]].code;
}

/* The line belongs to no function. */
static void prefetch(struct feed *feed, uint32_t physical)
{
	sweep_use(feed->sweep, &physical, 1);
	if (feed->evictions && evictions_misses(feed->evictions, physical))
		evictions_fill(feed->evictions, physical, 0);
}

const struct feed_kind code_feed_kind = { SIDE_CODE, take, catch_up, prefetch };
