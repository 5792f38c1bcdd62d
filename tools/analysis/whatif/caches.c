/* Connects a replay to the sweeps, the working sets and the eviction counts. */
#include <stdlib.h>

#include "cpu/timing/model.h"
#include "tools/analysis/whatif/caches_internal.h"

static bool prepare_side(struct caches *self, enum side which, uint32_t studies, struct error *err)
{
	const struct cache_config *config = board_cache(&self->board, which);
	struct cache_side *side = &self->sides[which];
	struct cache_shape shape = { CACHE_MAX_SETS, 1, SWEEP_LEAST_LINE, 0 };

	if (config->enabled)
		shape = (struct cache_shape){ config->sets, config->ways, config->line_bytes, 0 };
	if (timing_model(&self->board.timing)->caches.ages)
		shape.ages = config->ages;
	side->tracks_evictions = config->enabled && studies & 1U << STUDY_EVICTIONS;
	return sweep_init(&side->sweep, &shape, err) &&
	       (!side->tracks_evictions || evictions_init(&side->evictions, &shape, err));
}

static bool attach_code(struct caches *self, struct replay *replay, struct error *err)
{
	struct cache_side *side = &self->sides[SIDE_CODE];

	self->code.feed =
		(struct feed){ &code_feed_kind, replay, self->board, .sweep = &side->sweep,
			       .working_set = &self->working_sets[SIDE_CODE] };
	if (side->tracks_evictions) {
		self->code.feed.evictions = &side->evictions;
		self->code.names = replay_tracker(replay, &names_tracker, err);
		if (!self->code.names)
			return false;
	}
	return feed_attach(&self->code.feed, err);
}

static bool attach_data(struct caches *self, struct replay *replay, struct error *err)
{
	self->data = (struct feed){ &data_feed_kind, replay, self->board,
				    .sweep = &self->sides[SIDE_DATA].sweep,
				    .working_set = &self->working_sets[SIDE_DATA] };
	return feed_attach(&self->data, err);
}

static bool attach_data_evictions(struct caches *self, struct replay *replay, struct error *err)
{
	struct eviction_feed *feed = &self->data_evictions;

	if (!self->sides[SIDE_DATA].tracks_evictions)
		return true;
	feed->feed = (struct feed){ &eviction_feed_kind, replay, self->board,
				    .evictions = &self->sides[SIDE_DATA].evictions };
	feed->guest = guest_of(replay, GUEST_OBJECTS, err);
	return feed->guest && feed_attach(&feed->feed, err);
}

/* The sweeps need no trackers but their own, so they can run beside everything else. */
static bool attach_sweeps(struct caches *self, struct replay *replay, struct error *err)
{
	struct replay *for_code = replay_add_parallel(replay, err);
	struct replay *for_data = for_code ? replay_add_parallel(replay, err) : NULL;

	return for_data && attach_code(self, for_code, err) && attach_data(self, for_data, err);
}

static bool prepare(struct caches *self, struct replay *replay, uint32_t studies, struct error *err)
{
	return recording_require_addresses(replay->recording, err) &&
	       board_read(&self->board, replay->context, err) &&
	       prepare_side(self, SIDE_CODE, studies, err) &&
	       prepare_side(self, SIDE_DATA, studies, err) && attach_sweeps(self, replay, err) &&
	       attach_data_evictions(self, replay, err);
}

struct caches *caches_attach(struct replay *replay, uint32_t studies, struct error *err)
{
	struct caches *self = calloc(1, sizeof(*self));

	if (!self) {
		error_set(err, "out of memory");
		return NULL;
	}
	if (prepare(self, replay, studies, err))
		return self;
	caches_destroy(self);
	return NULL;
}

void caches_destroy(struct caches *caches)
{
	if (!caches)
		return;
	for (uint32_t i = 0; i < SIDE_COUNT; i++) {
		sweep_free(&caches->sides[i].sweep);
		evictions_free(&caches->sides[i].evictions);
		working_set_free(&caches->working_sets[i]);
	}
	feed_free(&caches->code.feed);
	feed_free(&caches->data);
	feed_free(&caches->data_evictions.feed);
	free(caches);
}
