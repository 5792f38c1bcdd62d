#include "tools/machine/machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/core/spr.h"
#include "mem/tracking.h"
#include "support/host/vapi/server.h"
#include "tools/check/memory/check.h"
#include "tools/check/script/script.h"
#include "tools/machine/memories.h"
#include "tools/machine/processor.h"
#include "tools/machine/recording.h"
#include "tools/machine/sections.h"
#include "tools/or1ksim/logs.h"

static void on_nop(void *self, struct cpu *cpu, uint32_t k)
{
	struct machine *machine = self;

	hooks_run(&machine->hooks, cpu, k);
	if (k == HOOK_PUTC)
		script_hear_hook(machine->script, (uint8_t)cpu_gpr(cpu, HOOK_ARGUMENT_GPR));
}

static void on_traced(void *self, struct cpu *cpu, const struct step_report *step)
{
	const struct machine *machine = self;

	if (!machine->hooks.exited)
		trace_step(machine->setup.console.output, machine->setup.trace_style, cpu, step);
}

static void on_bus_error(void *self, uint32_t address, uint8_t access)
{
	const struct machine *machine = self;
	uint32_t bits = access & (ACCESS_8 | ACCESS_16 | ACCESS_32);

	if (!bus_find(&machine->bus, address))
		output_print(machine->setup.console.output,
			     "EXCEPTION: %s out of memory (%" PRIu32 "-bit access to %08" PRIx32
			     ")\n",
			     access & ACCESS_WRITE ? "write" : "read", bits, address);
}

static void on_line_changed(void *self, uint32_t line)
{
	const struct machine *machine = self;
	bool raised = machine->host_lines >> line & 1;

	for (const struct device *device = machine->devices; device; device = device->next)
		raised |= device->line == line && device->raised;
	cpu_set_interrupt_line(machine->cpu, line, raised);
}

static bool line_is_unmasked(const void *self, uint32_t line)
{
	const struct machine *machine = self;

	return cpu_spr(machine->cpu, SPR_PICMR) >> line & 1;
}

void machine_drive_line(struct machine *machine, uint32_t line, bool raised)
{
	machine->host_lines = (machine->host_lines & ~(1U << line)) | (uint32_t)raised << line;
	on_line_changed(machine, line);
}

static void on_misused(void *self, const struct device *device, const struct misuse *misuse)
{
	const struct machine *machine = self;

	checker_see_misuse(machine->checker, device, misuse);
}

static const struct device_type *enabled_device_type(const struct section *section)
{
	for (const struct device_type *const *type = device_types; *type; type++)
		if (section->type == &(*type)->section && section_is_enabled(section))
			return *type;
	return NULL;
}

/* Warns if so. */
static bool is_left_out(const struct machine *machine, const struct device_type *type,
			const struct section *section)
{
	const char *lack = NULL;

	if (type->is_empty && type->is_empty(section))
		lack = "no size or no width";
	else if (!type->needs_baseaddr && !section_setting(section, "baseaddr")->text &&
		 bus_find(&machine->bus, section_u32(section, "baseaddr")))
		lack = "no baseaddr";
	if (lack)
		report_warning(&machine->setup.config->reporter,
			       "%s: this %s device has %s, so it is left out", section->origin,
			       type->section.name, lack);
	return lack != NULL;
}

static bool attach_devices(struct machine *machine, struct error *err)
{
	const struct config *config = machine->setup.config;
	const struct device_wiring wiring = {
		.bus = &machine->bus,
		.clock = &machine->clock,
		.disks = &machine->disks,
		.files = &machine->files,
		.clock_period_ps = machine->hooks.clock_period_ps,
		.core = machine->processor.core,
		.console = machine->setup.console,
		.reporter = config->reporter,
		.vapi = machine->vapi,
		.line_changed = on_line_changed,
		.line_is_unmasked = line_is_unmasked,
		.misused = machine->setup.checks ? on_misused : NULL,
		.self = machine,
	};
	struct device **link = &machine->devices;

	for (const struct section *section = config->first; section; section = section->next) {
		const struct device_type *type = enabled_device_type(section);

		if (!type || is_left_out(machine, type, section))
			continue;
		*link = device_create(type, section, &wiring, err);
		if (!*link)
			return false;
		link = &(*link)->next;
	}
	return true;
}

static bool load_devices(struct machine *machine, struct error *err)
{
	for (struct device *device = machine->devices; device; device = device->next)
		if (device->type->load && !device->type->load(device, err))
			return false;
	return true;
}

static bool open_devices(struct machine *machine, struct error *err)
{
	for (struct device *device = machine->devices; device; device = device->next)
		if (!device->type->open(device, device->section, err))
			return false;
	return true;
}

static bool check_reset_vector(const struct machine *machine, struct error *err)
{
	uint32_t vector = cpu_reset_vector(&machine->processor);

	if (!bus_can_copy(&machine->bus, vector, 4))
		return fail(err, "there is no memory at the reset vector, 0x%08" PRIx32, vector);
	return true;
}

static bool create_vapi(struct machine *machine, struct error *err)
{
	const struct config *config = machine->setup.config;
	const struct section *section = config_section(config, "VAPI");

	if (!section_is_enabled(section))
		return true;
	machine->vapi =
		vapi_create(section, &config->reporter, machine->setup.console.output->stop, err);
	return machine->vapi != NULL;
}

static bool add_inputs(struct machine *machine, struct error *err)
{
	const struct machine_setup *setup = &machine->setup;

	return file_set_add_input(&machine->files, setup->image_path, "the program", err) &&
	       file_set_add_input(&machine->files, setup->config->path, "the configuration", err) &&
	       boot_add_inputs(setup->config, &machine->files, err);
}

static bool build(struct machine *machine, struct error *err)
{
	const struct machine_setup *setup = &machine->setup;
	const struct config *config = setup->config;

	clock_init(&machine->clock);
	machine->hooks = (struct hooks){
		.output = setup->console.output,
		.clock = &machine->clock,
		.clock_period_ps =
			(uint64_t)section_number(config_section(config, "sim"), "clkcycle"),
		.quiet = setup->quiet,
		.kernel = { .bus = &machine->bus },
	};
	random_seed(&machine->hooks.random, configured_seed(config));
	return add_inputs(machine, err) && configure_processor(config, &machine->processor, err) &&
	       create_vapi(machine, err) && attach_memories(&machine->bus, config, err) &&
	       attach_devices(machine, err) && bus_open(&machine->bus, err) &&
	       load_devices(machine, err) &&
	       load_memories(&machine->bus, config, setup->image, setup->image_path, err) &&
	       open_devices(machine, err) &&
	       disks_add_files(&machine->disks, &machine->files, err) &&
	       check_reset_vector(machine, err) && boot_load(&machine->boot, machine, err) &&
	       boot_add_dump(config, &machine->files, err) &&
	       logs_open(&machine->logs, machine, err);
}

struct machine *machine_create(const struct machine_setup *setup, struct error *err)
{
	struct machine *machine = calloc(1, sizeof(*machine));

	if (!machine) {
		error_set(err, "out of memory");
		return NULL;
	}
	machine->setup = *setup;
	if (build(machine, err))
		return machine;
	machine_destroy(machine);
	return NULL;
}

static bool start_checks(struct machine *machine, struct error *err)
{
	if (machine->setup.checks)
		machine->checker = checker_create(machine, machine->setup.checks, err);
	return machine->checker || !machine->setup.checks;
}

static bool begin_files(struct machine *machine, const struct recording_target *targets,
			size_t target_count, struct error *err)
{
	if (!target_count && !machine->setup.checks)
		return file_set_begin(&machine->files, err);
	if (!machine_describe_for_recording(machine, targets, target_count, err) ||
	    !file_set_begin(&machine->files, err))
		return false;
	machine->recorder = recorder_open(targets, target_count, &machine->recording_context, err);
	return machine->recorder != NULL;
}

bool machine_start(struct machine *machine, const struct recording_target *targets,
		   size_t target_count, struct error *err)
{
	struct cpu_wiring wiring = {
		.bus = &machine->bus,
		.clock = &machine->clock,
		.host = { .nop = on_nop,
			  .traced = on_traced,
			  .bus_error = machine->setup.report_memory_errors ? on_bus_error : NULL,
			  .self = machine },
		.reporter = machine->setup.config->reporter,
	};

	if (machine->vapi && !vapi_start(machine->vapi, &machine->files, err))
		return false;
	if (!begin_files(machine, targets, target_count, err))
		return false;
	for (const struct device *device = machine->devices; device; device = device->next)
		if (device->channel && !channel_start(device->channel, err))
			return false;
	wiring.recorder = machine->recorder;
	machine->processor.engine = machine->setup.engine;
	machine->cpu = cpu_create(&machine->processor, &wiring, err);
	for (size_t i = 0; machine->cpu && i < machine->recording_context.allocator_count; i++)
		cpu_tap_function(machine->cpu, machine->recording_context.allocators[i].address);
	if (machine->cpu)
		logs_connect(machine->logs);
	return machine->cpu && start_checks(machine, err) &&
	       boot_start(&machine->boot, machine, err);
}

bool machine_reload(struct machine *machine, struct error *err)
{
	const struct machine_setup *setup = &machine->setup;
	struct bus *bus = &machine->bus;
	const uint32_t count = bus->region_count;
	uint64_t hidden_bytes[BUS_MAX_REGIONS];
	bool loaded;

	erase_ram(bus);
	/* The program is loaded where it was at first, before a controller hid any memory. */
	for (uint32_t i = 0; i < count; i++) {
		hidden_bytes[i] = bus->regions[i].hidden_bytes;
		bus->regions[i].hidden_bytes = 0;
	}
	loaded = load_memories(bus, setup->config, setup->image, setup->image_path, err);
	for (uint32_t i = 0; i < count; i++)
		bus->regions[i].hidden_bytes = hidden_bytes[i];
	boot_free(&machine->boot);
	return loaded && boot_load(&machine->boot, machine, err);
}

bool machine_finish(struct machine *machine, struct error *err)
{
	struct recorder *recorder = machine->recorder;
	struct totals totals;
	bool flushed;

	if (!machine->keeps_queued_output)
		machine_drain(machine);
	flushed = machine_flush(machine, err);
	if (!recorder)
		return flushed;
	cpu_finish_recording(machine->cpu);
	totals = cpu_totals(machine->cpu);
	totals_add(&totals, &machine->recorded_surplus, 1);
	machine->recorder = NULL;
	return recorder_close(recorder, &totals, err) && flushed;
}

void machine_destroy(struct machine *machine)
{
	struct error ignored;

	if (!machine)
		return;
	checker_destroy(machine->checker);
	if (machine->cpu)
		cpu_destroy(machine->cpu);
	recorder_close(machine->recorder, NULL, &ignored);
	input_log_destroy(machine->input_log);
	while (machine->devices) {
		struct device *device = machine->devices;

		machine->devices = device->next;
		device_destroy(device);
	}
	vapi_destroy(machine->vapi);
	boot_free(&machine->boot);
	logs_close(machine->logs);
	disks_close(&machine->disks);
	file_set_close(&machine->files);
	bus_close(&machine->bus);
	bytes_free(&machine->recorded_registers);
	bytes_free(&machine->allocators);
	findings_free(&machine->findings);
	free(machine);
}
