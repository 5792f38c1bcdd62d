#include "tools/debug/change.h"

#include <inttypes.h>

#include "cpu/core/spr.h"
#include "cpu/core/state.h"

/* The widest access that a device accepts at the address, or 0. */
static uint32_t device_width(const struct bus *bus, uint32_t address, size_t most)
{
	const struct region *region = bus_find(bus, address);

	for (uint32_t width = WIDTH_32; width; width /= 2)
		if (width <= most && address % width == 0 && bus_accepts(region, address, width))
			return width;
	return 0;
}

bool change_is_possible(const struct machine *machine, const struct change *change,
			struct error *err)
{
	const struct bus *bus = &machine->bus;

	if (change->kind != CHANGE_MEMORY || bus_can_copy(bus, change->target, change->size))
		return true;
	if (change->size - 1 > UINT32_MAX - change->target)
		return fail(err, "the write runs past address 0xffffffff");
	for (size_t done = 0, part; done < change->size; done += part) {
		uint32_t at = (uint32_t)(change->target + done);

		part = bus_can_copy(bus, at, 1) ? 1 : device_width(bus, at, change->size - done);
		if (!part)
			return fail(err,
				    bus_find(bus, at) ? "the device at 0x%08" PRIx32
							" takes no write of that size"
						      : "there is nothing at address 0x%08" PRIx32,
				    at);
	}
	return true;
}

static bool memory_holds(const struct bus *bus, uint32_t address, const uint8_t *bytes, size_t size)
{
	return bus_memory_extent(bus, address, size) == size &&
	       memcmp(bus->memory + address, bytes, size) == 0;
}

bool change_has_effect(const struct machine *machine, const struct change *change,
		       const uint8_t *bytes)
{
	switch (change->kind) {
	case CHANGE_GPR:
		return cpu_gpr(machine->cpu, change->target) != change->value;
	case CHANGE_SPR:
		return change->target >> SPR_GROUP_SHIFT != GROUP_SYSTEM ||
		       cpu_spr(machine->cpu, change->target) != change->value;
	case CHANGE_PC:
		return cpu_pc(machine->cpu) != change->value;
	default:
		return change->size &&
		       !memory_holds(&machine->bus, change->target, bytes, change->size);
	}
}

static void write_bytes(struct bus *bus, uint32_t address, const uint8_t *bytes, size_t size)
{
	if (bus_copy_in(bus, address, bytes, size, true))
		return;
	for (size_t done = 0; done < size;) {
		uint32_t at = (uint32_t)(address + done);
		uint32_t width = device_width(bus, at, size - done);
		uint32_t value = 0;

		if (bus_copy_in(bus, at, bytes + done, 1, true) || !width) {
			done++;
			continue;
		}
		for (uint32_t i = 0; i < width; i++)
			value = value << 8 | bytes[done++];
		bus_write(bus, at, width, value);
	}
}

void change_apply(struct machine *machine, const struct change *change, const uint8_t *bytes)
{
	struct cpu *cpu = machine->cpu;

	if (change->kind == CHANGE_GPR) {
		cpu_set_gpr(cpu, change->target, change->value);
	} else if (change->kind == CHANGE_MEMORY) {
		write_bytes(&machine->bus, change->target, bytes, change->size);
	} else if (change->kind == CHANGE_SPR && change->target != SPR_NPC) {
		cpu_set_spr(cpu, change->target, change->value);
	} else {
		cpu_set_pc(cpu, change->value);
		machine->hooks.exited = false;
	}
}
