#include "tools/sim/diagnosis/diagnosis.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/interrupts.h"
#include "cpu/spr.h"
#include "tools/sim/diagnosis/device_log.h"
#include "tools/sim/diagnosis/last_moments.h"
#include "tools/sim/findings_text.h"
#include "tools/sim/script/script.h"

/* In cycles. The intervals grow, until surveys cost a busy guest a thousandth of its time. */
enum { FIRST_SURVEY = 1 << 19, LONGEST_INTERVAL = 1 << 28, A_WHILE = 1 << 20 };

/* A guest that may run on for ever is remarked on once its user has begun to wonder. */
enum { CYCLES_BEFORE_WARNING = 1 << 30 };

/* In instructions: for any guest, one that is known to be idle, and one that looks stuck. */
enum { USUAL_PATIENCE = 1 << 10, IDLE_PATIENCE = 1 << 11, GREAT_PATIENCE = 1 << 13 };
enum { UTMOST_PATIENCE = 1 << 17 };

/* Exceptions in a row. Fewer will do if the run is over anyway. */
enum { STORM = 10000, LIKELY_STORM = 100 };

/* Seconds. A shorter time limit is taken for the length of the run, not for a safety net. */
#define SHORTEST_SAFETY_NET 2.5

struct diagnosis {
	struct machine *machine;
	uint64_t last_cycle;
	struct exceptions exceptions;
	struct recent_accesses accesses;
	uint64_t patience;	 /* of the survey that is due */
	uint64_t next_suspicion; /* the cycle before which no extra survey is made */
	bool surveying, retried, surveyed_idle, idle_defies_survey;
	bool pardoned;	      /* the loop that was proved endless may run on */
	uint64_t warning_due; /* about that loop: a cycle, or NEVER */
	struct error warning;
	uint32_t suspicions; /* extra surveys since the guest last looked well */
	bool warned_of_starvation, noted_fault;
	struct survey survey;
};

static void plan_survey(struct diagnosis *diagnosis, uint64_t cycle, uint64_t patience)
{
	diagnosis->survey.stage = SURVEY_FAILED;
	diagnosis->surveying = diagnosis->pardoned = false;
	diagnosis->warning_due = NEVER;
	diagnosis->patience = patience;
	cpu_monitor_steps(diagnosis->machine->cpu, cycle, false);
}

static void plan_next_survey(struct diagnosis *diagnosis)
{
	uint64_t now = min_u64(diagnosis->machine->clock.now, diagnosis->survey.deadline);

	diagnosis->retried = false;
	diagnosis->survey.deadline = NEVER;
	plan_survey(diagnosis, now + min_u64(3 * max_u64(now, FIRST_SURVEY), LONGEST_INTERVAL),
		    USUAL_PATIENCE);
}

/* A debugger or a snapshot may have taken the machine back. */
static void follow_clock(struct diagnosis *diagnosis)
{
	uint64_t now = diagnosis->machine->clock.now;

	if (now < diagnosis->last_cycle) {
		diagnosis->exceptions = (struct exceptions){ .returned_at = NEVER };
		diagnosis->accesses = (struct recent_accesses){ 0 };
		diagnosis->next_suspicion = 0;
		plan_survey(diagnosis, now + FIRST_SURVEY, USUAL_PATIENCE);
	}
	diagnosis->last_cycle = now;
}

static void on_stepped(void *self, const struct step_report *step)
{
	struct diagnosis *diagnosis = self;
	struct survey *survey = &diagnosis->survey;

	if (diagnosis->surveying)
		survey_step(survey, step);
	else
		survey_start(survey, diagnosis->machine, diagnosis->patience);
	diagnosis->surveying = survey_is_running(survey);
	if (survey->stage == SURVEY_FAILED)
		plan_next_survey(diagnosis);
	else
		cpu_monitor_steps(diagnosis->machine->cpu, diagnosis->surveying ? 0 : NEVER,
				  survey->loop.under_tick);
}

static const struct device_access *repeated_read(const struct diagnosis *diagnosis)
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

static void on_entering(void *self, const struct exception_entry *entry, const uint32_t *gpr)
{
	struct diagnosis *diagnosis = self;
	struct survey *survey = &diagnosis->survey;

	follow_clock(diagnosis);
	exceptions_enter(&diagnosis->exceptions, diagnosis->machine, entry, gpr);
	if (survey->stage == SURVEY_FAILED)
		return;
	survey_exception(survey, entry->vector);
	if (survey->stage == SURVEY_FAILED && entry->vector == VECTOR_TICK && diagnosis->surveying)
		resume_after_tick(diagnosis);
	if (survey->stage == SURVEY_FAILED)
		plan_next_survey(diagnosis);
}

static void on_returned(void *self)
{
	struct diagnosis *diagnosis = self;

	exceptions_return(&diagnosis->exceptions, diagnosis->machine);
}

static void on_accessed(void *self, const struct device_access *access)
{
	struct diagnosis *diagnosis = self;
	const struct machine *machine = diagnosis->machine;

	follow_clock(diagnosis);
	recent_accesses_add(&diagnosis->accesses, machine, access);
	if (machine->device_log && !machine->replaying)
		device_log_add(machine->device_log, machine, access);
}

static uint64_t on_device_digest(void *self, uint32_t address)
{
	const struct diagnosis *diagnosis = self;

	return diagnosis->machine->device_log ? 0 : device_digest_at(diagnosis->machine, address);
}

struct diagnosis *diagnosis_create(struct machine *machine, struct error *err)
{
	struct diagnosis *diagnosis = calloc(1, sizeof(*diagnosis));

	if (!diagnosis) {
		error_set(err, "out of memory");
		return NULL;
	}
	diagnosis->machine = machine;
	diagnosis->exceptions.returned_at = diagnosis->survey.deadline = NEVER;
	cpu_set_monitor(machine->cpu,
			&(struct cpu_monitor){ on_entering, on_returned, on_accessed,
					       on_device_digest, on_stepped, diagnosis });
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

bool diagnosis_sees_polling(const struct diagnosis *diagnosis, const struct device *device)
{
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

static bool is_asleep(const struct cpu *cpu)
{
	return cpu_spr(cpu, SPR_PMR) & (PMR_DOZE | PMR_SLEEP);
}

static bool heeds(const struct cpu *cpu, const struct endless_loop *loop, uint32_t line)
{
	return (loop->dozes || loop->sr & SR_IEE) && cpu_unmasks_line(cpu, line);
}

static bool input_could_end(const struct diagnosis *diagnosis, const struct endless_loop *loop,
			    const struct device *device)
{
	const struct machine *machine = diagnosis->machine;
	const struct flow *flow = &diagnosis->survey.flow;

	if (!device_awaits_input(device))
		return false;
	if ((device->type->interrupts_on_input(device) &&
	     heeds(machine->cpu, loop, device->input_line)) ||
	    (loop->waits && input_could_change_memory(device)))
		return true;
	for (uint32_t i = 0; loop == &diagnosis->survey.loop && i < flow->source_count; i++) {
		const struct source *source = &flow->sources[i];

		if (source->kind == SOURCE_SPR && source->address == SPR_PICSR &&
		    device->type->interrupts_on_input(device))
			return true;
		if (source->kind == SOURCE_DEVICE &&
		    inspect_device_at(machine, source->physical_address) == device &&
		    is_set_by_input(device, source->physical_address,
				    source->tested ? source->tested : UINT32_MAX))
			return true;
	}
	return false;
}

static bool awaits_input(const struct diagnosis *diagnosis, const struct endless_loop *loop)
{
	for (const struct device *at = diagnosis->machine->devices; at; at = at->next)
		if (input_could_end(diagnosis, loop, at))
			return true;
	return false;
}

/* Whatever the devices go on doing, they cannot end a loop that heeds and reads nothing. */
static bool proof_holds(const struct diagnosis *diagnosis)
{
	const struct survey *survey = &diagnosis->survey;
	const struct endless_loop *loop = &survey->loop;
	bool is_deaf = !loop->dozes && !(loop->sr & SR_IEE) && !loop->branches;

	if (is_deaf && open_fault(&diagnosis->exceptions, 0))
		return true;
	return !devices_are_busy(diagnosis->machine) &&
	       survey->devices_digest == devices_digest(diagnosis->machine) &&
	       !awaits_input(diagnosis, loop);
}

/* For a guest that sleeps, or whose idle loop the survey could not follow. */
static bool explain_idleness(struct diagnosis *diagnosis, struct endless_loop *loop,
			     struct explanation *explanation)
{
	struct machine *machine = diagnosis->machine;

	*loop = (struct endless_loop){ .dozes = is_asleep(machine->cpu),
				       .sr = cpu_spr(machine->cpu, SPR_SR),
				       .stack_pointer = cpu_gpr(machine->cpu, 1) };
	if (!(loop->dozes || diagnosis->idle_defies_survey) || !nothing_is_due(machine) ||
	    machine_expects_input(machine) || awaits_input(diagnosis, loop))
		return false;
	loop->trail = findings_trail(machine, NULL);
	if (loop->dozes)
		loop->trail.pcs[0] = cpu_spr(machine->cpu, SPR_PPC);
	explain_loop(explanation, machine, loop, &diagnosis->exceptions);
	return true;
}

/* False if, for all that is known, the guest may yet get on. */
static bool explain(struct diagnosis *diagnosis, uint64_t storm, struct endless_loop *loop,
		    struct explanation *explanation)
{
	struct machine *machine = diagnosis->machine;
	const struct exceptions *exceptions = &diagnosis->exceptions;
	bool proved = diagnosis->survey.stage == SURVEY_PROVED;

	*loop = diagnosis->survey.loop;
	if (exceptions->ran_down)
		explain_double_fault(explanation, machine, &exceptions->before_descent[0],
				     &exceptions->before_descent[1]);
	else if (storm_has_lasted(exceptions, machine, proved ? 2 : storm))
		explain_storm(explanation, machine, exceptions);
	else if (proved)
		explain_loop(explanation, machine, loop, exceptions);
	else
		return explain_idleness(diagnosis, loop, explanation);
	return true;
}

/* doc/bring-up.md has these rules as a table. */
static bool may_run_on(const struct explanation *explanation, const struct endless_loop *loop,
		       const struct limits *limits)
{
	bool is_brief = limits->seconds > 0 && limits->seconds < SHORTEST_SAFETY_NET;
	bool is_active = loop->counts || loop->under_tick;

	if (explanation->blame == BLAME_CERTAIN)
		return false;
	if (explanation->blame == BLAME_WAIT)
		return is_active &&
		       (is_brief || limits->cycles != NEVER || limits->instructions != NEVER);
	return is_active || is_brief ||
	       (loop->dozes ? limits->cycles != NEVER : limits->instructions != NEVER);
}

static bool has_limit(const struct limits *limits)
{
	return limits->seconds > 0 || limits->cycles != NEVER || limits->instructions != NEVER;
}

static enum verdict condemn(struct diagnosis *diagnosis, const struct limits *limits)
{
	struct machine *machine = diagnosis->machine;
	uint64_t storm = machine->clock.now >= limits->cycles ? LIKELY_STORM : STORM;
	struct explanation explanation;
	struct endless_loop loop;

	if (diagnosis->pardoned || !explain(diagnosis, storm, &loop, &explanation))
		return VERDICT_NONE;
	if (script_state(machine->script) == SCRIPT_FINISHED &&
	    (explanation.blame != BLAME_CERTAIN || explanation.lacks_input))
		return VERDICT_DONE;
	if (!may_run_on(&explanation, &loop, limits) &&
	    findings_report(machine, &explanation.finding))
		return VERDICT_STUCK;
	if (explanation.blame == BLAME_NONE && !has_limit(limits)) {
		diagnosis->warning_due = machine->clock.now + CYCLES_BEFORE_WARNING;
		error_set(&diagnosis->warning, "%.700s, at %s", explanation.what,
			  inspect_code_name(machine, loop.trail.pcs[0]).text);
	}
	diagnosis->pardoned = diagnosis->survey.stage == SURVEY_PROVED;
	diagnosis->exceptions.ran_down = false;
	return VERDICT_NONE;
}

static void warn_of_starvation(struct diagnosis *diagnosis)
{
	const struct exceptions *exceptions = &diagnosis->exceptions;

	if (diagnosis->warned_of_starvation || exceptions->starved < STORM ||
	    exceptions->streak > 1 || exceptions->repeated.entry.vector != VECTOR_TICK)
		return;
	diagnosis->warned_of_starvation = true;
	report_warning(&diagnosis->machine->setup.config->reporter,
		       "the tick's handler takes longer than the period in TTMR, so nothing else "
		       "runs; it interrupted %s",
		       inspect_code_name(diagnosis->machine, exceptions->repeated.entry.pc).text);
}

static bool has_lingered_in_fault(const struct diagnosis *diagnosis, uint64_t cycles)
{
	return open_fault(&diagnosis->exceptions, 0) &&
	       diagnosis->machine->clock.now - diagnosis->exceptions.opened_at > cycles;
}

/* Such a handler may blink a light for ever, or have left by a jump, so it is not stopped. */
static void note_lingering_fault(struct diagnosis *diagnosis)
{
	const struct taken_exception *fault = open_fault(&diagnosis->exceptions, 0);
	struct machine *machine = diagnosis->machine;
	struct explanation explanation;
	FILE *out;

	if (diagnosis->noted_fault ||
	    !has_lingered_in_fault(diagnosis, CYCLES_BEFORE_WARNING / 8) ||
	    fault->entry.sr & (SR_DME | SR_IME))
		return;
	diagnosis->noted_fault = true;
	explain_open_exception(&explanation, machine, fault);
	if (findings_suppressed(&machine->findings) & FINDING_BIT(explanation.finding.kind))
		return;
	out = findings_open_messages(machine);
	if (out) {
		finding_print_to(out, machine->setup.image, "note", &explanation.finding);
		fclose(out);
	}
}

static bool looks_stuck(const struct diagnosis *diagnosis)
{
	const struct recent_accesses *accesses = &diagnosis->accesses;
	uint64_t now = diagnosis->machine->clock.now;

	if (diagnosis->exceptions.streak > LIKELY_STORM ||
	    has_lingered_in_fault(diagnosis, A_WHILE / 2))
		return true;
	return repeated_read(diagnosis) && !devices_are_busy(diagnosis->machine) &&
	       now - accesses->last_read_at < A_WHILE &&
	       now - accesses->last_write_at > A_WHILE / 2;
}

/* Once, a survey is long enough for a loop that has a delay in it. */
static void survey_suspect(struct diagnosis *diagnosis)
{
	uint64_t now = diagnosis->machine->clock.now;

	if (!looks_stuck(diagnosis)) {
		diagnosis->suspicions = 0;
	} else if (now >= diagnosis->next_suspicion) {
		diagnosis->next_suspicion = now + min_u64(now, LONGEST_INTERVAL);
		plan_survey(diagnosis, now,
			    ++diagnosis->suspicions == 4 ? UTMOST_PATIENCE : GREAT_PATIENCE);
	}
}

/* True if the guest is idle, and a survey will say why. */
static bool survey_if_suspect(struct diagnosis *diagnosis, bool waiting)
{
	const struct machine *machine = diagnosis->machine;
	uint64_t now = machine->clock.now;
	bool is_free = diagnosis->survey.stage == SURVEY_FAILED;
	bool had_its_turn = diagnosis->surveyed_idle;

	diagnosis->surveyed_idle = false;
	if (waiting && !is_asleep(machine->cpu) && !diagnosis->pardoned && !had_its_turn) {
		diagnosis->surveyed_idle = true;
		plan_survey(diagnosis, now, IDLE_PATIENCE);
	} else if (!waiting && is_free) {
		survey_suspect(diagnosis);
	}
	return diagnosis->surveyed_idle;
}

enum verdict diagnosis_judge(struct diagnosis *diagnosis, const struct limits *limits, bool waiting)
{
	enum verdict verdict;

	follow_clock(diagnosis);
	diagnosis->idle_defies_survey =
		waiting && diagnosis->surveyed_idle && diagnosis->survey.stage == SURVEY_FAILED;
	if (diagnosis->survey.stage == SURVEY_PROVED && !proof_holds(diagnosis))
		plan_next_survey(diagnosis);
	verdict = condemn(diagnosis, limits);
	if (verdict != VERDICT_NONE) {
		diagnosis->exceptions.ran_down = false;
		diagnosis_pause(diagnosis);
		return verdict;
	}
	warn_of_starvation(diagnosis);
	note_lingering_fault(diagnosis);
	if (diagnosis->last_cycle >= diagnosis->warning_due) {
		report_warning(&diagnosis->machine->setup.config->reporter, "%s",
			       diagnosis->warning.message);
		diagnosis->warning_due = NEVER;
	}
	return survey_if_suspect(diagnosis, waiting) ? VERDICT_UNDECIDED : VERDICT_NONE;
}

void diagnosis_print_last_moments(struct diagnosis *diagnosis, bool with_place)
{
	struct machine *machine = diagnosis->machine;
	const struct taken_exception *fault = open_fault(&diagnosis->exceptions, 0);
	FILE *out = findings_open_messages(machine);
	struct explanation explanation;
	struct endless_loop loop;

	if (!out)
		return;
	if (with_place) {
		bool explained;

		if (diagnosis->survey.stage == SURVEY_PROVED && !proof_holds(diagnosis))
			plan_next_survey(diagnosis);
		explained = explain(diagnosis, LIKELY_STORM, &loop, &explanation);
		if (!explained && fault)
			explain_open_exception(&explanation, machine, fault);
		print_place(out, machine, explained || fault ? &explanation.finding : NULL);
	}
	print_recent_exceptions(out, machine, &diagnosis->exceptions);
	print_recent_accesses(out, machine, &diagnosis->accesses);
	fclose(out);
}
