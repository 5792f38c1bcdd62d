/* The mor1kx model's state in a snapshot. Times that could overflow are refused. */
#include "cpu/timing/mor1kx/stages.h"

enum { MOST_DISPLACEMENT = 1 << 27 };

/* Snapshots know a refill's end, owed_events and pending.response by other names. */
static const struct field pipeline_fields[] = {
	FIELD(struct mor1kx_state, fetch.start),
	{ "fetch.refill_end", FIELD_NUMBERS, offsetof(struct mor1kx_state, fetch.refill.end), 4, 1,
	  UINT64_MAX },
	BOUNDED_FIELD(struct mor1kx_state, fetch.refill.gaps, MOST_LATENCY),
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
	{ "decode.owed_refills", FIELD_NUMBERS, offsetof(struct mor1kx_state, decode.owed_events),
	  2, 1, UINT16_MAX },
	FIELD(struct mor1kx_state, held_until),
	BOUNDED_FIELD(struct mor1kx_state, pending.kind, OPERATION_ICACHE_INVALIDATE),
	{ "pending.answer", FIELD_NUMBERS, offsetof(struct mor1kx_state, pending.response), 4, 1,
	  UINT32_MAX },
	BOUNDED_FIELD(struct mor1kx_state, pending.walk, MOST_LATENCY),
	{ 0 },
};

static const struct field data_port_fields[] = {
	{ "data.refill_end", FIELD_NUMBERS, offsetof(struct data_port, refill.end), 4, 1,
	  UINT64_MAX },
	{ "data.refill.gaps", FIELD_NUMBERS, offsetof(struct data_port, refill.gaps), 4, 1,
	  MOST_LATENCY },
	{ "data.bus.released", FIELD_NUMBERS, offsetof(struct data_port, bus.released), 4, 1,
	  UINT64_MAX },
	{ "data.bus.holder", FIELD_NUMBERS, offsetof(struct data_port, bus.holder), 4, 1,
	  MASTER_OTHER },
	{ "data.sleep", FIELD_NUMBERS, offsetof(struct data_port, sleep), 1, 1,
	  DCACHE_ASLEEP_AFTER_STORE },
	{ "data.promoted", FIELD_NUMBERS, offsetof(struct data_port, promoted), 1, 1, 1 },
	{ "data.spr_access", FIELD_NUMBERS, offsetof(struct data_port, spr_access), 2, 1,
	  OPERATION_ICACHE_INVALIDATE },
	{ 0 },
};

static const struct field logged_fields[] = {
	BOUNDED_FIELD(struct logged_operation, operation.kind, OPERATION_ICACHE_INVALIDATE),
	FIELD(struct logged_operation, operation.response),
	BOUNDED_FIELD(struct logged_operation, operation.walk, MOST_LATENCY),
	FIELD(struct logged_operation, entry),
	FIELD(struct logged_operation, request),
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

	return is_near(fetch->start) && is_time(fetch->refill.end) && is_time(fetch->switch_at) &&
	       is_time(fetch->bypass_at) && is_time(fetch->busy_at) &&
	       is_near(pipeline->decode.left) &&
	       (pipeline->held_until == LONG_AGO || is_near(pipeline->held_until)) &&
	       pipeline->decode.displacement >= -MOST_DISPLACEMENT &&
	       pipeline->decode.displacement < MOST_DISPLACEMENT;
}

static void visit_data_port(struct data_port *port, struct snapshot *snapshot)
{
	snapshot_fields(snapshot, data_port_fields, port);
	snapshot_require(snapshot,
			 is_time(port->refill.end) && port->bus.released >= LONG_AGO &&
				 port->bus.released <= STORE_MAX_BACKLOG + MOST_WAIT,
			 "data");
	store_queue_snapshot(&port->stores, -STORE_MAX_BACKLOG, snapshot);
}

static void visit_log(struct operation_log *log, struct snapshot *snapshot)
{
	snapshot_part(snapshot, "pipeline.log");
	SNAPSHOT_NUMBER(snapshot, "count", log->count, LOGGED_OPERATIONS);
	SNAPSHOT_NUMBER(snapshot, "done", log->done, UINT64_MAX);
	snapshot_require(snapshot, is_near(log->done), "done");
	visit_data_port(&log->before, snapshot);
	for (uint32_t i = 0; i < LOGGED_OPERATIONS; i++) {
		const struct logged_operation *logged = &log->operations[i];

		snapshot_part(snapshot, "pipeline.log[%u]", i);
		snapshot_fields(snapshot, logged_fields, &log->operations[i]);
		snapshot_require(snapshot, is_near(logged->entry) && is_time(logged->request),
				 "entry");
	}
}

void mor1kx_snapshot(const struct timing_config *config, void *state, struct snapshot *snapshot)
{
	struct mor1kx_state *pipeline = state;

	snapshot_fields(snapshot, pipeline_fields, pipeline);
	snapshot_require(snapshot, has_valid_times(pipeline), "fetch");
	visit_data_port(&pipeline->data, snapshot);
	if (config->arbiter != ARBITER_NONE)
		visit_log(&pipeline->log, snapshot);
}
