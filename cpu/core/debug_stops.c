#include "cpu/core/debug_stops.h"

#include "cpu/core/internal.h"

static size_t find_breakpoint(const struct debug_stops *stops, uint32_t pc)
{
	size_t index = 0;

	while (index < stops->breakpoints.count && stops->breakpoints.items[index] != pc)
		index++;
	return index;
}

bool has_breakpoint(const struct debug_stops *stops, uint32_t pc)
{
	return find_breakpoint(stops, pc) < stops->breakpoints.count;
}

/* A loop that was found idle may now stop, so it must be run again. */
static void breakpoint_changed(struct cpu *cpu, uint32_t address)
{
	disturb_idle(cpu);
	if (cpu->translator)
		cpu->translator_ops->drop_address(cpu->translator, address);
}

bool cpu_add_breakpoint(struct cpu *cpu, uint32_t address)
{
	FOR_EACH_CORE (core, cpu)
		if (!vector_reserve(&core->stops.breakpoints, core->stops.breakpoints.count + 1))
			return false;
	FOR_EACH_CORE (core, cpu) {
		(void)vector_push(&core->stops.breakpoints, address);
		breakpoint_changed(core, address);
	}
	return true;
}

void cpu_remove_breakpoint(struct cpu *cpu, uint32_t address)
{
	size_t index = find_breakpoint(&cpu->stops, address);

	if (index == cpu->stops.breakpoints.count)
		return;
	FOR_EACH_CORE (core, cpu) {
		vector_remove(&core->stops.breakpoints, index);
		breakpoint_changed(core, address);
	}
}

void cpu_pass_breakpoint(struct cpu *cpu)
{
	cpu->stops.passed_pc = cpu->pc;
	cpu->stops.passed_instruction = cpu->totals.instructions + 1;
}

/* One of the breakpoints there may be a function hook's (function_hooks.c). */
static bool has_debuggers_breakpoint(const struct cpu *cpu, uint32_t pc)
{
	const uint32_t of_hooks = cpu->recorder ? 0 : cpu->function_hooks.count;
	size_t count = 0;

	if (cpu->stops.breakpoints.count == of_hooks)
		return false;
	for (size_t i = 0; i < cpu->stops.breakpoints.count; i++)
		count += cpu->stops.breakpoints.items[i] == pc;
	return count > (count && of_hooks && is_hooked(&cpu->function_hooks, pc));
}

bool stops_at_breakpoint(struct cpu *cpu)
{
	struct debug_stops *stops = &cpu->stops;

	if (!has_debuggers_breakpoint(cpu, cpu->pc))
		return false;
	disturb_idle(cpu);
	if (stops->passed_pc == cpu->pc &&
	    stops->passed_instruction == cpu->totals.instructions + 1) {
		stops->passed_instruction = 0;
		return false;
	}
	cpu_pass_breakpoint(cpu);
	stops->at_breakpoint = true;
	return true;
}

static void share_watchpoints(struct cpu *cpu)
{
	FOR_OTHER_CORES (other, cpu) {
		other->stops.watchpoints = cpu->stops.watchpoints;
		mark_watched_pages(other);
		disturb_idle(other);
	}
}

static bool is_page_watched(const struct watchpoints *watchpoints, uint32_t page, uint8_t access)
{
	for (uint32_t i = 0; i < watchpoints->count; i++) {
		const struct watchpoint *watchpoint = &watchpoints->list[i];
		uint32_t distance = (page << PAGE_BITS) - (watchpoint->address & PAGE_MASK);

		if (watchpoint->access & access &&
		    distance < (uint64_t)watchpoint->address % PAGE_BYTES + watchpoint->size)
			return true;
	}
	return false;
}

static uint32_t marked(uint32_t mapping, bool write, bool is_watched)
{
	uint32_t permissions = data_permission(false, write) | data_permission(true, write);
	uint32_t direct = (mapping & permissions) >> MAPPING_DIRECT_SHIFT;

	if (!(mapping & (direct | watched_bit(write))))
		return mapping;
	return (mapping & ~(direct | watched_bit(write))) |
	       (is_watched ? watched_bit(write) : direct);
}

void mark_watched_page(struct cpu *cpu, uint32_t page)
{
	const struct watchpoints *watchpoints = &cpu->stops.watchpoints;
	uint32_t *mapping = &cpu->dmmu.soft[page];

	if (!*mapping)
		return;
	*mapping = marked(*mapping, false, is_page_watched(watchpoints, page, ACCESS_READ));
	*mapping = marked(*mapping, true, is_page_watched(watchpoints, page, ACCESS_WRITE));
}

void mark_watched_pages(struct cpu *cpu)
{
	for (uint32_t set = 0; set < cpu->dmmu.config.sets; set++)
		mark_watched_page(cpu, cpu->dmmu.mirrored[set]);
}

bool cpu_add_watchpoint(struct cpu *cpu, struct watchpoint watchpoint)
{
	struct watchpoints *watchpoints = &cpu->stops.watchpoints;

	if (watchpoints->count == MAX_WATCHPOINTS)
		return false;
	watchpoints->list[watchpoints->count++] = watchpoint;
	mark_watched_pages(cpu);
	disturb_idle(cpu);
	share_watchpoints(cpu);
	return true;
}

void cpu_remove_watchpoint(struct cpu *cpu, struct watchpoint watchpoint)
{
	struct watchpoints *watchpoints = &cpu->stops.watchpoints;

	for (uint32_t i = 0; i < watchpoints->count; i++)
		if (same_watchpoint(&watchpoints->list[i], &watchpoint)) {
			watchpoints->list[i] = watchpoints->list[--watchpoints->count];
			mark_watched_pages(cpu);
			share_watchpoints(cpu);
			return;
		}
}

bool is_watched(const struct watchpoints *watchpoints, uint32_t address, uint8_t access)
{
	for (uint32_t i = 0; i < watchpoints->count; i++) {
		const struct watchpoint *watchpoint = &watchpoints->list[i];
		struct watched_addresses watched = watched_addresses(watchpoint, access / ACCESS_8);

		if (watchpoint->access & access && address - watched.first < watched.count)
			return true;
	}
	return false;
}

void watch_access(struct cpu *cpu, const struct watch_hit *access)
{
	if (!is_watched(&cpu->stops.watchpoints, access->address, access->access))
		return;
	disturb_idle(cpu);
	cpu->stops.hit = *access;
	cpu->stops.at_watchpoint = true;
}

struct watch_hit cpu_watch_hit(const struct cpu *cpu)
{
	return cpu->stops.hit;
}

void cpu_limit_core(struct cpu *cpu, uint64_t instructions)
{
	cpu->member.instruction_limit = instructions;
}

void cpu_limit_turns(struct cpu *cpu, uint64_t turns)
{
	if (cpu->cluster)
		cpu->cluster->turn_limit = turns;
}

uint64_t cpu_turns(const struct cpu *cpu)
{
	return cpu->cluster ? cpu->cluster->turns : 0;
}

uint64_t cpu_position_of_core(const struct cpu *cpu)
{
	return cpu->cluster && cpu->member.instructions == cpu->totals.instructions
		       ? cpu->member.position
		       : cpu_instructions(cpu);
}
