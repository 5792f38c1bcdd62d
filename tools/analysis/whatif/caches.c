/* Connects a replay to the rates, the working sets and the eviction counts. */

#include "cpu/timing/model.h"
#include "tools/analysis/whatif/caches_internal.h"

static void prepare_side(struct caches *self, enum side which, uint32_t studies)
{
	const struct cache_config *config = memsys_cache(&self->memsys, which);
	struct cache_side *side = &self->sides[which];
	struct cache_shape shape = { config->sets, config->ways, config->line_bytes, 0 };

	if (timing_model(&self->memsys.timing)->caches.ages)
		shape.ages = config->ages;
	side->tracks_evictions = config->enabled && studies & 1U << STUDY_EVICTIONS;
	if (side->tracks_evictions)
		evictions_init(&side->evictions, &shape, self->memsys.context->core_count);
}

static bool attach_code(struct caches *self, struct replay *replay, struct error *err)
{
	struct cache_side *side = &self->sides[SIDE_CODE];

	self->code.stream = (struct access_stream){ &fetch_stream_kind, replay, &self->memsys,
						    .working_set = &self->working_sets[SIDE_CODE] };
	if (side->tracks_evictions) {
		self->code.stream.evictions = &side->evictions;
		self->code.names = replay_tracker(replay, &names_tracker, err);
		if (!self->code.names)
			return false;
	}
	return stream_attach(&self->code.stream, err);
}

static bool attach_data(struct caches *self, struct replay *replay, struct error *err)
{
	self->data = (struct access_stream){ &data_stream_kind, replay, &self->memsys,
					     .working_set = &self->working_sets[SIDE_DATA] };
	return stream_attach(&self->data, err);
}

static bool attach_data_evictions(struct caches *self, struct replay *replay, struct error *err)
{
	struct eviction_stream *stream = &self->data_evictions;

	if (!self->sides[SIDE_DATA].tracks_evictions)
		return true;
	stream->stream = (struct access_stream){ &eviction_stream_kind, replay, &self->memsys,
						 .evictions = &self->sides[SIDE_DATA].evictions };
	stream->guest = guest_of(replay, GUEST_OBJECTS, err);
	return stream->guest && stream_attach(&stream->stream, err);
}

/* These share no trackers with other observers, so they run in a parallel pass (replay.h). */
static bool attach_lines(struct caches *self, struct replay *replay, uint32_t studies,
			 struct error *err)
{
	struct replay *pass;

	if (!(studies & ~(1U << STUDY_MISS_RATES)))
		return true;
	pass = replay_add_parallel(replay, err);
	return pass && attach_code(self, pass, err) && attach_data(self, pass, err) &&
	       attach_data_evictions(self, replay, err);
}

static void finish_rates(void *context)
{
	struct caches *self = context;

	if (rates_finish(&self->rates, &self->refusal))
		self->refusal = (struct error){ 0 };
}

static bool attach_rates(struct caches *self, struct replay *replay, struct rates_request request,
			 struct error *err)
{
	struct replay *pass = replay_add_parallel(replay, err);

	request.preemptions = preemptions_of(replay, err);
	return pass && request.preemptions &&
	       rates_attach(&self->rates, pass, &self->memsys, request, err) &&
	       replay_observe(pass, &(struct replay_observer){ self, .finish = finish_rates }, err);
}

struct caches *caches_attach_request(struct replay *replay, const struct caches_request *request,
				     struct error *err)
{
	struct caches *self = must_calloc(1, sizeof(*self));

	if (recording_require_addresses(replay->recording, err) &&
	    memsys_read(&self->memsys, replay->context, err)) {
		prepare_side(self, SIDE_CODE, request->studies);
		prepare_side(self, SIDE_DATA, request->studies);
		if ((!(request->studies & 1U << STUDY_MISS_RATES) ||
		     attach_rates(self, replay,
				  (struct rates_request){ request->geometries,
							  .is_brief = request->is_brief },
				  err)) &&
		    attach_lines(self, replay, request->studies, err))
			return self;
	}
	caches_destroy(self);
	return NULL;
}

struct caches *caches_attach(struct replay *replay, uint32_t studies, struct error *err)
{
	return caches_attach_request(
		replay, &(struct caches_request){ .studies = studies, .is_brief = true }, err);
}

void caches_destroy(struct caches *caches)
{
	if (!caches)
		return;
	for (uint32_t i = 0; i < SIDE_COUNT; i++) {
		evictions_free(&caches->sides[i].evictions);
		working_set_free(&caches->working_sets[i]);
	}
	rates_free(&caches->rates);
	vector_free(&caches->code.stream.codes);
	vector_free(&caches->data.codes);
	vector_free(&caches->data_evictions.stream.codes);
	free(caches);
}
