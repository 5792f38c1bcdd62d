#include "cpu/core/watch.h"

#include <stdlib.h>

#include "cpu/core/internal.h"
#include "cpu/translator/translator.h"

static size_t find_breakpoint(const struct watch *watch, uint32_t pc)
{
	size_t index = 0;

	while (index < watch->breakpoint_count && watch->breakpoints[index] != pc)
		index++;
	return index;
}

bool has_breakpoint(const struct watch *watch, uint32_t pc)
{
	return find_breakpoint(watch, pc) < watch->breakpoint_count;
}

/* A loop that was found idle may now stop, so it must be run again. */
static void breakpoint_changed(struct cpu *cpu, uint32_t address)
{
	touch_outside(cpu);
	if (cpu->translator)
		translator_drop_address(cpu->translator, address);
}

bool cpu_add_breakpoint(struct cpu *cpu, uint32_t address)
{
	struct watch *watch = &cpu->watch;
	uint32_t *grown =
		reallocarray(watch->breakpoints, watch->breakpoint_count + 1, sizeof(*grown));

	if (!grown)
		return false;
	watch->breakpoints = grown;
	grown[watch->breakpoint_count++] = address;
	breakpoint_changed(cpu, address);
	return true;
}

void cpu_remove_breakpoint(struct cpu *cpu, uint32_t address)
{
	struct watch *watch = &cpu->watch;
	size_t index = find_breakpoint(watch, address);

	if (index == watch->breakpoint_count)
		return;
	watch->breakpoints[index] = watch->breakpoints[--watch->breakpoint_count];
	breakpoint_changed(cpu, address);
}

void cpu_pass_breakpoint(struct cpu *cpu)
{
	cpu->watch.passed_pc = cpu->pc;
	cpu->watch.passed_instruction = cpu->totals.instructions + 1;
}

bool stops_at_breakpoint(struct cpu *cpu)
{
	struct watch *watch = &cpu->watch;

	if (!has_breakpoint(watch, cpu->pc))
		return false;
	touch_outside(cpu);
	if (watch->passed_pc == cpu->pc &&
	    watch->passed_instruction == cpu->totals.instructions + 1) {
		watch->passed_instruction = 0;
		return false;
	}
	cpu_pass_breakpoint(cpu);
	watch->at_breakpoint = true;
	return true;
}

bool cpu_add_watchpoint(struct cpu *cpu, struct watchpoint watchpoint)
{
	struct watchpoints *watchpoints = &cpu->watch.watchpoints;

	if (watchpoints->count == MAX_WATCHPOINTS)
		return false;
	watchpoints->list[watchpoints->count++] = watchpoint;
	touch_outside(cpu);
	return true;
}

void cpu_remove_watchpoint(struct cpu *cpu, struct watchpoint watchpoint)
{
	struct watchpoints *watchpoints = &cpu->watch.watchpoints;

	for (uint32_t i = 0; i < watchpoints->count; i++)
		if (same_watchpoint(&watchpoints->list[i], &watchpoint)) {
			watchpoints->list[i] = watchpoints->list[--watchpoints->count];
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
	if (!is_watched(&cpu->watch.watchpoints, access->address, access->access))
		return;
	touch_outside(cpu);
	cpu->watch.hit = *access;
	cpu->watch.at_watchpoint = true;
}

struct watch_hit cpu_watch_hit(const struct cpu *cpu)
{
	return cpu->watch.hit;
}
