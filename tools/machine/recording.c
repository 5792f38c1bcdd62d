#include "tools/machine/recording.h"

#include <string.h>

#include "cpu/core/interrupts.h"
#include "support/image/debug_files.h"
#include "tools/guest/files.h"
#include "tools/machine/sections.h"

static struct recorded_cache record_cache(const struct cache_config *cache)
{
	if (!cache->enabled)
		return (struct recorded_cache){ 0 };
	return (struct recorded_cache){ cache->sets, cache->ways, cache->line_bytes };
}

static struct recorded_region record_region(const struct region *region)
{
	static const enum recorded_region_kind kinds[] = { [REGION_RAM] = RECORDED_RAM,
							   [REGION_ROM] = RECORDED_ROM,
							   [REGION_DEVICE] = RECORDED_DEVICE };

	return (struct recorded_region){ .name = region->name,
					 .kind = kinds[region->kind],
					 .base = region->base,
					 .size = region->size,
					 .read_delay = region->read_delay,
					 .write_delay = region->write_delay,
					 .lacks_bursts = region->lacks_bursts };
}

/* The device's own name, or else the one that --set has: "uart", or "uart[1]" for the second. */
static const char *device_name(struct config *config, const struct device *device)
{
	const char *name = device->type->section.name;
	size_t index = 0;

	if (strcmp(device->region->name, name) != 0)
		return device->region->name;
	for (const struct section *section = config_section(config, name);
	     section != device->section; section = section_next_of_type(section))
		index++;
	return index ? config_keep(config, "%s[%zu]", name, index) : name;
}

static bool record_registers(struct machine *machine)
{
	struct recording_context *context = &machine->recording_context;

	for (const struct device *device = machine->devices; device; device = device->next) {
		struct recorded_register entry = {
			.device = device_name(machine->setup.config, device),
			.line = irq_pic_input(&device->irq),
		};

		if (!entry.device)
			return false;
		for (const struct device_register *at = device->registers; at->name; at++) {
			entry.name = at->name;
			entry.size = device_register_width(device, at);
			entry.address = section_u32(device->section, "baseaddr") + at->offset;
			if (!vector_push(&machine->recorded_registers, entry))
				return false;
		}
	}
	context->registers = machine->recorded_registers.items;
	context->register_count = machine->recorded_registers.count;
	return true;
}

static bool records_addresses(const struct recording_target *targets, size_t count)
{
	while (count && targets[count - 1].kind != RECORDING_ACCESSES)
		count--;
	return count != 0;
}

static bool record_image(struct machine *machine, struct recording_context *context,
			 struct error *err)
{
	struct image *image = machine->setup.image;
	const char *problem;

	if (image_format(image) != IMAGE_ELF && image_format(image) != IMAGE_COFF)
		return true;
	context->image = image_packed(image, &context->image_size);
	problem = image_take_debug_problem(image);
	if (problem)
		report_warning(&machine->setup.config->reporter, "%s: %s", context->image_name,
			       problem);
	return context->image || fail_no_memory(err);
}

bool machine_describe_for_recording(struct machine *machine, const struct recording_target *targets,
				    size_t target_count, struct error *err)
{
	const struct timing_config *timing = &machine->processor.timing;
	struct recording_context *context = &machine->recording_context;

	*context = (struct recording_context){
		.configuration = config_to_text(machine->setup.config),
		.timing_model = timing_model_names[timing->model],
		.clock_period_ps = machine->clock_period_ps,
		.core_count = machine->processor.core_count,
		.icache = record_cache(&timing->icache),
		.dcache = record_cache(&timing->dcache),
		.timing = *timing,
		.regions = machine->recorded_regions,
		.region_count = machine->bus.region_count,
		.sysroot = machine->guest_files->sysroot,
		.image_name = basename(machine->setup.image_path),
	};
	if (!context->configuration || !record_registers(machine))
		return fail_no_memory(err);
	if (records_addresses(targets, target_count) && !allocator_probes_find(machine, err))
		return false;
	context->allocators = machine->allocators.recorded.items;
	context->allocator_count = machine->allocators.recorded.count;
	for (uint32_t i = 0; i < machine->bus.region_count; i++)
		machine->recorded_regions[i] = record_region(&machine->bus.regions[i]);
	return record_image(machine, context, err);
}

void machine_record_ending(struct machine *machine, enum recorded_ending ending)
{
	if (!machine->recorder)
		return;
	cpu_finish_recording(machine->cpu);
	interrupts_record_waiting(machine->cpu);
	recorder_event(machine->recorder, &(struct trace_event){ TRACE_END, .values = { ending } });
}
