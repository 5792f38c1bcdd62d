/* Watches the processor, and decides when to survey it. */
#include <stdlib.h>

#include "cpu/core/spr.h"
#include "tools/check/hangs/device_log.h"
#include "tools/check/hangs/internal.h"

static void observe_steps(struct diagnosis *diagnosis, uint64_t first_cycle, bool may_skip_idle)
{
	diagnosis->observer.steps =
		(struct step_window){ first_cycle, .may_skip_idle = may_skip_idle };
	cpu_observe(diagnosis->machine->cpu, &diagnosis->observer);
}

void plan_survey(struct diagnosis *diagnosis, uint64_t cycle, uint64_t patience)
{
	diagnosis->survey.stage = SURVEY_FAILED;
	diagnosis->surveying = diagnosis->pardoned = false;
	diagnosis->patience = patience;
	observe_steps(diagnosis, cycle, false);
}

void plan_next_survey(struct diagnosis *diagnosis)
{
	uint64_t now = min_u64(diagnosis->machine->clock.now, diagnosis->survey.deadline);
	uint64_t interval = min_u64(3 * max_u64(now, FIRST_SURVEY), LONGEST_INTERVAL);

	diagnosis->retried = false;
	diagnosis->survey.deadline = NEVER;
	plan_survey(diagnosis, now + cycles_to_next_sample(diagnosis, interval), USUAL_PATIENCE);
}

void follow_clock(struct diagnosis *diagnosis)
{
	uint64_t now = diagnosis->machine->clock.now;

	if (now < diagnosis->last_cycle) {
		diagnosis->exceptions = (struct exceptions){ .returned_at = NEVER };
		diagnosis->accesses = (struct recent_accesses){ 0 };
		diagnosis->suspicions.pending = false;
		diagnosis->panic_seen_at = NEVER;
		diagnosis->next_extra_survey = diagnosis->samples_left = 0;
		plan_survey(diagnosis, now + FIRST_SURVEY, USUAL_PATIENCE);
	}
	diagnosis->last_cycle = now;
}

/* The first survey of a round of samples has tried the whole machine already. */
static void finish_with_task(struct diagnosis *diagnosis)
{
	sample_looping_task(diagnosis);
	if (diagnosis->samples_left && diagnosis->patience == USUAL_PATIENCE)
		diagnosis->survey.stage = SURVEY_FAILED;
	else
		survey_widen(&diagnosis->survey);
}

static void on_step(struct diagnosis *diagnosis, const struct step_report *step)
{
	struct survey *survey = &diagnosis->survey;

	survey->locates_any_task = open_fault(&diagnosis->exceptions, 0);
	if (diagnosis->surveying)
		survey_step(survey, step);
	else
		survey_start(survey, diagnosis->machine, diagnosis->patience);
	if (survey->stage == SURVEY_TASK_PROVED)
		finish_with_task(diagnosis);
	diagnosis->surveying = survey_is_running(survey);
	if (survey->stage == SURVEY_FAILED)
		plan_next_survey(diagnosis);
	else
		observe_steps(diagnosis, diagnosis->surveying ? 0 : NEVER, survey->loop.under_tick);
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

/* A tick may leave no time for a survey. One that starts just after it has the best chance. */
static void resume_after_tick(struct diagnosis *diagnosis)
{
	const struct device_access *poll = repeated_read(diagnosis);
	const struct flow *flow = &diagnosis->survey.flow;

	for (uint32_t i = 0; poll && i < flow->source_count; i++)
		if (flow->sources[i].pc == poll->pc && flow->sources[i].tested) {
			survey_start_under_tick(&diagnosis->survey, poll->pc, false);
			return;
		}
	if (!diagnosis->retried)
		survey_start(&diagnosis->survey, diagnosis->machine, USUAL_PATIENCE / 2);
	diagnosis->retried = true;
}

/* At once, since the handler's stack may soon come to RAM, where the handler works again. */
static void suspect_descent(struct diagnosis *diagnosis)
{
	const struct exceptions *exceptions = &diagnosis->exceptions;
	const struct taken_exception *first;
	struct explanation *explanation;

	if (exceptions->descents != LONG_DESCENT)
		return;
	first = open_fault(exceptions, 0);
	explanation = suspicion_raise(&diagnosis->suspicions, diagnosis->machine, first->entry.pc);
	if (explanation)
		explain_double_fault(explanation, diagnosis->machine, first,
				     &exceptions->open[OPEN_EXCEPTIONS - 1]);
}

static void on_exception(struct diagnosis *diagnosis, const struct exception_entry *entry,
			 const uint32_t *gpr)
{
	struct survey *survey = &diagnosis->survey;

	follow_clock(diagnosis);
	exceptions_enter(&diagnosis->exceptions, diagnosis->machine, entry, gpr);
	suspect_descent(diagnosis);
	if (entry->vector == VECTOR_TICK && !(entry->sr & (SR_DME | SR_IME))) {
		diagnosis->has_ticked = true;
		sample_interrupted_task(diagnosis, entry, gpr);
	}
	if (survey->stage == SURVEY_FAILED)
		return;
	survey_exception(survey, entry);
	if (survey->stage == SURVEY_FAILED && entry->vector == VECTOR_TICK && diagnosis->surveying)
		resume_after_tick(diagnosis);
	if (survey->stage == SURVEY_FAILED)
		plan_next_survey(diagnosis);
}

static void on_device_access(struct diagnosis *diagnosis, const struct device_access *access)
{
	const struct machine *machine = diagnosis->machine;

	follow_clock(diagnosis);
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
		exceptions_return(&diagnosis->exceptions, diagnosis->machine);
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
	bool only_reads = machine->clock.now - accesses->last_read_at <= A_WHILE &&
			  machine->clock.now - accesses->last_write_at > A_WHILE;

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

struct diagnosis *diagnosis_create(struct machine *machine, struct findings *findings,
				   const struct script *script, struct device_log *device_log,
				   struct error *err)
{
	struct diagnosis *diagnosis = calloc(1, sizeof(*diagnosis));

	if (!diagnosis) {
		error_set(err, "out of memory");
		return NULL;
	}
	diagnosis->machine = machine;
	diagnosis->findings = findings;
	diagnosis->script = script;
	diagnosis->device_log = device_log;
	machine_observe(machine,
			(struct machine_observer){ diagnosis, .sees_polling = sees_polling });
	diagnosis->exceptions.returned_at = diagnosis->survey.deadline = NEVER;
	diagnosis->panic_seen_at = NEVER;
	diagnosis->observer =
		(struct cpu_observer){ on_event, diagnosis,
				       .events = CPU_EVENT_STEP | CPU_EVENT_DEVICE_ACCESS |
						 CPU_EVENT_EXCEPTION | CPU_EVENT_EXCEPTION_RETURN };
	cpu_allow_idle_polling(machine->cpu, on_device_digest, diagnosis);
	plan_survey(diagnosis, FIRST_SURVEY, USUAL_PATIENCE);
	return diagnosis;
}

void diagnosis_destroy(struct diagnosis *diagnosis)
{
	free(diagnosis);
}

void diagnosis_pause(struct diagnosis *diagnosis)
{
	follow_clock(diagnosis);
	diagnosis->surveyed_idle = false;
	if (diagnosis->survey.stage != SURVEY_FAILED)
		plan_survey(diagnosis, diagnosis->last_cycle + FIRST_SURVEY, USUAL_PATIENCE);
}

/* One sighting is not enough: it may fall just before the message. */
bool diagnosis_sees_panic(struct diagnosis *diagnosis)
{
	struct machine *machine = diagnosis->machine;
	uint64_t now = machine->clock.now;

	follow_clock(diagnosis);
	if (now - diagnosis->accesses.last_write_at < A_WHILE ||
	    !linux_waits_in_panic(&machine->nop_calls.kernel, machine->cpu))
		return false;
	diagnosis->panic_seen_at = min_u64(diagnosis->panic_seen_at, now);
	return now - diagnosis->panic_seen_at >= A_WHILE;
}
