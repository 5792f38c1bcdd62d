#include "cpu/timing/arbiter.h"

#include <string.h>

#include "cpu/timing/system_bus.h"

/* A model reports no request that is further in its past than this. */
enum { SETTLING_CYCLES = 8 };

/* From the end of a store's tenure to a polling load that misses: a mean, fitted to the RTL. */
enum { SNOOP_CYCLES = 1 };

enum { PORTS = 2 * MAX_CORES };

static uint32_t port_of(const struct bus_request *request)
{
	return 2 * request->core + (request->kind != TENURE_FETCH);
}

static uint64_t end_of(const struct bus_request *request)
{
	return request->granted + request->length;
}

static void settle_oldest(struct bus_arbiter *bus)
{
	bus->released = end_of(bus->requests);
	bus->port = port_of(bus->requests);
	memmove(bus->requests, bus->requests + 1, --bus->count * sizeof(*bus->requests));
}

/* Buffered stores stall their core only if it has since needed them to be done. */
static void postpone(struct bus_arbiter *bus, uint32_t index, uint64_t cycles)
{
	struct bus_request *request = &bus->requests[index];
	uint64_t stall = cycles;

	request->granted += cycles;
	if (request->kind == TENURE_STORES && !request->awaited_until) {
		bus->clients.delay_stores(bus->clients.self, request->core, cycles);
		return;
	}
	if (request->kind == TENURE_STORES) {
		stall = min_u64(cycles,
				end_of(request) - min_u64(end_of(request), request->awaited_until));
		request->awaited_until += stall;
	}
	if (!bus->clients.stall(bus->clients.self, request->core, stall,
				request->kind == TENURE_FETCH ? CAUSE_IBUS : CAUSE_DBUS))
		return;
	for (struct bus_request *later = request + 1; later < bus->requests + bus->count; later++) {
		if (later->core == request->core) {
			later->requested += stall;
			later->granted += stall;
			later->awaited_until += later->awaited_until ? stall : 0;
		}
	}
}

/* Which request from `first` on is next. The bus goes round the ports, from its last holder on. */
static uint32_t find_next(const struct bus_arbiter *bus, uint32_t first, uint64_t released,
			  uint32_t port)
{
	uint32_t best = first, seen = 0;
	uint64_t best_rank = NEVER;

	for (uint32_t i = first; i < bus->count; i++) {
		const struct bus_request *request = &bus->requests[i];
		const uint64_t rank = max_u64(request->requested, released) * PORTS +
				      (port_of(request) - port) % PORTS;

		/* A core's own requests keep the order that its model gave them. */
		if (!(seen >> request->core & 1) && rank < best_rank) {
			best = i;
			best_rank = rank;
		}
		seen |= 1U << request->core;
	}
	return best;
}

static void arbitrate(struct bus_arbiter *bus)
{
	const struct timing_config *config = bus->clients.config;
	uint64_t released = bus->released;
	uint32_t port = bus->port;

	for (uint32_t i = 0; i < bus->count; i++) {
		const uint32_t next = find_next(bus, i, released, port);
		const struct bus_request request = bus->requests[next];
		uint64_t granted = max_u64(request.requested, released);

		if (next != i) {
			memmove(bus->requests + i + 1, bus->requests + i,
				(next - i) * sizeof(request));
			bus->requests[i] = request;
		}
		if (port_of(&request) != port)
			granted += (uint64_t)handover_cycles(config);
		else if (request.requested > released)
			granted += (uint64_t)regrant_cycles(config);
		if (granted > request.granted)
			postpone(bus, i, granted - request.granted);
		released = end_of(&bus->requests[i]);
		port = port_of(&request);
	}
}

static struct bus_request *last_of_data_port(struct bus_arbiter *bus, uint32_t core)
{
	for (uint32_t i = bus->count; i--;)
		if (port_of(&bus->requests[i]) == 2 * core + 1)
			return &bus->requests[i];
	return NULL;
}

/* A fetch may have got before data accesses that were reported earlier, and so have moved them. */
static void insert(struct bus_arbiter *bus, struct bus_request added)
{
	const uint64_t handover = (uint64_t)handover_cycles(bus->clients.config);
	uint32_t at = 0;

	if (bus->count == MOST_BUS_REQUESTS)
		settle_oldest(bus);
	while (at < bus->count &&
	       (added.kind != TENURE_FETCH || bus->requests[at].core != added.core ||
		bus->requests[at].kind == TENURE_FETCH ||
		end_of(&bus->requests[at]) <= added.granted))
		at++;
	memmove(bus->requests + at + 1, bus->requests + at, (bus->count++ - at) * sizeof(added));
	bus->requests[at] = added;
	for (uint64_t free = end_of(&added) + handover; ++at < bus->count;) {
		struct bus_request *moved = &bus->requests[at];

		if (moved->core == added.core) {
			moved->granted = max_u64(moved->granted, free);
			free = end_of(moved);
		}
	}
}

static void add_tenure(struct bus_arbiter *bus, const struct bus_user *user,
		       const struct logged_tenure *tenure)
{
	const uint64_t began = user->began;
	struct bus_request *last = last_of_data_port(bus, user->core);
	const uint64_t granted = began + (uint64_t)(int64_t)tenure->granted;
	const uint64_t length = (uint64_t)(tenure->released - tenure->granted);

	if (tenure->requested != LONG_AGO)
		insert(bus, (struct bus_request){ began + (uint64_t)(int64_t)tenure->requested,
						  granted, length, .core = user->core,
						  user->last_store, tenure->kind });
	else if (last) {
		last->length += length;
		last->address = user->last_store;
	}
}

static bool needs_stores_done(const struct bus_arbiter *bus, const struct bus_user *user)
{
	const enum timing_class timing = insn_info(user->insn)->timing;

	return timing == TIMING_LOAD || timing == TIMING_SWA || timing == TIMING_MSYNC ||
	       (user->access && !bus->clients.config->store_buffer_entries);
}

uint64_t arbiter_store_arrival(const struct bus_arbiter *bus, uint32_t core, uint32_t paddr)
{
	uint64_t arrival = 0;

	for (const struct bus_request *at = bus->requests; at < bus->requests + bus->count; at++)
		if (at->kind == TENURE_STORES && at->core != core && at->address == paddr)
			arrival = max_u64(arrival, end_of(at) + SNOOP_CYCLES);
	return arrival;
}

bool arbiter_add(struct bus_arbiter *bus, const struct bus_user *user, uint64_t now)
{
	for (uint32_t i = 0; i < bus->log.count; i++)
		add_tenure(bus, user, &bus->log.tenures[i]);
	if (needs_stores_done(bus, user))
		for (struct bus_request *at = bus->requests; at < bus->requests + bus->count; at++)
			if (at->core == user->core && !at->awaited_until)
				at->awaited_until = user->ended;
	if (!bus->log.count)
		return false;
	bus->log.count = 0;
	arbitrate(bus);
	while (bus->count && end_of(bus->requests) + SETTLING_CYCLES < now)
		settle_oldest(bus);
	return true;
}

void arbiter_snapshot(struct bus_arbiter *bus, uint32_t core_count, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		BOUNDED_FIELD(struct bus_request, requested, INT64_MAX),
		BOUNDED_FIELD(struct bus_request, granted, INT64_MAX),
		BOUNDED_FIELD(struct bus_request, length, INT32_MAX),
		BOUNDED_FIELD(struct bus_request, awaited_until, INT64_MAX),
		FIELD(struct bus_request, address),
		BOUNDED_FIELD(struct bus_request, kind, TENURE_STORES),
		{ 0 },
	};

	snapshot_part(snapshot, "bus");
	SNAPSHOT_NUMBER(snapshot, "released", bus->released, INT64_MAX);
	SNAPSHOT_NUMBER(snapshot, "port", bus->port, 2 * core_count - 1);
	SNAPSHOT_NUMBER(snapshot, "requests", bus->count, MOST_BUS_REQUESTS);
	for (uint32_t i = 0; i < bus->count; i++) {
		snapshot_part(snapshot, "bus.request[%u]", i);
		snapshot_fields(snapshot, fields, &bus->requests[i]);
		SNAPSHOT_NUMBER(snapshot, "core", bus->requests[i].core, core_count - 1);
	}
}
