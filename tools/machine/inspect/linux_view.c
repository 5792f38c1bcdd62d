#include "tools/machine/inspect/linux_view.h"

#include "cpu/isa/spr.h"
#include "tools/guest/os/linux/linux.h"

struct linux_view inspect_linux_view(const struct bus *bus, const struct cpu *cpu)
{
	uint64_t end = 0;

	for (const struct region *region; end < -LINUX_BASE &&
					  (region = bus_find(bus, (uint32_t)end)) &&
					  region->kind == REGION_RAM;)
		end = region->base + region->size;
	return (struct linux_view){ .ram = bus->memory,
				    .ram_bytes = (uint32_t)min_u64(end, -LINUX_BASE),
				    .pc = cpu_pc(cpu),
				    .sr = cpu_spr(cpu, SPR_SR),
				    .sp = cpu_gpr(cpu, STACK_POINTER),
				    .link = cpu_gpr(cpu, LINK_REGISTER) };
}
