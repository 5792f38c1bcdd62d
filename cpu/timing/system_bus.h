/*
 * A core's way to memory, for any timing model: the arbiter of a shared bus, and the L2 and SDRAM
 * behind it. A master's tenure is the cycles in which it asserts CYC and so keeps the bus. Times
 * are the model's own (times.h). mem/hierarchy/README.md has the rules.
 */
#ifndef CPU_TIMING_SYSTEM_BUS_H
#define CPU_TIMING_SYSTEM_BUS_H

#include "cpu/timing/pipeline.h"
#include "cpu/timing/times.h"

enum bus_master { MASTER_FETCH, MASTER_DATA, MASTER_OTHER };

/* The latest tenure. */
struct bus_tenure {
	int32_t released; /* the first cycle after it, or LONG_AGO */
	int32_t holder;	  /* enum bus_master */
};

/* What the arbiter adds to a request of the last holder, and of another master. */
static inline int32_t regrant_cycles(const struct timing_config *config)
{
	return config->arbiter == ARBITER_WB_INTERCON;
}

static inline int32_t handover_cycles(const struct timing_config *config)
{
	return config->arbiter == ARBITER_NONE ? 0 : regrant_cycles(config) + 1;
}

/* wb_intercon starts with its token at the debug port; LiteX connects the instruction port. */
static inline struct bus_tenure tenure_at_reset(const struct timing_config *config)
{
	return (struct bus_tenure){ LONG_AGO, config->arbiter == ARBITER_WB_INTERCON
						      ? MASTER_OTHER
						      : MASTER_FETCH };
}

/* Whether a request in this cycle goes on with the master's own tenure, so that nobody comes
 * between. */
static inline bool tenure_goes_on(struct bus_tenure tenure, enum bus_master master, int32_t request)
{
	return tenure.holder == (int32_t)master && request <= tenure.released;
}

/* The cycle in which memory first sees what a master asks for from cycle `request` on. */
static inline int32_t bus_grant(const struct timing_config *config, struct bus_tenure tenure,
				enum bus_master master, int32_t request)
{
	if (config->arbiter == ARBITER_NONE)
		return request;
	if (tenure_goes_on(tenure, master, request))
		return tenure.released;
	if (tenure.holder == (int32_t)master)
		return request + regrant_cycles(config);
	return later(request, tenure.released) + handover_cycles(config);
}

/* Notes a tenure whose last word is acknowledged in this cycle. Two ports of their own keep no
 * note. */
static inline void bus_hold(const struct timing_config *config, struct bus_tenure *tenure,
			    enum bus_master master, int32_t acknowledged)
{
	if (config->arbiter != ARBITER_NONE)
		*tenure = (struct bus_tenure){ acknowledged + 1, master };
}

/* Of a fetch and a data access that start to ask in these cycles, whether the fetch comes first. */
static inline bool fetch_wins_bus(struct bus_tenure tenure, int32_t fetch_request,
				  int32_t data_request)
{
	if (tenure.holder == MASTER_DATA)
		return later(fetch_request, tenure.released) < data_request;
	return fetch_request <= later(data_request, tenure.released);
}

/* Forgets the end of a tenure before `horizon`, then makes `origin` time 0. */
static inline void tenure_rebase(struct bus_tenure *tenure, int32_t horizon, int32_t origin)
{
	tenure->released = tenure->released < horizon ? LONG_AGO : tenure->released - origin;
}

/* A device's DMA takes the bus for so many cycles, from now or once it is free. */
static inline void tenure_occupy(const struct timing_config *config, struct bus_tenure *tenure,
				 int32_t cycles)
{
	bus_hold(config, tenure, MASTER_OTHER,
		 earlier(bus_grant(config, *tenure, MASTER_OTHER, 1) + cycles, MOST_WAIT / 2) - 1);
}

/* The cycles from a grant to the first word. No memory responds in the cycle of the request. */
static inline int32_t response_latency(uint32_t response)
{
	return later((int32_t)response_detail(response), 1) +
	       (int32_t)(response >> RESPONSE_EXTRA_SHIFT);
}

/* The cycles from one word of a refill to the next. */
static inline int32_t response_beat(uint32_t response)
{
	return response & RESPONSE_NO_BURST ? later((int32_t)response_detail(response), 1) + 1 : 1;
}

/*
 * A transaction with a memory takes two more steps if hierarchy_exists. First the model makes a
 * REQUEST_L2_* for its address. Unless the response, `traffic`, is 0, it then calls this with the
 * cycle of the grant. Returns what to OR into the transaction's response, and counts the events.
 */
static inline uint32_t finish_l2_request(const struct timing_config *config, struct probe *probe,
					 enum bus_master master, uint32_t traffic, int32_t granted,
					 struct cost *cost)
{
	const uint32_t time = probe->request_at(probe, REQUEST_TRANSFER, (uint32_t)granted);
	const bool fetches = master == MASTER_FETCH;

	if (config->hierarchy.l2.enabled) {
		cost->event_counts[fetches ? EVENT_COUNTER_IL2_MISS : EVENT_COUNTER_DL2_MISS] +=
			(uint16_t)traffic;
		cost->event_counts[fetches ? EVENT_COUNTER_IL2_WRITE_BACK
					   : EVENT_COUNTER_DL2_WRITE_BACK] += traffic >> 16;
	}
	cost->event_counts[fetches ? EVENT_COUNTER_IROW_MISS : EVENT_COUNTER_DROW_MISS] +=
		time >> 16;
	return (uint32_t)(uint16_t)time << RESPONSE_EXTRA_SHIFT;
}

#endif
