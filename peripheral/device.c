#include "peripheral/device.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_DELAY = 2 };

#define DEVICE(name) extern const struct device_type name##_type;
#include "peripheral/device_types.def"
#undef DEVICE

const struct device_type *const device_types[] = {
#define DEVICE(name) &name##_type,
#include "peripheral/device_types.def"
#undef DEVICE
	NULL,
};

const struct device_type *device_type_named(const char *section)
{
	const struct device_type *const *type = device_types;

	while (*type && ((*type)->section.name[0] != section[0] ||
			 strcmp((*type)->section.name, section) != 0))
		type++;
	return *type;
}

static bool attach(struct device *device, struct error *err)
{
	const struct section *section = device->section;
	const struct device_type *type = device->type;
	struct bus *bus = device->wiring->bus;
	struct region region = {
		.name = type->section.name,
		.origin = section->origin,
		.kind = REGION_DEVICE,
		.base = section_u32(section, "baseaddr"),
		.size = type->span,
		.read_delay = DEVICE_DELAY,
		.write_delay = DEVICE_DELAY,
		.widths = type->widths,
		.read = type->read,
		.write = type->write,
		.self = device,
	};
	uint32_t widest;

	if (type->describe && !type->describe(device, &region, err))
		return false;
	widest = 1U << log2_u64(type->widths | region.widths);
	if (region.base % widest)
		return fail(err, "%s: %s.baseaddr must be a multiple of %" PRIu32,
			    section_setting(section, "baseaddr")->origin, type->section.name,
			    widest);
	if (!bus_attach(bus, &region, err))
		return false;
	device->region = &bus->regions[bus->region_count - 1];
	return true;
}

struct device *device_create(const struct device_type *type, const struct section *section,
			     const struct device_wiring *wiring, struct error *err)
{
	struct device *device = calloc_or_fail(type->size, err);

	if (!device)
		return NULL;
	device->type = type;
	device->wiring = wiring;
	device->section = section;
	device->registers = type->registers;
	if (!attach(device, err)) {
		device_destroy(device);
		return NULL;
	}
	if (section_has_key(section, "irq"))
		irq_connect(&device->irq, wiring->pic, section_u32(section, "irq"));
	device->input_irq = &device->irq;
	return device;
}

void device_destroy(struct device *device)
{
	if (device->type->close)
		device->type->close(device);
	channel_close(device->channel);
	free(device);
}

const struct device_register *device_find_register(const struct device *device, uint32_t offset)
{
	for (const struct device_register *at = device->registers; at->name; at++)
		if (at->offset == offset)
			return at;
	return NULL;
}

/* The widest access that the device takes, narrowed to the spacing of its registers. */
enum width device_register_width(const struct device *device, const struct device_register *entry)
{
	uint32_t width = 1U << log2_u64(device->region->widths);

	if (device->type->register_width)
		return device->type->register_width(device, entry);
	for (const struct device_register *at = device->registers; at->name; at++)
		while (at->offset % width)
			width /= 2;
	return width;
}

void device_snapshot_resettable(struct device *device, struct snapshot *snapshot)
{
	snapshot_fields(snapshot, device->type->saved, device);
	if (device->type->snapshot)
		device->type->snapshot(device, snapshot);
}

void device_snapshot(struct device *device, struct snapshot *snapshot)
{
	device_snapshot_resettable(device, snapshot);
	if (device->type->retained)
		snapshot_fields(snapshot, device->type->retained, device);
}

void device_power_off(const struct device *device, uint32_t status)
{
	if (device->wiring->power_off)
		device->wiring->power_off(device->wiring->self, status);
}

void device_reboot(const struct device *device)
{
	if (device->wiring->reboot)
		device->wiring->reboot(device->wiring->self);
}

void device_set_irq(struct device *device, bool raised)
{
	if (raised || device->irq.raised)
		irq_set(&device->irq, raised);
}

void device_wake_after(struct device *device, struct event *event, uint64_t cycles)
{
	clock_schedule(device->wiring->clock, event, device->wiring->clock->now + cycles);
}

void device_register_changes(void *self)
{
	(void)self;
}

uint64_t device_period(const struct device *device, uint32_t per_second)
{
	return max_u64(UINT64_C(1000000000000) / per_second / device->wiring->clock_period_ps, 1);
}

static void note_transfer(const struct device *device, uint32_t address, size_t size, bool is_write)
{
	bus_note_transfer(device->wiring->bus,
			  &(struct bus_transfer){ device->region->base, address, (uint32_t)size,
						  is_write,
						  device_has_role(device, DEVICE_OWN_BUFFER) });
}

bool device_dma_read(const struct device *device, uint32_t address, void *to, size_t size)
{
	if (!bus_copy_out(device->wiring->bus, address, to, size))
		return false;
	note_transfer(device, address, size, false);
	return true;
}

bool device_dma_write(const struct device *device, uint32_t address, const void *from, size_t size)
{
	const struct bus_write write = { address, from, size, .by_dma = !device->type->is_coherent,
					 .master = device->region->base };

	if (!bus_copy(device->wiring->bus, write))
		return false;
	note_transfer(device, address, size, true);
	return true;
}

struct channel_context device_channel_context(const struct device *device, const char *key)
{
	const char *origin = section_setting(device->section, key)->origin;

	return (struct channel_context){ .origin = origin ? origin : device->section->origin,
					 .console = device->wiring->console,
					 .reporter = device->wiring->reporter,
					 .files = device->wiring->files };
}

bool device_open_channel(struct device *device, const char *otherwise, struct error *err)
{
	const struct channel_context context = device_channel_context(device, "channel");

	device->channel =
		channel_open(section_text(device->section, "channel", otherwise), &context, err);
	return device->channel != NULL;
}

bool device_open_vapi(const struct device *device, uint32_t id_count, struct channel **channel,
		      struct error *err)
{
	const struct setting *id = section_setting(device->section, "vapi_id");
	struct vapi_server *server = device->wiring->vapi;

	return !id->number || !server ||
	       server->add_device(server, (uint32_t)id->number, id_count, id->origin, channel, err);
}

void device_warn(struct device *device, const char *message)
{
	if (!device->has_warned)
		report_warning(&device->wiring->reporter, "%s: %s: %s", device->section->origin,
			       device->region->name, message);
	device->has_warned = true;
}

void device_misuse(const struct device *device, struct misuse misuse, const char *format, ...)
{
	struct error what;
	va_list arguments;

	if (!device->wiring->misused)
		return;
	va_start(arguments, format);
	vsnprintf(what.message, sizeof(what.message), format, arguments);
	va_end(arguments);
	misuse.what = what.message;
	device->wiring->misused(device->wiring->self, device, &misuse);
}

void device_blame_guest(struct device *device, const char *message)
{
	device_warn(device, message);
	device_misuse(device, (struct misuse){ .kind = MISUSE_OTHER }, "%s", message);
}
