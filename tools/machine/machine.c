#include "tools/machine/machine.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/isa/spr.h"
#include "cpu/translator/translator.h"
#include "mem/tracking.h"
#include "peripheral/bank/bank.h"
#include "peripheral/virtio/slot.h"
#include "tools/machine/hierarchy.h"
#include "tools/machine/inspect/images.h"
#include "tools/machine/memories.h"
#include "tools/machine/probes/os_probes.h"
#include "tools/machine/processor.h"
#include "tools/machine/recorded_part.h"
#include "tools/machine/recording.h"

void machine_print(struct machine *machine, uint8_t character)
{
	output_write(machine->setup.console.output, &character, 1);
	FOR_OBSERVERS (at, machine, printed)
		at->printed(at->self, character);
}

static void on_nop(void *self, struct cpu *cpu, uint32_t k)
{
	struct machine *machine = self;

	nop_calls_run(&machine->nop_calls, cpu, k);
	if (k == NOP_TRACE_ON || k == NOP_TRACE_OFF)
		machine_set_tracing(machine, k == NOP_TRACE_ON);
	else if (k == NOP_PUTC)
		machine_print(machine, (uint8_t)cpu_gpr(cpu, FIRST_ARGUMENT));
	else if (k >= NOP_ARGUMENTS)
		semihosting_serve(machine, k);
}

void machine_set_tracing(struct machine *machine, bool on)
{
	machine->tracer.events = on ? CPU_EVENT_STEP : 0;
	if (machine->tracer.notify)
		cpu_observe(machine->cpu, &machine->tracer);
}

bool machine_is_tracing(const struct machine *machine)
{
	return machine->tracer.events;
}

static void on_bus_error(void *self, const struct cpu_event *event)
{
	const struct machine *machine = self;
	uint32_t address = event->bus_error.physical_address;
	uint8_t access = event->bus_error.access;
	uint32_t bits = access & (ACCESS_8 | ACCESS_16 | ACCESS_32);

	if (!bus_find(&machine->bus, address))
		output_print(machine->setup.console.output,
			     "EXCEPTION: %s out of memory (%" PRIu32 "-bit access to %08" PRIx32
			     ")\n",
			     access & ACCESS_WRITE ? "write" : "read", bits, address);
}

static void set_pic_input(void *self, uint32_t input, bool raised)
{
	const struct machine *machine = self;

	(void)raised;
	for (uint32_t core = 0; core < machine->processor.core_count; core++)
		cpu_set_interrupt_line(cpu_core(machine->cpu, core), input,
				       irq_input_is_high(&machine->pic, input) ||
					       irq_input_is_high(&machine->core_pics[core], input));
}

static bool pic_input_is_unmasked(const void *self, uint32_t input)
{
	const struct machine *machine = self;

	for (uint32_t core = 0; core < machine->processor.core_count; core++)
		if (cpu_spr(cpu_core(machine->cpu, core), SPR_PICMR) >> input & 1)
			return true;
	return false;
}

void machine_drive_line(struct machine *machine, uint32_t line, bool raised)
{
	if (!machine->host_lines[line].sink)
		irq_connect(&machine->host_lines[line], &machine->pic, line);
	irq_set(&machine->host_lines[line], raised);
}

static void on_misused(void *self, const struct device *device, const struct misuse *misuse)
{
	const struct machine *machine = self;

	FOR_OBSERVERS (at, machine, misused)
		at->misused(at->self, device, misuse);
}

void machine_observe(struct machine *machine, struct machine_observer observer)
{
	assert(machine->observer_count < MAX_MACHINE_OBSERVERS);
	machine->observers[machine->observer_count++] = observer;
	if (observer.misused)
		machine->wiring.misused = on_misused;
}

struct device *machine_find_device(const struct machine *machine, enum device_role role,
				   uint64_t index)
{
	for (struct device *device = machine->devices; device; device = device->next)
		if (device_has_role(device, role) && !index--)
			return device;
	return NULL;
}

/* Whether the keys of a device give it no place on the bus, which gets a warning. */
static bool is_left_out(const struct machine *machine, const struct device_type *type,
			const struct section *section)
{
	const char *missing = NULL;

	if (type->is_empty && type->is_empty(section))
		missing = "no size or no width";
	else if (!type->needs_baseaddr && !section_setting(section, "baseaddr")->text &&
		 bus_find(&machine->bus, section_u32(section, "baseaddr")))
		missing = "no baseaddr";
	if (missing)
		report_warning(&machine->setup.config->reporter,
			       "%s: this %s device has %s, so it is left out", section->origin,
			       type->section.name, missing);
	return missing != NULL;
}

static bool attach_devices(struct machine *machine, struct error *err)
{
	struct config *config = machine->setup.config;
	struct device **link = &machine->devices;

	machine->pic = (struct irq_sink){ .set_input = set_pic_input,
					  .is_unmasked = pic_input_is_unmasked,
					  .self = machine };
	for (uint32_t core = 0; core < MAX_CORES; core++)
		machine->core_pics[core] = machine->pic;
	machine->wiring = (struct device_wiring){
		.bus = &machine->bus,
		.clock = &machine->clock,
		.disks = &machine->disks,
		.files = &machine->files,
		.clock_period_ps = machine->clock_period_ps,
		.core = machine->processor.core,
		.console = machine->setup.console,
		.reporter = config->reporter,
		.vapi = machine->setup.vapi,
		.pic = &machine->pic,
		.core_pics = machine->core_pics,
		.core_count = machine->processor.core_count,
		.self = machine,
	};
	if (!virtio_fill_slots(config, err) || !add_ompic(config, &machine->processor, err))
		return false;
	for (const struct section *section = config->first; section; section = section->next) {
		const struct device_type *type = device_type_named(section->type->name);

		if (!type || type == &bank_type || !section_is_enabled(section) ||
		    is_left_out(machine, type, section))
			continue;
		*link = device_create(type, section, &machine->wiring, err);
		if (!*link)
			return false;
		link = &(*link)->next;
	}
	return banks_create(link, config, &machine->wiring, err);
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
		if (device->type->open && !device->type->open(device, device->section, err))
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
	machine->clock_period_ps =
		(uint64_t)section_number(config_section(config, "sim"), "clkcycle");
	machine->nop_calls = (struct nop_calls){
		.output = setup->console.output,
		.clock = &machine->clock,
		.clock_period_ps = machine->clock_period_ps,
		.quiet = setup->quiet,
		.bus = &machine->bus,
	};
	random_seed(&machine->nop_calls.random, configured_seed(config));
	return add_inputs(machine, err) && machine_images_create(machine, err) &&
	       configure_processor(config, &machine->processor, err) &&
	       attach_memories(&machine->bus, config, err) && attach_devices(machine, err) &&
	       bus_open(&machine->bus, err) &&
	       configure_hierarchy(config, &machine->bus, &machine->processor.timing, err) &&
	       check_cores(config, &machine->processor, err) && load_devices(machine, err) &&
	       load_memories(&machine->bus, config, setup->image, setup->image_path, err) &&
	       semihosting_create(machine, err) && open_devices(machine, err) &&
	       disks_add_files(&machine->disks, &machine->files, err) &&
	       check_reset_vector(machine, err) && boot_load(&machine->boot, machine, err) &&
	       boot_add_dump(config, &machine->files, err) && os_probes_create(machine, err);
}

struct machine *machine_create(const struct machine_setup *setup, struct error *err)
{
	struct machine *machine = calloc_or_fail(sizeof(*machine), err);

	if (!machine)
		return NULL;
	machine->setup = *setup;
	if (build(machine, err))
		return machine;
	machine_destroy(machine);
	return NULL;
}

static bool begin_files(struct machine *machine, const struct recording_target *targets,
			size_t target_count, struct error *err)
{
	if (!target_count && recorded_part_is_wanted(machine->setup.config))
		return fail(err, "--record-from and --record-until need a recording; add "
				 "--mprofile or --profile");
	if (!target_count && !machine->setup.needs_recorder)
		return file_set_begin(&machine->files, err);
	if (!machine_describe_for_recording(machine, targets, target_count, err) ||
	    !recorded_part_open(&machine->recorded_part, machine->setup.config,
				machine->setup.image, &machine->recording_context, err) ||
	    !file_set_begin(&machine->files, err))
		return false;
	machine->recorder = recorder_open(targets, target_count, &machine->recording_context, err);
	if (machine->recorder)
		recorder_set_gate(machine->recorder, recorded_part_gate(machine->recorded_part));
	return machine->recorder != NULL;
}

static bool attach_engines(const struct machine *machine, struct error *err)
{
	bool translates = machine->setup.engine == ENGINE_TRANSLATOR;
	struct error why;

	for (uint32_t core = 0; core < machine->processor.core_count; core++) {
		struct cpu *cpu = cpu_core(machine->cpu, core);

		if (translates && !translator_attach(cpu, &why)) {
			report_warning(&machine->setup.config->reporter,
				       "%s; using the interpreter", why.message);
			translates = false;
		}
		if (!translates && !interpreter_attach(cpu, err))
			return false;
	}
	return true;
}

bool machine_start(struct machine *machine, const struct recording_target *targets,
		   size_t target_count, struct error *err)
{
	struct cpu_wiring wiring = {
		.bus = &machine->bus,
		.clock = &machine->clock,
		.host = { on_nop, machine },
		.current = &machine->cpu,
	};

	FOR_OBSERVERS (at, machine, starting)
		if (!at->starting(at->self, err))
			return false;
	if (!begin_files(machine, targets, target_count, err))
		return false;
	for (const struct device *device = machine->devices; device; device = device->next)
		if (device->channel && !channel_start(device->channel, err))
			return false;
	wiring.recorder = machine->recorder;
	machine->cpu = cpu_create(&machine->processor, &wiring, err);
	if (!machine->cpu || !attach_engines(machine, err))
		return false;
	allocator_probes_start(machine);
	os_probes_start(machine);
	machine->error_printer =
		(struct cpu_observer){ on_bus_error, machine, .events = CPU_EVENT_BUS_ERROR };
	if (machine->setup.report_memory_errors)
		cpu_observe(machine->cpu, &machine->error_printer);
	machine_set_tracing(machine, false); /* registers the tracer before the logs' observer */
	FOR_OBSERVERS (at, machine, started)
		at->started(at->self);
	return boot_start(&machine->boot, machine, err) && reboots_start(machine, err);
}

/* Called twice, so that the program is loaded where it was before a controller hid any memory. */
static void swap_hidden_bytes(struct bus *bus, uint64_t hidden_bytes[BUS_MAX_REGIONS])
{
	for (uint32_t i = 0; i < bus->region_count; i++) {
		const uint64_t before = bus->regions[i].hidden_bytes;

		bus->regions[i].hidden_bytes = hidden_bytes[i];
		hidden_bytes[i] = before;
	}
}

bool machine_reload(struct machine *machine, struct error *err)
{
	const struct machine_setup *setup = &machine->setup;
	uint64_t hidden_bytes[BUS_MAX_REGIONS] = { 0 };
	bool loaded;

	erase_ram(&machine->bus);
	swap_hidden_bytes(&machine->bus, hidden_bytes);
	loaded = load_memories(&machine->bus, setup->config, setup->image, setup->image_path, err);
	swap_hidden_bytes(&machine->bus, hidden_bytes);
	semihosting_patch(machine);
	boot_copy_in(&machine->boot, &machine->bus);
	return loaded;
}

void machine_load_program_again(struct machine *machine)
{
	uint64_t hidden_bytes[BUS_MAX_REGIONS] = { 0 };

	swap_hidden_bytes(&machine->bus, hidden_bytes);
	load_ram_again(&machine->bus, machine->setup.image);
	swap_hidden_bytes(&machine->bus, hidden_bytes);
	semihosting_patch(machine);
	boot_copy_in(&machine->boot, &machine->bus);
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
	return recorder_close(recorder, &totals, err) && flushed &&
	       recorded_part_check(machine->recorded_part, &machine->setup.config->reporter, err);
}

void machine_destroy(struct machine *machine)
{
	struct error ignored;

	if (!machine)
		return;
	recorder_close(machine->recorder, NULL, &ignored);
	recorded_part_close(machine->recorded_part);
	cpu_destroy(machine->cpu);
	os_probes_destroy(machine);
	machine_images_destroy(machine);
	input_log_destroy(machine->input_log);
	semihosting_destroy(machine);
	while (machine->devices) {
		struct device *device = machine->devices;

		machine->devices = device->next;
		device_destroy(device);
	}
	FOR_OBSERVERS (at, machine, destroy)
		at->destroy(at->self);
	boot_free(&machine->boot);
	bytes_free(&machine->reboots.power_on);
	disks_close(&machine->disks);
	file_set_close(&machine->files);
	bus_close(&machine->bus);
	vector_free(&machine->recorded_registers);
	allocator_probes_free(&machine->allocators);
	free(machine);
}
