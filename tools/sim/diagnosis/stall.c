#include "cpu/spr.h"
#include "cpu/tick.h"
#include "tools/sim/diagnosis/internal.h"

/* In cycles. */
enum { FIRST_ROUND = 1 << 22, ROUND_INTERVAL = 1 << 22, LONG_CRASH = 1 << 24, LONG_POLL = 1 << 26 };

enum { SAMPLES_A_ROUND = 8, TICKS_AT_NULL = 12, LARGEST_HANDLER_FRAME = 2048 };

static bool is_recent(const struct stall *stall, const struct machine *machine)
{
	return stall->found && machine->clock.now - stall->last_seen < 8 * (uint64_t)ROUND_INTERVAL;
}

/* True if this is a new stall, which needs its explanation. The first of several is kept. */
static bool see(struct diagnosis *diagnosis, uint32_t mark)
{
	struct stall *stall = &diagnosis->stall;
	const struct machine *machine = diagnosis->machine;
	bool is_new = !is_recent(stall, machine);

	if (!is_new && mark != stall->mark)
		return false;
	if (is_new) {
		stall->found = true;
		stall->mark = mark;
		stall->sightings = 0;
		stall->first_seen = machine->clock.now;
	}
	stall->sightings++;
	stall->last_seen = machine->clock.now;
	if (is_new || diagnosis->accesses.last_write_at > stall->silent_since ||
	    machine->hooks.calls != stall->hook_calls || devices_are_busy(machine) ||
	    machine_expects_input(machine)) {
		stall->silent_since = machine->clock.now;
		stall->hook_calls = machine->hooks.calls;
	}
	return is_new;
}

/* A task may well wait for ever for a key or a button. */
static bool polls_in_vain(const struct machine *machine, const struct source *awaited)
{
	const struct device *device = inspect_device_at(machine, awaited->physical_address);

	return device && !devices_are_busy(machine) &&
	       strcmp(device->type->section.name, "gpio") != 0 &&
	       !(device->channel &&
		 is_set_by_input(device, awaited->physical_address, awaited->tested));
}

/* A handler that has left by a jump is no longer just below the fault's frame. */
static bool spins_in_handler(const struct exceptions *exceptions, const struct endless_loop *loop)
{
	const struct taken_exception *fault = open_fault(exceptions, 0);

	return fault && !loop->waits &&
	       fault->gpr[1] - loop->stack_pointer - 1 < LARGEST_HANDLER_FRAME;
}

void stall_see_loop(struct diagnosis *diagnosis)
{
	struct machine *machine = diagnosis->machine;
	const struct exceptions *exceptions = &diagnosis->exceptions;
	const struct endless_loop *loop = &diagnosis->survey.loop;
	struct explanation *explanation = &diagnosis->stall.explanation;

	if (loop->sr & (SR_DME | SR_IME))
		return;
	if (loop->takes_exceptions && is_fault(exceptions->repeated.entry.vector) &&
	    storm_has_lasted(exceptions, machine, 2)) {
		if (see(diagnosis, exceptions->repeated.entry.pc))
			explain_storm(explanation, machine, exceptions);
	} else if (spins_in_handler(exceptions, loop)) {
		if (see(diagnosis, open_fault(exceptions, 0)->entry.pc))
			explain_loop(explanation, machine, loop, exceptions);
	} else if (loop->waits && loop->awaited.kind == SOURCE_DEVICE &&
		   polls_in_vain(machine, &loop->awaited)) {
		if (see(diagnosis, loop->awaited.pc))
			explain_loop(explanation, machine, loop, exceptions);
	}
}

void stall_see_tick(struct diagnosis *diagnosis, const struct exception_entry *entry,
		    const uint32_t *gpr)
{
	struct taken_exception tick;

	if (!is_empty_code(diagnosis->machine, entry->pc) || !see(diagnosis, gpr[1]))
		return;
	tick.entry = *entry;
	memcpy(tick.gpr, gpr, sizeof(tick.gpr));
	explain_runaway(&diagnosis->stall.explanation, diagnosis->machine, &tick);
}

uint64_t stall_next_sample(struct diagnosis *diagnosis, uint64_t interval)
{
	struct stall *stall = &diagnosis->stall;
	const struct machine *machine = diagnosis->machine;
	uint32_t ttmr = cpu_spr(machine->cpu, SPR_TTMR);

	if (machine->clock.now < FIRST_ROUND || !(ttmr >> TTMR_MODE_SHIFT) ||
	    !diagnosis->has_ticked || cpu_spr(machine->cpu, SPR_SR) & (SR_DME | SR_IME)) {
		stall->samples_left = 0;
		return interval;
	}
	stall->samples_left = stall->samples_left ? stall->samples_left - 1 : SAMPLES_A_ROUND;
	if (stall->samples_left)
		return min_u64((ttmr & TTMR_PERIOD) + 1, A_WHILE);
	diagnosis->has_ticked = false;
	return is_recent(stall, machine) ? ROUND_INTERVAL : interval;
}

const struct finding *stall_finding(const struct diagnosis *diagnosis)
{
	const struct stall *stall = &diagnosis->stall;

	return is_recent(stall, diagnosis->machine) ? &stall->explanation.finding : NULL;
}

static uint64_t patience(const struct stall *stall)
{
	return stall->explanation.finding.kind == FINDING_ENDLESS_POLL ? LONG_POLL : LONG_CRASH;
}

/* Ticks move such a task up through the zeros, until it restarts the firmware and hides the cause.
 */
static bool drifts_into_reset(const struct stall *stall)
{
	const struct finding *finding = &stall->explanation.finding;

	return finding->kind == FINDING_RUNAWAY && finding->where.pcs[0] < VECTOR_RESET &&
	       stall->sightings >= TICKS_AT_NULL;
}

bool stall_is_fatal(const struct diagnosis *diagnosis, bool at_limit)
{
	const struct stall *stall = &diagnosis->stall;
	uint64_t needed = patience(stall);

	if (at_limit)
		needed = min_u64(needed, max_u64(diagnosis->machine->clock.now / 2, FIRST_ROUND));
	return stall_finding(diagnosis) &&
	       (drifts_into_reset(stall) || stall->last_seen - stall->silent_since >= needed);
}

bool stall_wants_note(struct diagnosis *diagnosis)
{
	struct stall *stall = &diagnosis->stall;

	if (stall->noted || !stall_finding(diagnosis) ||
	    stall->last_seen - stall->first_seen < patience(stall) + 2 * ROUND_INTERVAL)
		return false;
	stall->noted = true;
	return true;
}
