/*
 * Fetch against data on a shared bus. The model takes instructions in order, but fetch runs ahead:
 * a later instruction's refill may reach the arbiter before an earlier one's load or store. So
 * memory operations stay in a log until no fetch can come before them any more. A fetch that does
 * makes them run again, from the state before them. stages.h has the terms.
 */
#include <string.h>

#include "cpu/timing/mor1kx/stages.h"

static struct occupancy_times replay(const struct mor1kx_step *step, struct data_port *port,
				     const struct logged_operation *logged)
{
	struct cost uncounted;

	cost_start(&uncounted);
	forget_last_operation(port);
	return memory_occupy(step, port, &logged->operation, logged->entry, &uncounted);
}

static void drop_oldest(struct operation_log *log)
{
	memmove(log->operations, log->operations + 1,
		(LOGGED_OPERATIONS - 1) * sizeof(*log->operations));
	log->operations[LOGGED_OPERATIONS - 1] = (struct logged_operation){ 0 };
	if (!--log->count)
		*log = (struct operation_log){ 0 };
}

static void settle_oldest(const struct mor1kx_step *step)
{
	struct operation_log *log = &step->pipeline->log;

	replay(step, &log->before, log->operations);
	drop_oldest(log);
}

void log_operation(const struct mor1kx_step *step, const struct data_port *before,
		   const struct memory_op *operation, int32_t entry, struct occupancy_times times)
{
	struct operation_log *log = &step->pipeline->log;

	if (log->count == LOGGED_OPERATIONS)
		settle_oldest(step);
	if (!log->count && times.request == LONG_AGO)
		return;
	if (!log->count)
		log->before = *before;
	log->operations[log->count++] =
		(struct logged_operation){ *operation, entry, times.request };
	log->done = times.done;
}

void log_settle(const struct mor1kx_step *step)
{
	const struct fetch_port *fetch = &step->pipeline->fetch;
	const struct operation_log *log = &step->pipeline->log;

	while (log->count &&
	       log->operations[0].request <= later(fetch->start, fetch->refill.end + 1))
		settle_oldest(step);
}

void log_rebase(struct operation_log *log, int32_t horizon, int32_t origin)
{
	struct data_port *before = &log->before;

	forget_last_operation(before);
	data_port_rebase(before, log->operations[0].entry, horizon, origin);
	for (uint32_t i = 0; i < log->count; i++) {
		log->operations[i].entry -= origin;
		if (log->operations[i].request != LONG_AGO)
			log->operations[i].request -= origin;
	}
	log->done -= origin;
}

int32_t fetch_claim_bus(const struct mor1kx_step *step, int32_t request)
{
	const struct operation_log *log = &step->pipeline->log;

	while (log->count &&
	       (log->operations[0].request == LONG_AGO ||
		!fetch_wins_bus(log->before.bus, request, log->operations[0].request)))
		settle_oldest(step);
	return bus_grant(step->config, log->count ? log->before.bus : step->pipeline->data.bus,
			 MASTER_FETCH, request);
}

/* The last logged operation, which freezes the pipeline, now ends in a later cycle. */
static void prolong_freeze(struct mor1kx_step *step, int32_t done)
{
	struct mor1kx_state *pipeline = step->pipeline;

	step->thawed_at = later(step->thawed_at, done);
	if (is_held(pipeline))
		pipeline->held_until = later(pipeline->held_until, done - 1);
	else
		step->previous_done = later(step->previous_done, done);
}

void fetch_release_bus(struct mor1kx_step *step, int32_t acknowledged)
{
	struct operation_log *log = &step->pipeline->log;
	struct data_port *data = &step->pipeline->data;
	struct data_port undisturbed = log->before, delayed;
	struct occupancy_times times = { 0 };
	int32_t delay = 0;

	bus_hold(step->config, log->count ? &log->before.bus : &data->bus, MASTER_FETCH,
		 acknowledged);
	if (!log->count)
		return;
	delayed = log->before;
	for (struct logged_operation *at = log->operations; at < log->operations + log->count;
	     at++) {
		times = replay(step, &delayed, at);
		delay = times.done - replay(step, &undisturbed, at).done;
		at->request = times.request;
	}
	data->stores = delayed.stores;
	data->refill = delayed.refill;
	data->bus = delayed.bus;
	log->done += delay;
	if (delay > 0)
		prolong_freeze(step, log->done);
}
