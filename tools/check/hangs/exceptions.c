#include "tools/check/hangs/exceptions.h"

#include <string.h>

#include "cpu/isa/spr.h"
#include "tools/check/hangs/devices.h"

bool is_fault(uint32_t vector)
{
	return !vector_is_interrupt(vector) && vector != VECTOR_SYSCALL;
}

static void take(struct taken_exception *taken, const struct exception_entry *entry,
		 const uint32_t *gpr)
{
	taken->entry = *entry;
	memcpy(taken->gpr, gpr, sizeof(taken->gpr));
}

static bool is_alike(const struct exception_entry *a, const struct exception_entry *b)
{
	return a->vector == b->vector && a->pc == b->pc && a->address == b->address;
}

static void add_recent(struct exceptions *exceptions, const struct exception_entry *entry,
		       uint64_t cycle)
{
	struct recent_exception *last =
		&exceptions->recent[(exceptions->count - 1) % RECENT_EXCEPTIONS];

	if (exceptions->count && is_alike(&last->entry, entry))
		last->times++;
	else
		exceptions->recent[exceptions->count++ % RECENT_EXCEPTIONS] =
			(struct recent_exception){ *entry, cycle, 1 };
}

const struct taken_exception *open_fault(const struct exceptions *exceptions, uint32_t index)
{
	for (uint32_t i = 0; i < min_u64(exceptions->depth, OPEN_EXCEPTIONS); i++)
		if (is_fault(exceptions->open[i].entry.vector) && !index--)
			return &exceptions->open[i];
	return NULL;
}

static void watch_descent(struct exceptions *exceptions, const struct exception_entry *entry,
			  const uint32_t *gpr)
{
	const struct taken_exception *last = &exceptions->open[OPEN_EXCEPTIONS - 1];

	if (exceptions->depth < OPEN_EXCEPTIONS || exceptions->returned_at != NEVER ||
	    !is_fault(entry->vector) || entry->pc != last->entry.pc ||
	    gpr[STACK_POINTER] >= last->gpr[STACK_POINTER])
		exceptions->descents = 0;
	else
		exceptions->descents++;
}

/*
 * Records an open exception. If the interrupted code had interrupts on or ran in user mode, the
 * earlier handlers are taken to have left by a jump; only a new fault closes an open fault so.
 */
static void open_handler(struct exceptions *exceptions, const struct exception_entry *entry,
			 const uint32_t *gpr, uint64_t cycle)
{
	bool was_outside = entry->sr & (SR_TEE | SR_IEE) || !(entry->sr & SR_SM);

	if (was_outside && (is_fault(entry->vector) || !open_fault(exceptions, 0)))
		exceptions->depth = 0;
	watch_descent(exceptions, entry, gpr);
	if (!exceptions->depth)
		exceptions->opened_at = cycle;
	take(&exceptions->open[min_u64(exceptions->depth, OPEN_EXCEPTIONS - 1)], entry, gpr);
	exceptions->depth += exceptions->depth < UINT32_MAX;
}

static bool has_same_cause(struct exceptions *exceptions, const struct machine *machine,
			   const struct exception_entry *entry, const uint32_t *gpr)
{
	const struct taken_exception *last = &exceptions->repeated;

	if (entry->vector != last->entry.vector)
		return false;
	if (is_fault(entry->vector))
		return is_alike(entry, &last->entry) && !memcmp(gpr, last->gpr, sizeof(last->gpr));
	return entry->requested_at == last->entry.requested_at &&
	       (entry->vector == VECTOR_TICK ||
		input_taken_on_line(machine, entry->address) == exceptions->input_taken);
}

/*
 * Whether the exception came before any instruction completed after the last l.rfe. The instruction
 * count includes one that faults, and the jump before it if it is in a delay slot.
 */
static bool came_at_once(const struct exceptions *exceptions, const struct machine *machine,
			 const struct exception_entry *entry)
{
	uint64_t attempts = is_fault(entry->vector) ? 1U + entry->in_delay_slot : 0;

	return exceptions->returned_at != NEVER && entry->vector != VECTOR_SYSCALL &&
	       cpu_core_instructions(machine->cpu) - exceptions->returned_at <= attempts;
}

static void watch_storm(struct exceptions *exceptions, const struct machine *machine,
			const struct exception_entry *entry, const uint32_t *gpr)
{
	if (!came_at_once(exceptions, machine, entry)) {
		/* A handler may take exceptions of its own, such as TLB misses. */
		if (!exceptions->depth)
			exceptions->starved = exceptions->streak = 0;
		return;
	}
	exceptions->starved++;
	if (exceptions->streak && has_same_cause(exceptions, machine, entry, gpr)) {
		exceptions->streak++;
	} else if (!exceptions->streak || is_fault(entry->vector) ||
		   !is_fault(exceptions->repeated.entry.vector) ||
		   entry->pc != exceptions->repeated.entry.pc) {
		exceptions->streak = 1;
		take(&exceptions->repeated, entry, gpr);
		exceptions->input_taken = input_taken_on_line(machine, entry->address);
	}
}

void exceptions_enter(struct exceptions *exceptions, const struct machine *machine,
		      const struct exception_entry *entry, const uint32_t *gpr)
{
	/* Among several cores, how far the machine's clock lags depends on the engine. */
	const uint64_t cycle = cpu_core_cycles(machine->cpu);

	add_recent(exceptions, entry, cycle);
	watch_storm(exceptions, machine, entry, gpr);
	open_handler(exceptions, entry, gpr, cycle);
	exceptions->returned_at = NEVER;
}

void exceptions_return(struct exceptions *exceptions, const struct machine *machine)
{
	exceptions->depth -= exceptions->depth > 0;
	exceptions->returned_from = cpu_spr(machine->cpu, SPR_PPC);
	exceptions->returned_at = cpu_core_instructions(machine->cpu);
}

bool storm_has_lasted(const struct exceptions *exceptions, const struct machine *machine,
		      uint64_t times)
{
	if (exceptions->returned_at != NEVER && !exceptions->depth &&
	    cpu_core_instructions(machine->cpu) - exceptions->returned_at > 1)
		return false;
	return exceptions->streak >= times;
}
