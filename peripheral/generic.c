/*
 * or1ksim's `section generic`: a device whose reads and writes go to a program that embeds libsim.
 */
#include <inttypes.h>

#include "peripheral/device.h"

struct generic {
	struct device device;
	const char *name;
	uint64_t served_bytes; /* the configured size; the window on the bus may be wider */
};

static uint32_t enabled_widths(const struct section *section)
{
	return section_flag(section, "byte_enabled") * WIDTH_8 |
	       section_flag(section, "hw_enabled") * WIDTH_16 |
	       section_flag(section, "word_enabled") * WIDTH_32;
}

static bool generic_is_empty(const struct section *section)
{
	return !section_number(section, "size") || !enabled_widths(section);
}

static bool generic_describe(void *self, struct region *region, struct error *err)
{
	const struct device *device = self;

	(void)err;
	region->name = section_text(device->section, "name", region->name);
	region->widths = enabled_widths(device->section);
	region->size = (uint64_t)section_number(device->section, "size");
	return true;
}

/* Rounds the device's range up to a power of two, as or1ksim does, but stops at the next region. */
static void widen(struct region *window, const struct bus *bus)
{
	uint64_t block = 2ULL << log2_u64(max_u64(window->size, WIDTH_32) - 1);
	uint64_t end = window->base / block * block + block;

	for (const struct region *at = bus->regions; at < bus->regions + bus->region_count; at++)
		if (at->base > window->base)
			end = min_u64(end, at->base);
	window->size = max_u64(window->size, end - window->base);
}

static bool generic_open(void *self, const struct section *section, struct error *err)
{
	struct generic *generic = self;

	(void)err;
	generic->name = section_text(section, "name", "anonymous external peripheral");
	generic->served_bytes = generic->device.region->size;
	widen(generic->device.region, generic->device.wiring->bus);
	return true;
}

static uint32_t pass_on(struct generic *generic, struct external_access access)
{
	const struct external_server *server = &generic->device.wiring->external;
	const char *problem = "failed in the host program";
	struct error warning;

	access.name = generic->name;
	access.address = generic->device.region->base + access.offset;
	if (access.offset >= generic->served_bytes)
		problem = "went nowhere: it lies past the device's size";
	else if (!server->serve)
		problem = "went nowhere: only a program that embeds libsim can serve it";
	else if (server->serve(server->self, &access))
		return access.value & UINT32_MAX >> (32 - 8 * access.width);
	error_set(&warning, "the %s at 0x%08" PRIx32 " %s", access.is_write ? "write" : "read",
		  access.address, problem);
	device_warn(&generic->device, warning.message);
	return 0;
}

static uint32_t generic_read(void *self, uint32_t offset, enum width width)
{
	return pass_on(self, (struct external_access){ .offset = offset, .width = width });
}

static void generic_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	pass_on(self, (struct external_access){
			      .offset = offset, .width = width, .is_write = true, .value = value });
}

static const struct config_key generic_keys[] = {
	DEVICE_KEYS,
	{ NUMBER_KEY("size", 0, 0, 1LL << 32) },
	{ TEXT_KEY("name") },
	{ FLAG_KEY("byte_enabled", 1) },
	{ FLAG_KEY("hw_enabled", 1) },
	{ FLAG_KEY("word_enabled", 1) },
	{ .name = NULL },
};

const struct device_type generic_type = {
	.section = { .name = "generic", .repetition = SECTION_ADDS, .keys = generic_keys },
	.roles = DEVICE_EXTERNAL,
	.size = sizeof(struct generic),
	.widths = WIDTH_8 | WIDTH_16 | WIDTH_32,
	.registers = (const struct device_register[]){ { .name = NULL } },
	.is_empty = generic_is_empty,
	.describe = generic_describe,
	.open = generic_open,
	.read = generic_read,
	.write = generic_write,
	.saved = (const struct field[]){ { .name = NULL } },
};
