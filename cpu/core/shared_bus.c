#include "cpu/core/shared_bus.h"

#include <string.h>

#include "cpu/core/internal.h"
#include "cpu/core/step.h"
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

static void settle_oldest(struct shared_bus *bus)
{
	bus->released = end_of(bus->requests);
	bus->port = port_of(bus->requests);
	memmove(bus->requests, bus->requests + 1, --bus->count * sizeof(*bus->requests));
}

void shared_bus_stall(struct cpu *cpu, uint64_t cycles, enum cause cause)
{
	cpu->clock->now += cycles;
	cpu->member.bus_stalls[cause == CAUSE_DBUS] += (uint32_t)cycles;
}

static void charge_stalls(struct cpu *cpu)
{
	struct cost cost = { 0 };

	cost.cycles[CAUSE_IBUS] = cpu->member.bus_stalls[0];
	cost.cycles[CAUSE_DBUS] = cpu->member.bus_stalls[1];
	memset(cpu->member.bus_stalls, 0, sizeof(cpu->member.bus_stalls));
	totals_add_cost(&cpu->totals, &cost);
	if (cpu->recorder)
		block_charge(&cpu->block, &cost);
}

/* Buffered stores stall their core only if it has since needed them to be done. */
static void postpone(struct cluster *cluster, uint32_t index, uint64_t cycles)
{
	struct shared_bus *bus = &cluster->bus;
	struct bus_request *request = &bus->requests[index];
	struct cpu *cpu = cluster->cores[request->core];
	uint64_t stall = cycles;

	request->granted += cycles;
	if (request->kind == TENURE_STORES && !request->awaited_until) {
		pipeline_delay_stores(&cpu->config.timing, &cpu->pipeline, cycles);
		return;
	}
	if (request->kind == TENURE_STORES) {
		stall = min_u64(cycles,
				end_of(request) - min_u64(end_of(request), request->awaited_until));
		request->awaited_until += stall;
	}
	if (power_is_asleep(&cpu->power))
		return;
	shared_bus_stall(cpu, stall, request->kind == TENURE_FETCH ? CAUSE_IBUS : CAUSE_DBUS);
	for (struct bus_request *later = request + 1; later < bus->requests + bus->count; later++) {
		if (later->core == request->core) {
			later->requested += stall;
			later->granted += stall;
			later->awaited_until += later->awaited_until ? stall : 0;
		}
	}
}

/* Which request from `first` on is next. The bus goes round the ports, from its last holder on. */
static uint32_t find_next(const struct cluster *cluster, uint32_t first, uint64_t released,
			  uint32_t port)
{
	const struct shared_bus *bus = &cluster->bus;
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

static void arbitrate(struct cluster *cluster)
{
	const struct timing_config *config = &cluster->running->config.timing;
	struct shared_bus *bus = &cluster->bus;
	uint64_t released = bus->released;
	uint32_t port = bus->port;

	for (uint32_t i = 0; i < bus->count; i++) {
		const uint32_t next = find_next(cluster, i, released, port);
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
			postpone(cluster, i, granted - request.granted);
		released = end_of(&bus->requests[i]);
		port = port_of(&request);
	}
}

static struct bus_request *last_of_data_port(struct shared_bus *bus, uint32_t core)
{
	for (uint32_t i = bus->count; i--;)
		if (port_of(&bus->requests[i]) == 2 * core + 1)
			return &bus->requests[i];
	return NULL;
}

/* A fetch may have got before data accesses that were reported earlier, and so have moved them. */
static void insert(struct cpu *cpu, struct bus_request added)
{
	struct shared_bus *bus = &cpu->cluster->bus;
	const uint64_t handover = (uint64_t)handover_cycles(&cpu->config.timing);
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

static void add_tenure(struct cpu *cpu, const struct logged_tenure *tenure, uint64_t began)
{
	struct bus_request *last = last_of_data_port(&cpu->cluster->bus, cpu->number);
	const uint64_t granted = began + (uint64_t)(int64_t)tenure->granted;
	const uint64_t length = (uint64_t)(tenure->released - tenure->granted);

	if (tenure->requested != LONG_AGO)
		insert(cpu, (struct bus_request){ began + (uint64_t)(int64_t)tenure->requested,
						  granted, length, .core = cpu->number,
						  cpu->member.last_store, tenure->kind });
	else if (last) {
		last->length += length;
		last->address = cpu->member.last_store;
	}
}

static bool needs_stores_done(const struct attempt *attempt)
{
	const enum timing_class timing = insn_info(&attempt->timed.insn)->timing;

	return timing == TIMING_LOAD || timing == TIMING_SWA || timing == TIMING_MSYNC;
}

/*
 * A store has its effect here when it runs, but reaches a real cache only over the bus, so a load
 * that polls its word is made to wait for that.
 */
static void await_store(struct cpu *cpu, uint32_t physical_address)
{
	const struct shared_bus *bus = &cpu->cluster->bus;

	if (!timed_memory_was_snooped(&cpu->timed_memory, physical_address))
		return;
	for (const struct bus_request *at = bus->requests; at < bus->requests + bus->count; at++)
		if (at->kind == TENURE_STORES && at->core != cpu->number &&
		    at->address == physical_address && end_of(at) + SNOOP_CYCLES > cpu->clock->now)
			shared_bus_stall(cpu, end_of(at) + SNOOP_CYCLES - cpu->clock->now,
					 CAUSE_DBUS);
}

/* For an instruction that began in this cycle, and has been timed. */
static void add_tenures(struct cpu *cpu, const struct attempt *attempt, uint64_t began)
{
	struct cluster *cluster = cpu->cluster;
	struct shared_bus *bus = &cluster->bus;
	const bool awaits = needs_stores_done(attempt) ||
			    (attempt->access && !cpu->config.timing.store_buffer_entries);

	if (attempt->access & ACCESS_WRITE)
		cpu->member.last_store = attempt->data_paddr;
	for (uint32_t i = 0; i < bus->log.count; i++)
		add_tenure(cpu, &bus->log.tenures[i], began);
	for (struct bus_request *at = bus->requests; awaits && at < bus->requests + bus->count;
	     at++)
		if (at->core == cpu->number && !at->awaited_until)
			at->awaited_until = cpu->clock->now;
	if (!bus->log.count)
		return;
	bus->log.count = 0;
	arbitrate(cluster);
	while (bus->count && end_of(bus->requests) + SETTLING_CYCLES < cluster->clock->now)
		settle_oldest(bus);
	cluster_note_stalls(cluster);
}

void shared_bus_retire(struct cpu *cpu, struct attempt *attempt)
{
	struct cluster *cluster = cpu->cluster;
	uint64_t began;

	if (cluster->is_contended && attempt->access & ACCESS_READ)
		await_store(cpu, attempt->data_paddr);
	began = cpu->clock->now;
	if (cluster->is_contended)
		attempt->timed.tenures = &cluster->bus.log;
	retire_attempt(cpu, attempt);
	if (cluster->bus.log.count)
		disturb_idle(cpu);
	if (cluster->is_contended)
		add_tenures(cpu, attempt, began);
	if (cpu->member.bus_stalls[0] | cpu->member.bus_stalls[1])
		charge_stalls(cpu);
}

void shared_bus_snapshot(struct shared_bus *bus, uint32_t core_count, struct snapshot *snapshot)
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
