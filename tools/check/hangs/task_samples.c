/*
 * Looks for a single task that is stuck while timer interrupts go on. A sample is one attempt of
 * the prover on the running task. A time-out, a watchdog or another task may yet free the task, so
 * the result is only a suspicion (internal.h), not a proved hang.
 */
#include "cpu/core/tick.h"
#include "cpu/isa/spr.h"
#include "tools/check/hangs/internal.h"

enum { FIRST_ROUND = 1 << 22 }; /* the cycle before which no samples are taken */
enum { SAMPLES_A_ROUND = 8, LARGEST_HANDLER_FRAME = 2048 };

/* Whether a task polls a device that will not change. Waiting for a key or a button is normal. */
static bool polls_in_vain(const struct machine *machine, const struct loop_input *awaited)
{
	const struct device *device = inspect_device_at(machine, awaited->physical_address);

	return device && !devices_are_busy(machine) && !device_has_role(device, DEVICE_PINS) &&
	       !(device->channel &&
		 is_set_by_input(device, awaited->physical_address, awaited->tested));
}

/*
 * Whether the loop is in a fault's handler, judging by r1: code that has left the handler by a jump
 * no longer runs just below the fault's frame.
 */
static bool spins_in_handler(const struct exceptions *exceptions, const struct endless_loop *loop)
{
	const struct taken_exception *fault = open_fault(exceptions, 0);

	return fault && !loop->waits &&
	       fault->gpr[STACK_POINTER] - loop->stack_pointer - 1 < LARGEST_HANDLER_FRAME;
}

void sample_looping_task(struct diagnosis *diagnosis)
{
	struct machine *machine = diagnosis->machine;
	const struct exceptions *exceptions = exceptions_of(diagnosis);
	const struct endless_loop *loop = &diagnosis->prover.loop;
	struct explanation *explanation = NULL;

	if (loop->sr & (SR_DME | SR_IME))
		return;
	if (loop->takes_exceptions)
		suspect_storm(diagnosis, 2);
	if (spins_in_handler(exceptions, loop))
		explanation = raise_suspicion(diagnosis, open_fault(exceptions, 0)->entry.pc);
	else if (loop->waits && loop->awaited.kind == INPUT_DEVICE &&
		 polls_in_vain(machine, &loop->awaited))
		explanation = raise_suspicion(diagnosis, loop->awaited.pc);
	if (explanation) {
		explain_loop(explanation, machine, loop, exceptions);
		explanation_add_note(explanation,
				     "A time-out, a handler or another task may yet end this.\n");
	}
}

/* Suspects a task that runs through empty memory. r1 identifies it, since its PC keeps moving. */
void sample_interrupted_task(struct diagnosis *diagnosis, const struct taken_exception *tick)
{
	struct explanation *explanation;

	if (!is_empty_code(diagnosis->machine, tick->entry.pc))
		return;
	explanation = raise_suspicion(diagnosis, tick->gpr[STACK_POINTER]);
	if (explanation)
		explain_runaway(explanation, diagnosis->machine, tick);
}

/* Samples come in rounds and are a tick apart, so that a round meets every task that can run. */
uint64_t cycles_to_next_sample(struct diagnosis *diagnosis, uint64_t interval)
{
	const struct machine *machine = diagnosis->machine;
	uint32_t ttmr = cpu_spr(machine->cpu, SPR_TTMR);
	uint32_t *left = &diagnosis->samples_left;

	if (machine->clock.now < FIRST_ROUND || !(ttmr >> TTMR_MODE_SHIFT) ||
	    !diagnosis->has_ticked || cpu_spr(machine->cpu, SPR_SR) & (SR_DME | SR_IME)) {
		*left = 0;
		return interval;
	}
	*left = *left ? *left - 1 : SAMPLES_A_ROUND;
	if (*left)
		return min_u64((ttmr & TTMR_PERIOD) + 1, SETTLING_CYCLES);
	diagnosis->has_ticked = false;
	return interval;
}
