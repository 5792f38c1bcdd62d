#include "tools/debug/machine_edit.h"

#include <inttypes.h>

#include "cpu/core/state.h"
#include "cpu/isa/spr.h"

/* The widest access that a device accepts at the address, or 0. */
static uint32_t device_width(const struct bus *bus, uint32_t address, size_t most)
{
	const struct region *region = bus_find(bus, address);

	for (uint32_t width = WIDTH_32; width; width /= 2)
		if (width <= most && address % width == 0 && bus_accepts(region, address, width))
			return width;
	return 0;
}

bool edit_is_possible(const struct machine *machine, const struct machine_edit *edit,
		      struct error *err)
{
	const struct bus *bus = &machine->bus;

	if (edit->kind != EDIT_MEMORY || bus_can_copy(bus, edit->target, edit->size))
		return true;
	if (edit->size - 1 > UINT32_MAX - edit->target)
		return fail(err, "the write runs past address 0xffffffff");
	for (size_t done = 0, part; done < edit->size; done += part) {
		uint32_t at = (uint32_t)(edit->target + done);

		part = bus_can_copy(bus, at, 1) ? 1 : device_width(bus, at, edit->size - done);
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

bool edit_has_effect(const struct machine *machine, const struct machine_edit *edit,
		     const uint8_t *bytes)
{
	const struct cpu *cpu = cpu_core(machine->cpu, edit->core);

	switch (edit->kind) {
	case EDIT_GPR:
		return cpu_gpr(cpu, edit->target) != edit->value;
	case EDIT_SPR:
		return edit->target >> SPR_GROUP_SHIFT != GROUP_SYSTEM ||
		       cpu_spr(cpu, edit->target) != edit->value;
	case EDIT_PC:
		return cpu_pc(cpu) != edit->value;
	default:
		return edit->size && !memory_holds(&machine->bus, edit->target, bytes, edit->size);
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

void edit_apply(struct machine *machine, const struct machine_edit *edit, const uint8_t *bytes)
{
	struct cpu *cpu = cpu_core(machine->cpu, edit->core);

	if (edit->kind == EDIT_GPR) {
		cpu_set_gpr(cpu, edit->target, edit->value);
	} else if (edit->kind == EDIT_MEMORY) {
		write_bytes(&machine->bus, edit->target, bytes, edit->size);
	} else if (edit->kind == EDIT_SPR && edit->target != SPR_NPC) {
		cpu_set_spr(cpu, edit->target, edit->value);
	} else {
		cpu_set_pc(cpu, edit->value);
		machine->nop_calls.exited = false;
	}
}
