#include "tools/machine/snapshot/state.h"

#include "cpu/core/state.h"
#include "support/host/channel/interposer.h"

static void visit_random(struct random_sequence *random, struct snapshot *snapshot)
{
	struct random_data *data = &random->data;
	uint32_t places[] = { (uint32_t)(data->fptr - data->state),
			      (uint32_t)(data->rptr - data->state) };

	snapshot_numbers(snapshot, "random.state", data->state, sizeof(*data->state),
			 (size_t)data->rand_deg, UINT32_MAX);
	snapshot_numbers(snapshot, "random.places", places, sizeof(places[0]), ARRAY_LENGTH(places),
			 (uint64_t)data->rand_deg - 1);
	if (!snapshot_require(snapshot, places[0] == (places[1] + data->rand_sep) % data->rand_deg,
			      "random.places"))
		return;
	data->fptr = data->state + places[0];
	data->rptr = data->state + places[1];
}

static void visit_nop_calls(struct nop_calls *calls, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		FIELD(struct nop_calls, marked_cycles),
		FIELD(struct nop_calls, marked_instructions),
		FLAG_FIELD(struct nop_calls, exited),
		FIELD(struct nop_calls, exit_value),
		BOUNDED_FIELD(struct nop_calls, exit_cause, EXIT_BY_REBOOT_LIMIT),
		FLAG_FIELD(struct nop_calls, guest_traces),
		{ 0 },
	};

	snapshot_part(snapshot, "hooks");
	snapshot_fields(snapshot, fields, calls);
	visit_random(&calls->random, snapshot);
}

static void visit_channel(struct channel *channel, struct snapshot *snapshot)
{
	struct channel_state state = channel_state(channel);

	SNAPSHOT_NUMBER(snapshot, "input.total", state.progress.total, UINT64_MAX);
	SNAPSHOT_NUMBER(snapshot, "input.digest", state.progress.digest, UINT64_MAX);
	SNAPSHOT_NUMBER(snapshot, "input.ended", state.progress.ended, 1);
	snapshot_bytes(snapshot, "input.unconsumed", &state.unconsumed, &state.size,
		       CHANNEL_MAX_UNCONSUMED);
	if (snapshot_loaded(snapshot))
		channel_set_state(channel, &state);
}

static void visit_device(const struct machine *machine, struct device *device,
			 struct snapshot *snapshot)
{
	uint32_t index = 0;

	for (const struct device *other = machine->devices; other != device; other = other->next)
		index += other->type == device->type;
	snapshot_part(snapshot, "%s[%u]", device->type->section.name, index);
	SNAPSHOT_NUMBER(snapshot, "irq", device->irq.raised, 1);
	if (device->channel)
		visit_channel(device->channel, snapshot);
	device_snapshot(device, snapshot);
}

static bool visit_machine(struct machine *machine, struct snapshot *snapshot)
{
	snapshot_part(snapshot, "clock");
	SNAPSHOT_NUMBER(snapshot, "now", machine->clock.now, LAST_CYCLE);
	SNAPSHOT_NUMBER(snapshot, "reset_at", machine->wiring.reset_at, LAST_CYCLE);
	SNAPSHOT_NUMBER(snapshot, "reboots", machine->reboots.count, UINT32_MAX);
	cpu_snapshot(machine->cpu, snapshot);
	FOR_OBSERVERS (at, machine, snapshot)
		at->snapshot(at->self, snapshot);
	visit_nop_calls(&machine->nop_calls, snapshot);
	for (struct device *device = machine->devices; device; device = device->next)
		visit_device(machine, device, snapshot);
	snapshot_part(snapshot, "file_server");
	if (machine->file_server)
		visit_channel(machine->file_server, snapshot);
	return snapshot_finish(snapshot);
}

bool state_save(struct machine *machine, struct bytes *to)
{
	struct snapshot snapshot = snapshot_saving(to, &machine->clock);

	return visit_machine(machine, &snapshot);
}

bool state_load(struct machine *machine, struct cursor from, struct error *err)
{
	struct snapshot snapshot = snapshot_loading(from, &machine->clock);

	if (!visit_machine(machine, &snapshot)) {
		*err = snapshot.problem;
		return false;
	}
	for (struct device *device = machine->devices; device; device = device->next)
		if (device->type->restored)
			device->type->restored(device);
	return true;
}

static void set_replaying(struct machine *machine, bool replaying)
{
	machine->replaying = replaying;
	if (machine->input_log)
		input_log_set_replaying(machine->input_log, replaying);
}

struct seek machine_begin_seek(struct machine *machine)
{
	set_replaying(machine, true);
	cpu_pause_recording(machine->cpu);
	cpu_settle_totals(machine->cpu);
	return (struct seek){ cpu_totals(machine->cpu) };
}

void machine_end_seek(struct machine *machine, const struct seek *seek, bool in_place)
{
	struct totals totals = cpu_totals(machine->cpu);

	totals_add(&machine->recorded_surplus, &seek->totals, 1);
	totals_add(&machine->recorded_surplus, &totals, UINT64_MAX); /* subtracts */
	cpu_resume_recording(machine->cpu, in_place);
	set_replaying(machine, false);
}
