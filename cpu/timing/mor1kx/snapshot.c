/* The mor1kx model's state in a snapshot. Times that could overflow are refused. */
#include "cpu/timing/mor1kx/stages.h"

enum { MOST_DISPLACEMENT = 1 << 27 };

static const struct field pipeline_fields[] = {
	FIELD(struct mor1kx_state, fetch.start),
	FIELD(struct mor1kx_state, fetch.refill_end),
	FIELD(struct mor1kx_state, fetch.switch_at),
	FIELD(struct mor1kx_state, fetch.bypass_at),
	FIELD(struct mor1kx_state, fetch.busy_at),
	FLAG_FIELD(struct mor1kx_state, fetch.enabled),
	FLAG_FIELD(struct mor1kx_state, fetch.asleep),
	FLAG_FIELD(struct mor1kx_state, fetch.promoted),
	BOUNDED_FIELD(struct mor1kx_state, fetch.restart, RESTART_RETURN),
	FIELD(struct mor1kx_state, decode.left),
	FIELD(struct mor1kx_state, decode.displacement),
	BOUNDED_FIELD(struct mor1kx_state, decode.producer, PRODUCER_ATOMIC_STORE),
	FIELD(struct mor1kx_state, decode.written),
	FIELD(struct mor1kx_state, decode.written_late),
	BOUNDED_FIELD(struct mor1kx_state, decode.slot, SLOT_THEN_REGISTER),
	FLAG_FIELD(struct mor1kx_state, decode.mispredicted),
	BOUNDED_FIELD(struct mor1kx_state, decode.counter, COUNTER_STRONGLY_TAKEN),
	FIELD(struct mor1kx_state, decode.owed_refills),
	FIELD(struct mor1kx_state, held_until),
	BOUNDED_FIELD(struct mor1kx_state, pending.kind, OPERATION_ICACHE_INVALIDATE),
	/* Snapshots know pending.response by another name. */
	{ "pending.answer", FIELD_NUMBERS, offsetof(struct mor1kx_state, pending.response), 4, 1,
	  (MAX_DELAY + 1) << OUTCOME_BITS },
	BOUNDED_FIELD(struct mor1kx_state, pending.walk, MOST_LATENCY),
	FIELD(struct mor1kx_state, data.refill_end),
	BOUNDED_FIELD(struct mor1kx_state, data.sleep, DCACHE_ASLEEP_AFTER_STORE),
	FLAG_FIELD(struct mor1kx_state, data.promoted),
	BOUNDED_FIELD(struct mor1kx_state, data.spr_access, OPERATION_ICACHE_INVALIDATE),
	{ 0 },
};

static bool is_near(int32_t time)
{
	return time >= -2 * STORE_MAX_BACKLOG && time <= MOST_WAIT;
}

static bool is_time(int32_t time)
{
	return time >= LONG_AGO && time <= MOST_WAIT;
}

static bool has_valid_times(const struct mor1kx_state *pipeline)
{
	const struct fetch_port *fetch = &pipeline->fetch;

	return is_near(fetch->start) && is_time(fetch->refill_end) && is_time(fetch->switch_at) &&
	       is_time(fetch->bypass_at) && is_time(fetch->busy_at) &&
	       is_near(pipeline->decode.left) && is_time(pipeline->data.refill_end) &&
	       (pipeline->held_until == LONG_AGO || is_near(pipeline->held_until)) &&
	       pipeline->decode.displacement >= -MOST_DISPLACEMENT &&
	       pipeline->decode.displacement < MOST_DISPLACEMENT;
}

void mor1kx_snapshot(void *state, struct snapshot *snapshot)
{
	struct mor1kx_state *pipeline = state;

	snapshot_fields(snapshot, pipeline_fields, pipeline);
	snapshot_require(snapshot, has_valid_times(pipeline), "fetch");
	store_queue_snapshot(&pipeline->data.stores, -STORE_MAX_BACKLOG, snapshot);
}
