#include "peripheral/device.h"

#include <inttypes.h>
#include <stdlib.h>

#include "peripheral/ethernet.h"
#include "peripheral/uart.h"
#include "support/vapi/server.h"

enum { DEVICE_DELAY = 2 };

const struct device_type *const device_types[] = { &uart_type, &ethernet_type, NULL };

static bool attach(struct device *device, const struct section *section, struct error *err)
{
	const struct device_type *type = device->type;
	const struct region region = {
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
	uint32_t widest = 1U << log2_u64(type->widths);

	if (region.base % widest)
		return fail(err, "%s: %s.baseaddr must be a multiple of %" PRIu32,
			    section_setting(section, "baseaddr")->origin, region.name, widest);
	return bus_attach(device->wiring.bus, &region, err);
}

struct device *device_create(const struct device_type *type, const struct section *section,
			     const struct device_wiring *wiring, struct error *err)
{
	struct device *device = calloc(1, type->size);

	if (!device) {
		error_set(err, "out of memory");
		return NULL;
	}
	device->type = type;
	device->wiring = *wiring;
	device->section = section;
	device->line = section_u32(section, "irq");
	if (attach(device, section, err))
		return device;
	free(device);
	return NULL;
}

void device_destroy(struct device *device)
{
	channel_close(device->channel);
	free(device);
}

const struct device_register *device_find_register(const struct device *device, uint32_t offset)
{
	for (const struct device_register *at = device->type->registers; at->name; at++)
		if (at->offset == offset)
			return at;
	return NULL;
}

void device_set_irq(struct device *device, bool raised)
{
	if (device->raised == raised)
		return;
	device->raised = raised;
	device->wiring.line_changed(device->wiring.self, device->line);
}

void device_wake_after(struct device *device, struct event *event, uint64_t cycles)
{
	clock_schedule(device->wiring.clock, event, device->wiring.clock->now + cycles);
}

struct channel_context device_channel_context(const struct device *device,
					      const struct section *section, const char *key)
{
	const char *origin = section_setting(section, key)->origin;

	return (struct channel_context){ .origin = origin ? origin : device->section->origin,
					 .console = device->wiring.console,
					 .reporter = device->wiring.reporter };
}

bool device_open_vapi(struct device *device, const char *key, uint32_t count, struct error *err)
{
	const struct setting *id = section_setting(device->section, key);

	if (!id->number || !device->wiring.vapi)
		return true;
	device->channel = vapi_open_channel(device->wiring.vapi, (uint32_t)id->number, count,
					    id->origin, err);
	return device->channel != NULL;
}

void device_complain(struct device *device, const char *message)
{
	if (!device->has_complained)
		report_warning(&device->wiring.reporter, "%s: %s: %s", device->section->origin,
			       device->type->section.name, message);
	device->has_complained = true;
}
