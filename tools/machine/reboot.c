#include "tools/machine/reboot.h"

#include "cpu/core/state.h"
#include "tools/machine/machine.h"

static void visit_devices(struct machine *machine, struct snapshot *snapshot)
{
	uint32_t index = 0;

	for (struct device *device = machine->devices; device; device = device->next) {
		snapshot_part(snapshot, "device%u", index++);
		SNAPSHOT_NUMBER(snapshot, "irq", device->irq.raised, 1);
		device_snapshot_resettable(device, snapshot);
	}
}

static void reset_hardware(struct machine *machine)
{
	struct snapshot power_on =
		snapshot_loading(cursor_over(&machine->reboots.power_on), &machine->clock);

	power_on.epoch = machine->wiring.reset_at = machine->clock.now;
	cpu_reset(machine->cpu, &power_on);
	visit_devices(machine, &power_on);
	snapshot_finish(&power_on);
	for (struct device *device = machine->devices; device; device = device->next)
		if (device->type->restored)
			device->type->restored(device);
	/* Those that an embedding program drives are still raised. */
	for (struct irq_line *line = machine->pic.lines; line; line = line->next)
		if (line->raised)
			irq_set(line, true);
}

/* As an event, this comes after the instruction that asked for it, and before any other. */
static void reboot(void *self)
{
	struct machine *machine = self;

	machine->reboots.count++;
	machine_drain(machine);
	cpu_finish_recording(machine->cpu);
	machine_load_program_again(machine);
	reset_hardware(machine);
	cpu_announce_new_state(machine->cpu);
}

static void on_power_off(void *self, uint32_t status)
{
	struct machine *machine = self;

	nop_calls_stop(&machine->nop_calls, machine->cpu, EXIT_BY_NOP, status);
}

/* A kernel that reboots after a panic would only hide it. */
static void on_reboot(void *self)
{
	struct machine *machine = self;
	struct reboots *reboots = &machine->reboots;
	const uint32_t most =
		section_u32(config_section(machine->setup.config, "sim"), "max_reboots");

	if (!most || nop_calls_see_panic(&machine->nop_calls, machine->cpu))
		nop_calls_run(&machine->nop_calls, machine->cpu, NOP_REBOOT);
	else if (reboots->count >= most)
		nop_calls_stop(&machine->nop_calls, machine->cpu, EXIT_BY_REBOOT_LIMIT, 1);
	else
		clock_schedule(&machine->clock, &reboots->due, machine->clock.now);
}

bool reboots_start(struct machine *machine, struct error *err)
{
	struct reboots *reboots = &machine->reboots;
	struct snapshot power_on = snapshot_saving(&reboots->power_on, &machine->clock);

	if (!machine_find_device(machine, DEVICE_REBOOTS, 0))
		return true;
	reboots->due = (struct event){ .fire = reboot, .self = machine };
	machine->wiring.power_off = on_power_off;
	machine->wiring.reboot = on_reboot;
	cpu_snapshot(machine->cpu, &power_on);
	visit_devices(machine, &power_on);
	return snapshot_finish(&power_on) || fail_no_memory(err);
}
