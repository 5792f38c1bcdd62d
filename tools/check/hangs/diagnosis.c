/* Watches the processor, and decides when to attempt a proof. */
#include <stdlib.h>

#include "cpu/isa/spr.h"
#include "tools/check/hangs/device_log.h"
#include "tools/check/hangs/internal.h"

static void observe_steps(struct diagnosis *diagnosis, uint64_t first_cycle, bool may_skip_idle)
{
	diagnosis->observer.steps =
		(struct step_window){ first_cycle, .may_skip_idle = may_skip_idle };
	cpu_observe(diagnosis->machine->cpu, &diagnosis->observer);
}

void schedule_proof(struct diagnosis *diagnosis, uint64_t cycle, uint64_t step_limit)
{
	diagnosis->prover.stage = PROOF_FAILED;
	diagnosis->proving = diagnosis->loop_tolerated = diagnosis->has_surveyed = false;
	diagnosis->step_limit = step_limit;
	observe_steps(diagnosis, cycle, false);
}

void schedule_next_proof(struct diagnosis *diagnosis)
{
	uint64_t now = min_u64(diagnosis->machine->clock.now, diagnosis->prover.deadline);
	uint64_t interval = min_u64(3 * max_u64(now, FIRST_ATTEMPT), LONGEST_INTERVAL);

	diagnosis->retried = false;
	diagnosis->prover.deadline = NEVER;
	schedule_proof(diagnosis, now + cycles_to_next_sample(diagnosis, interval),
		       USUAL_STEP_LIMIT);
}

static void forget_exceptions(struct diagnosis *diagnosis)
{
	for (uint32_t core = 0; core < diagnosis->machine->processor.core_count; core++)
		diagnosis->exceptions[core] = (struct exceptions){ .returned_at = NEVER };
}

void notice_rewind(struct diagnosis *diagnosis)
{
	uint64_t now = diagnosis->machine->clock.now;

	if (now < diagnosis->last_cycle) {
		forget_exceptions(diagnosis);
		diagnosis->accesses = (struct recent_accesses){ 0 };
		diagnosis->suspicions.pending = false;
		diagnosis->suspicions.next_look_at_locks = 0;
		diagnosis->panic_seen_at = NEVER;
		diagnosis->deadlocks.next = diagnosis->deadlocks.sighted = 0;
		diagnosis->next_extra_attempt = diagnosis->samples_left = 0;
		schedule_proof(diagnosis, now + FIRST_ATTEMPT, USUAL_STEP_LIMIT);
	}
	diagnosis->last_cycle = now;
}

/*
 * After a task's loop is proved, extends the proof to the whole machine. Within a round of samples
 * (task_samples.c) that is skipped, since the round's first attempt has tried it.
 */
static void finish_with_task(struct diagnosis *diagnosis)
{
	sample_looping_task(diagnosis);
	if (diagnosis->samples_left && diagnosis->step_limit == USUAL_STEP_LIMIT)
		diagnosis->prover.stage = PROOF_FAILED;
	else
		prover_widen(&diagnosis->prover);
}

/* A focus that is known to spin gets the steps for as many laps as a proof takes. */
static void survey_for_proof(struct diagnosis *diagnosis)
{
	enum { LAPS_OF_PROOF = 8 };
	struct core_survey *survey = &diagnosis->survey;
	const struct surveyed_core *focus;

	survey_cores(survey, diagnosis->machine, diagnosis->exceptions, LONG_LAP);
	diagnosis->has_surveyed = true;
	focus = survey->focus ? &survey->cores[cpu_core_number(survey->focus)] : NULL;
	if (focus && focus->spins && focus->is_inert)
		diagnosis->step_limit =
			max_u64(diagnosis->step_limit, (uint64_t)LAPS_OF_PROOF * focus->spin.steps);
}

/* Whether the prover is to see the step. Abandons an attempt that other cores make pointless. */
static bool is_in_focus(struct diagnosis *diagnosis, const struct step_report *step)
{
	const struct machine *machine = diagnosis->machine;
	const struct core_survey *survey = &diagnosis->survey;

	if (!diagnosis->has_surveyed)
		survey_for_proof(diagnosis);
	if (survey->focus == machine->cpu && !step_meets_spin(survey, machine, step))
		return true;
	if (!survey->focus || survey->focus == machine->cpu ||
	    (cpu_is_asleep(survey->focus) && !cpu_expects_interrupt(survey->focus)) ||
	    !survey->cores[cpu_core_number(machine->cpu)].spins)
		schedule_next_proof(diagnosis);
	return false;
}

static void on_step(struct diagnosis *diagnosis, const struct step_report *step)
{
	struct loop_prover *prover = &diagnosis->prover;

	if (!is_in_focus(diagnosis, step))
		return;
	prover->locates_any_task = open_fault(exceptions_of(diagnosis), 0);
	if (diagnosis->proving)
		prover_step(prover, step);
	else
		prover_start(prover, diagnosis->machine, diagnosis->step_limit);
	if (prover->stage == PROOF_TASK_PROVED)
		finish_with_task(diagnosis);
	diagnosis->proving = prover_is_running(prover);
	if (prover->stage == PROOF_FAILED)
		schedule_next_proof(diagnosis);
	else
		observe_steps(diagnosis, diagnosis->proving ? 0 : NEVER, prover->loop.under_tick);
}

const struct device_access *repeated_read(const struct diagnosis *diagnosis)
{
	const struct recent_accesses *accesses = &diagnosis->accesses;
	const struct recent_access *last = recent_access(accesses, 0);

	for (uint32_t age = 1; last && !last->repeated && age < RECENT_ACCESSES; age++) {
		const struct recent_access *earlier = recent_access(accesses, age);

		if (earlier && earlier->access.pc == last->access.pc &&
		    earlier->access.value == last->access.value && !last->access.is_write)
			return &last->access;
	}
	return last && last->repeated && !last->access.is_write ? &last->access : NULL;
}

/*
 * Restarts a proof that a tick has ended. A short tick period may leave no time for a proof, and
 * one that starts just after a tick has the best chance.
 */
static void resume_after_tick(struct diagnosis *diagnosis)
{
	const struct device_access *poll = repeated_read(diagnosis);
	const struct flow *flow = &diagnosis->prover.flow;

	for (uint32_t i = 0; poll && i < flow->input_count; i++)
		if (flow->inputs[i].pc == poll->pc && flow->inputs[i].tested) {
			prover_start_under_tick(&diagnosis->prover, poll->pc, false);
			return;
		}
	if (!diagnosis->retried)
		prover_start(&diagnosis->prover, diagnosis->machine, USUAL_STEP_LIMIT / 2);
	diagnosis->retried = true;
}

/*
 * Suspects a double fault after a long descent (exceptions.h). The explanation is written at once,
 * since the falling stack pointer may soon reach RAM, where the handler stops faulting.
 */
static void suspect_descent(struct diagnosis *diagnosis)
{
	const struct exceptions *exceptions = exceptions_of(diagnosis);
	const struct taken_exception *first;
	struct explanation *explanation;

	if (exceptions->descents != LONG_DESCENT)
		return;
	first = open_fault(exceptions, 0);
	explanation = raise_suspicion(diagnosis, first->entry.pc);
	if (explanation)
		explain_double_fault(explanation, diagnosis->machine, first,
				     innermost_exception(exceptions));
}

static void on_exception(struct diagnosis *diagnosis, const struct exception_entry *entry,
			 const uint32_t *gpr)
{
	struct loop_prover *prover = &diagnosis->prover;

	notice_rewind(diagnosis);
	exceptions_enter(exceptions_of(diagnosis), diagnosis->machine, entry, gpr);
	suspect_descent(diagnosis);
	if (entry->vector == VECTOR_TICK && !(entry->sr & (SR_DME | SR_IME))) {
		diagnosis->has_ticked = true;
		sample_interrupted_task(diagnosis, innermost_exception(exceptions_of(diagnosis)));
	}
	if (prover->stage == PROOF_FAILED)
		return;
	if (diagnosis->machine->cpu != diagnosis->survey.focus) {
		schedule_next_proof(diagnosis);
		return;
	}
	prover_exception(prover, entry);
	if (prover->stage == PROOF_FAILED && entry->vector == VECTOR_TICK && diagnosis->proving)
		resume_after_tick(diagnosis);
	if (prover->stage == PROOF_FAILED)
		schedule_next_proof(diagnosis);
}

static void on_device_access(struct diagnosis *diagnosis, const struct device_access *access)
{
	const struct machine *machine = diagnosis->machine;

	notice_rewind(diagnosis);
	recent_accesses_add(&diagnosis->accesses, machine, access);
	if (diagnosis->device_log && !machine->replaying)
		device_log_add(diagnosis->device_log, machine, access);
}

static void on_event(void *self, const struct cpu_event *event)
{
	struct diagnosis *diagnosis = self;

	if (event->kind == CPU_EVENT_STEP)
		on_step(diagnosis, event->step);
	else if (event->kind == CPU_EVENT_DEVICE_ACCESS)
		on_device_access(diagnosis, event->device_access);
	else if (event->kind == CPU_EVENT_EXCEPTION)
		on_exception(diagnosis, event->exception.entry, event->exception.gpr);
	else
		exceptions_return(exceptions_of(diagnosis), diagnosis->machine);
}

static uint64_t on_device_digest(void *self, uint32_t address)
{
	const struct diagnosis *diagnosis = self;

	return diagnosis->device_log ? 0 : device_digest_at(diagnosis->machine, address);
}

/* Whether the guest is polling the device, and does little else. */
static bool sees_polling(void *self, const struct device *device)
{
	const struct diagnosis *diagnosis = self;
	const struct machine *machine = diagnosis->machine;
	const struct recent_accesses *accesses = &diagnosis->accesses;
	const struct recent_access *access;
	bool only_reads = machine->clock.now - accesses->last_read_at <= SETTLING_CYCLES &&
			  machine->clock.now - accesses->last_write_at > SETTLING_CYCLES;

	if (machine->clock.deadline == NEVER ? !cpu_is_polling(machine->cpu) : !only_reads)
		return false;
	for (uint32_t age = 0; (access = recent_access(accesses, age)); age++) {
		if (inspect_device_at(machine, access->access.address) == device)
			return !access->access.is_write;
		if (access->repeated)
			break;
	}
	return false;
}

static void on_deadlock(void *self)
{
	struct diagnosis *diagnosis = self;

	if (diagnosis->deadlocks.is_checked)
		report_deadlocks(diagnosis);
}

void diagnosis_use_checker(struct diagnosis *diagnosis, struct checker *checker)
{
	diagnosis->checker = checker;
}

void diagnosis_check_deadlocks(struct diagnosis *diagnosis)
{
	diagnosis->deadlocks.is_checked = true;
}

struct diagnosis *diagnosis_create(struct machine *machine, struct findings *findings,
				   const struct script *script, struct device_log *device_log,
				   struct error *err)
{
	struct diagnosis *diagnosis = calloc_or_fail(sizeof(*diagnosis), err);

	if (!diagnosis)
		return NULL;
	diagnosis->exceptions =
		calloc_or_fail(machine->processor.core_count * sizeof(struct exceptions), err);
	if (!diagnosis->exceptions) {
		free(diagnosis);
		return NULL;
	}
	diagnosis->machine = machine;
	diagnosis->findings = findings;
	diagnosis->script = script;
	diagnosis->device_log = device_log;
	machine_observe(machine, (struct machine_observer){ diagnosis, .sees_polling = sees_polling,
							    .deadlocked = on_deadlock });
	forget_exceptions(diagnosis);
	diagnosis->prover.deadline = NEVER;
	diagnosis->panic_seen_at = NEVER;
	diagnosis->observer =
		(struct cpu_observer){ on_event, diagnosis,
				       .events = CPU_EVENT_STEP | CPU_EVENT_DEVICE_ACCESS |
						 CPU_EVENT_EXCEPTION | CPU_EVENT_EXCEPTION_RETURN };
	cpu_allow_idle_polling(machine->cpu, on_device_digest, diagnosis);
	schedule_proof(diagnosis, FIRST_ATTEMPT, USUAL_STEP_LIMIT);
	return diagnosis;
}

void diagnosis_destroy(struct diagnosis *diagnosis)
{
	if (!diagnosis)
		return;
	cpu_unobserve(diagnosis->machine->cpu, &diagnosis->observer);
	free(diagnosis->exceptions);
	free(diagnosis);
}

void diagnosis_pause(struct diagnosis *diagnosis)
{
	notice_rewind(diagnosis);
	diagnosis->tried_idle_proof = false;
	if (diagnosis->prover.stage != PROOF_FAILED)
		schedule_proof(diagnosis, diagnosis->last_cycle + FIRST_ATTEMPT, USUAL_STEP_LIMIT);
}

static bool waits_in_panic(struct machine *machine)
{
	for (uint32_t core = 0; core < machine->processor.core_count; core++) {
		struct linux_view view =
			inspect_linux_view(&machine->bus, cpu_core(machine->cpu, core));

		if (linux_waits_in_panic(&machine->nop_calls.panic, &view))
			return true;
	}
	return false;
}

/* The panic must last a while: a first look may come just before the kernel prints its message. */
bool diagnosis_sees_panic(struct diagnosis *diagnosis)
{
	struct machine *machine = diagnosis->machine;
	uint64_t now = machine->clock.now;

	notice_rewind(diagnosis);
	if (now - diagnosis->accesses.last_write_at < SETTLING_CYCLES || !waits_in_panic(machine))
		return false;
	diagnosis->panic_seen_at = min_u64(diagnosis->panic_seen_at, now);
	return now - diagnosis->panic_seen_at >= SETTLING_CYCLES;
}
