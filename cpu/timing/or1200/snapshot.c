/* The OR1200 model's state in a snapshot. Times that could overflow are refused. */
#include "cpu/timing/or1200/stages.h"

enum { MOST_WORDS = MOST_LINE_BYTES / 4 };

static const struct field fields[] = {
	FIELD(struct or1200_state, now),
	FIELD(struct or1200_state, fetch.icache.address),
	FIELD(struct or1200_state, fetch.icache.indexed),
	FIELD(struct or1200_state, fetch.icache.unfilled),
	BOUNDED_FIELD(struct or1200_state, fetch.icache.phase, ICACHE_REFILLING),
	BOUNDED_FIELD(struct or1200_state, fetch.icache.known, KNOWN_MISS),
	BOUNDED_FIELD(struct or1200_state, fetch.icache.words_left, MOST_WORDS),
	FLAG_FIELD(struct or1200_state, fetch.icache.has_hit),
	FIELD(struct or1200_state, fetch.port.response),
	FIELD(struct or1200_state, fetch.port.next_word),
	BOUNDED_FIELD(struct or1200_state, fetch.port.words, MOST_WORDS),
	FLAG_FIELD(struct or1200_state, fetch.port.strobed),
	FLAG_FIELD(struct or1200_state, fetch.port.bursts),
	FLAG_FIELD(struct or1200_state, fetch.port.discards),
	FIELD(struct or1200_state, fetch.page),
	FIELD(struct or1200_state, fetch.modes),
	FLAG_FIELD(struct or1200_state, fetch.went_to_target),
	FLAG_FIELD(struct or1200_state, fetch.tags_busy),
	BOUNDED_FIELD(struct or1200_state, fetch.flush, FLUSH_BEGUN),
	FLAG_FIELD(struct or1200_state, fetch.flush_is_short),
	FLAG_FIELD(struct or1200_state, fetch.saved),
	FLAG_FIELD(struct or1200_state, fetch.translated),
	FLAG_FIELD(struct or1200_state, fetch.stopped),
	FLAG_FIELD(struct or1200_state, fetch.awaits_access),
	FIELD(struct or1200_state, fetch.owed_refills),
	BOUNDED_FIELD(struct or1200_state, decode.kind, KIND_COUNT - 1),
	FIELD(struct or1200_state, decode.modes),
	FIELD(struct or1200_state, decode.response),
	BOUNDED_FIELD(struct or1200_state, execute.op.kind, KIND_COUNT - 1),
	FIELD(struct or1200_state, execute.op.response),
	FIELD(struct or1200_state, execute.done),
	FIELD(struct or1200_state, execute.request),
	FIELD(struct or1200_state, execute.dcache_ready),
	FIELD(struct or1200_state, execute.mac_ready),
	FIELD(struct or1200_state, bus.released),
	BOUNDED_FIELD(struct or1200_state, bus.holder, MASTER_OTHER),
	{ 0 },
};

static bool is_near(int32_t time)
{
	return time >= -MOST_WAIT && time <= MOST_WAIT;
}

static bool is_time(int32_t time)
{
	return time == LONG_AGO || is_near(time);
}

void or1200_snapshot(const struct timing_config *config, void *pipeline, struct snapshot *snapshot)
{
	const struct or1200_state *state = pipeline;
	const struct execute_stage *execute = &state->execute;

	(void)config;
	snapshot_fields(snapshot, fields, pipeline);
	snapshot_require(snapshot,
			 is_near(state->now) && is_time(state->fetch.port.next_word) &&
				 is_near(execute->done) && is_time(execute->request) &&
				 is_time(execute->dcache_ready) && is_time(execute->mac_ready) &&
				 is_time(state->bus.released),
			 "now");
}
