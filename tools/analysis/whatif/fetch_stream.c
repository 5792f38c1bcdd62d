/*
 * The access stream (access_stream.h) of instruction fetches. Blocks wait in a long queue, where a
 * loop shows as a repeated sequence. Under LRU each further round of a loop leaves the caches the
 * same, so one round is simulated and its counts are multiplied by a weight.
 *
 * Fetches go to the sweep (many simulated caches), the eviction counts and the working set. Each
 * has an epoch that goes up when it changes, so a block that it has seen in this one is skipped.
 */
#include "tools/analysis/whatif/access_stream.h"

/* Evictions note which function filled each line, and that settles a round after the lines do. */
enum { SETTLING_ROUNDS = 1, LEAST_ROUNDS = 4, LEAST_BLOCKS = 128 };

static struct fetch_stream *fetch_stream_of(struct access_stream *stream)
{
	return (void *)stream;
}

static const struct trace_block *block_of(const struct fetch_stream *self,
					  const struct code_info *info)
{
	return &self->stream.replay->chunk->codes[info - self->stream.codes.items].block;
}

static uint32_t owner_of(struct fetch_stream *self, struct code_info *info)
{
	if (info->owner == UNKNOWN_OWNER) {
		const struct function *function = names_function(
			self->names, names_origin(self->names, block_of(self, info)));

		info->owner = function ? function->number : 0;
	}
	return info->owner;
}

/* The next offset to simulate: every word if a cache ages its lines per access, else each line. */
static uint32_t next_fetch(const struct fetch_stream *self, uint32_t offset, uint32_t pc)
{
	uint32_t stride = self->stream.sweep->aged_count ? 4 : SWEEP_LEAST_LINE;

	return offset + stride - (pc + offset) % stride;
}

static void touch_lines(struct fetch_stream *self, struct code_info *info)
{
	uint32_t pc = info->span.first;

	info->fetched_in.working_set = self->epochs.working_set;
	for (uint32_t at = 0; at < 4U * info->count; at = next_fetch(self, at, pc))
		working_set_touch(self->stream.working_set, pc + at);
}

static void evict_lines(struct fetch_stream *self, struct code_info *info)
{
	struct evictions *evictions = self->stream.evictions;
	uint32_t pc = info->span.first;

	info->fetched_in.evictions = self->epochs.evictions;
	for (uint32_t at = 0; evictions && at < 4U * info->count; at = next_fetch(self, at, pc)) {
		self->epochs.evictions += !cache_is_recent(&evictions->cache, pc + at);
		if (evictions_misses(evictions, pc + at))
			evictions_fill(evictions, pc + at, owner_of(self, info));
	}
}

/* Tells the working set and the eviction counts. False if the cache does not see the block. */
static bool note_block(struct fetch_stream *self, struct code_info *info)
{
	if (info->fetched_in.working_set != self->epochs.working_set)
		touch_lines(self, info);
	if (!info->cache_is_on || !info->count)
		return false;
	evict_lines(self, info);
	return true;
}

/*
 * Simulates up to SWEEP_MOST_BLOCKS blocks. If that leaves the simulated caches unchanged, flush
 * skips those blocks until the caches do change.
 */
static void fetch_batch(struct fetch_stream *self, uint32_t first, uint32_t end)
{
	struct code_info *codes = self->stream.codes.items;
	struct fetch_span spans[SWEEP_MOST_BLOCKS], *span = spans;
	uint64_t passed = self->passed, epoch = self->epochs.sweep;

	for (size_t at = first; at < end; at++) {
		struct code_info *info = &codes[self->queue[at]];

		info->fetched_in.sweep = epoch;
		info->seen_at = passed + at + 1;
		if (LIKELY(info->fetched_in.evictions == self->epochs.evictions) ||
		    note_block(self, info))
			*span++ = info->span;
	}
	self->epochs.sweep += sweep_fetch(self->stream.sweep, spans, (uint32_t)(span - spans));
}

static void fetch_round(struct fetch_stream *self, uint32_t at, uint32_t period)
{
	for (uint32_t end = at + period; at < end; at += SWEEP_MOST_BLOCKS)
		fetch_batch(self, at, (uint32_t)min_u64(at + SWEEP_MOST_BLOCKS, end));
}

static void weigh(struct fetch_stream *self, uint64_t weight)
{
	sweep_weigh(self->stream.sweep, weight);
	if (self->stream.evictions)
		self->stream.evictions->weight = weight;
}

/* Accounts for further rounds of a loop of `period` blocks, of which one round has just run. */
static void fetch_rounds(struct fetch_stream *self, uint32_t at, uint32_t period, uint32_t rounds)
{
	for (uint32_t i = 0; i < SETTLING_ROUNDS; i++)
		fetch_round(self, at, period);
	weigh(self, rounds - SETTLING_ROUNDS);
	fetch_round(self, at + (rounds - 1) * period, period);
	weigh(self, 1);
}

/* How many blocks from `at` on are those that ran `period` before. */
static uint32_t repeated_blocks(const struct fetch_stream *self, uint32_t at, uint32_t period)
{
	uint32_t end = at;

	while (end < self->queue_count && self->queue[end] == self->queue[end - period])
		end++;
	return end - at;
}

/* Fetches all whole rounds of a loop that repeats from `at`, or else a batch. Returns the end. */
static uint32_t fetch_from(struct fetch_stream *self, uint32_t at)
{
	uint64_t period = self->passed + at + 1 - self->stream.codes.items[self->queue[at]].seen_at;
	uint32_t end = (uint32_t)min_u64(at + SWEEP_MOST_BLOCKS, self->queue_count);

	if (period && period <= at && !self->stream.sweep->aged_count) {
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

static void flush(struct access_stream *stream)
{
	struct fetch_stream *self = fetch_stream_of(stream);
	const struct code_info *codes = stream->codes.items;

	self->epochs.sweep++;
	self->epochs.evictions++;
	self->epochs.working_set++;
	for (uint32_t at = 0; at < self->queue_count;) {
		if (codes[self->queue[at]].fetched_in.sweep == self->epochs.sweep)
			at++;
		else
			at = fetch_from(self, at);
	}
	self->passed += self->queue_count;
	self->queue_count = 0;
}

static void consume(struct access_stream *stream, const struct block_batch *batch,
		    struct step_range range)
{
	struct fetch_stream *self = fetch_stream_of(stream);
	const struct replay_variant *variants = stream->replay->variants;
	uint32_t *to;

	if (self->queue_count + BATCH_STEPS > QUEUED_BLOCKS)
		flush(stream);
	to = &self->queue[self->queue_count];
	self->queue_count += range.end - range.first;
	for (uint32_t i = range.first; i < range.end; i++)
		*to++ = variants[batch->variants[i]].code;
}

/* A prefetched line belongs to no function. */
static void prefetch(struct access_stream *stream, uint32_t physical)
{
	sweep_use(stream->sweep, &physical, 1);
	if (stream->evictions && evictions_misses(stream->evictions, physical))
		evictions_fill(stream->evictions, physical, 0);
}

const struct stream_kind fetch_stream_kind = { SIDE_CODE, consume, flush, prefetch };
