/* The list of stoppoints (breakpoints and watchpoints), and finding the one that was hit. */

#include "tools/debug/internal.h"
#include "tools/machine/inspect/memory.h"

static struct watchpoint watchpoint_of(const struct stoppoint *point)
{
	static const uint8_t accesses[] = { [STOPPOINT_WRITE] = ACCESS_WRITE,
					    [STOPPOINT_READ] = ACCESS_READ,
					    [STOPPOINT_ACCESS] = ACCESS_READ | ACCESS_WRITE };

	return (struct watchpoint){ point->address, point->size, accesses[point->kind] };
}

static bool arm(struct cpu *cpu, const struct stoppoint *point, struct error *err)
{
	if (point->kind == STOPPOINT_BREAK)
		return cpu_add_breakpoint(cpu, point->address) || fail_no_memory(err);
	if (!point->size)
		return fail(err, "there is nothing to watch in 0 bytes");
	return cpu_add_watchpoint(cpu, watchpoint_of(point)) ||
	       fail(err, "there can be only %d watchpoints", MAX_WATCHPOINTS);
}

static void disarm(struct cpu *cpu, const struct stoppoint *point)
{
	if (point->kind == STOPPOINT_BREAK)
		cpu_remove_breakpoint(cpu, point->address);
	else
		cpu_remove_watchpoint(cpu, watchpoint_of(point));
}

static struct stoppoint *find(const struct debugger *debugger, int number)
{
	for (size_t i = 0; i < debugger->stoppoints.count; i++)
		if (debugger->stoppoints.items[i].number == number)
			return &debugger->stoppoints.items[i];
	return NULL;
}

int debugger_add_stoppoint(struct debugger *debugger, const struct stoppoint *point,
			   struct error *err)
{
	struct stoppoint added = *point;

	if (!vector_reserve(&debugger->stoppoints, debugger->stoppoints.count + 1))
		return fail_no_memory(err);
	if (!arm(debugger->machine->cpu, &added, err))
		return 0;
	added.number = ++debugger->last_stoppoint_number;
	added.disabled = false;
	(void)vector_push(&debugger->stoppoints, added);
	return added.number;
}

bool debugger_remove_stoppoint(struct debugger *debugger, int number)
{
	struct stoppoint *point = find(debugger, number);

	if (!point)
		return false;
	if (!point->disabled)
		disarm(debugger->machine->cpu, point);
	vector_remove(&debugger->stoppoints, (size_t)(point - debugger->stoppoints.items));
	return true;
}

bool debugger_enable_stoppoint(struct debugger *debugger, int number, bool enabled,
			       struct error *err)
{
	struct stoppoint *point = find(debugger, number);

	if (!point)
		return fail(err, "there is no breakpoint or watchpoint %d", number);
	if (enabled && point->disabled && !arm(debugger->machine->cpu, point, err))
		return false;
	if (!enabled && !point->disabled)
		disarm(debugger->machine->cpu, point);
	point->disabled = !enabled;
	return true;
}

const struct stoppoint *debugger_find_stoppoint(const struct debugger *debugger, int number)
{
	return find(debugger, number);
}

const struct stoppoint *debugger_stoppoint_at(const struct debugger *debugger, size_t index)
{
	return index < debugger->stoppoints.count ? &debugger->stoppoints.items[index] : NULL;
}

static bool is_device(const struct machine *machine, uint32_t address)
{
	uint32_t physical;

	return inspect_translate(machine, SPACE_DATA, address, &physical) &&
	       !bus_can_copy(&machine->bus, physical, 1);
}

/* Whether the access touched a watched byte or, with `only_changes`, changed one. */
static bool is_touched(const struct stoppoint *point, const struct watch_hit *hit,
		       const struct machine *machine)
{
	uint32_t width = hit->access / ACCESS_8;
	bool must_change = point->kind == STOPPOINT_WRITE && point->only_changes &&
			   !is_device(machine, hit->address);

	if (!(watchpoint_of(point).access & hit->access))
		return false;
	for (uint32_t i = 0; i < width; i++)
		if (hit->address + i - point->address < point->size &&
		    (!must_change || (hit->before ^ hit->after) >> 8 * (width - 1 - i) & 0xff))
			return true;
	return false;
}

static bool is_hit(const struct debugger *debugger, const struct stoppoint *point,
		   enum cpu_stop stop)
{
	const struct machine *machine = debugger->machine;
	struct watch_hit hit;

	if (point->kind == STOPPOINT_BREAK)
		return stop == CPU_AT_BREAKPOINT && point->address == cpu_pc(machine->cpu);
	hit = cpu_watch_hit(machine->cpu);
	return stop == CPU_AT_WATCHPOINT && is_touched(point, &hit, machine);
}

int stoppoints_find_hit(const struct debugger *debugger, enum cpu_stop stop)
{
	if ((stop != CPU_AT_BREAKPOINT && stop != CPU_AT_WATCHPOINT) ||
	    (debugger->heeded && debugger->heeded != debugger->machine->cpu))
		return 0;
	for (size_t i = 0; i < debugger->stoppoints.count; i++) {
		const struct stoppoint *point = &debugger->stoppoints.items[i];

		if (!point->disabled && is_hit(debugger, point, stop) &&
		    (!point->condition || point->condition(point->context, debugger->machine)))
			return point->number;
	}
	return 0;
}

void debugger_heed_only(struct debugger *debugger, const struct cpu *core)
{
	debugger->heeded = core;
}

bool stoppoints_any_enabled(const struct debugger *debugger)
{
	for (size_t i = 0; i < debugger->stoppoints.count; i++)
		if (!debugger->stoppoints.items[i].disabled)
			return true;
	return false;
}

void stoppoints_remove_all(struct debugger *debugger)
{
	while (debugger->stoppoints.count)
		debugger_remove_stoppoint(debugger, vector_last(&debugger->stoppoints)->number);
	vector_free(&debugger->stoppoints);
}
