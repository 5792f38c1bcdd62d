/* Decides, between slices, whether the guest is stuck and whether that ends the run. */
#include "cpu/interrupts.h"
#include "cpu/spr.h"
#include "tools/sim/diagnosis/internal.h"
#include "tools/sim/findings_text.h"
#include "tools/sim/script/script.h"

/* A guest that may run on for ever is remarked on once its user has begun to wonder. */
enum { CYCLES_BEFORE_WARNING = 1 << 30 };

/* Exceptions in a row. Fewer will do if the run is over anyway. */
enum { STORM = 10000, LIKELY_STORM = 100 };

/* Seconds. A shorter time limit is taken for the length of the run, not for a safety net. */
#define SHORTEST_SAFETY_NET 2.5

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
	return is_active || (is_brief && !explanation->shuts_out) ||
	       (loop->dozes ? limits->cycles != NEVER : limits->instructions != NEVER);
}

static bool has_limit(const struct limits *limits)
{
	return limits->seconds > 0 || limits->cycles != NEVER || limits->instructions != NEVER;
}

static bool report_stall(struct diagnosis *diagnosis)
{
	const struct finding *finding = stall_finding(diagnosis);

	return finding && findings_report(diagnosis->machine, finding);
}

static enum verdict condemn(struct diagnosis *diagnosis, const struct limits *limits)
{
	struct machine *machine = diagnosis->machine;
	bool at_limit = machine->clock.now >= limits->cycles;
	uint64_t storm = at_limit ? LIKELY_STORM : STORM;
	struct explanation explanation;
	struct endless_loop loop;

	if (diagnosis->pardoned)
		return VERDICT_NONE;
	if (!explain(diagnosis, storm, &loop, &explanation))
		return stall_is_fatal(diagnosis, at_limit) && report_stall(diagnosis)
			       ? VERDICT_STUCK
			       : VERDICT_NONE;
	/* The task that has crashed says more than another that waits for it. */
	if (explanation.blame != BLAME_CERTAIN && report_stall(diagnosis))
		return VERDICT_STUCK;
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

static void print_note(struct machine *machine, const struct finding *finding)
{
	bool is_wanted = !(findings_suppressed(&machine->findings) & FINDING_BIT(finding->kind));
	FILE *out = is_wanted ? findings_open_messages(machine) : NULL;

	if (out) {
		finding_print_to(out, machine->setup.image, "note", finding);
		fclose(out);
	}
}

/* A kernel with virtual memory handles faults all the time, and may halt from within one. */
void diagnosis_note_open_fault(struct diagnosis *diagnosis)
{
	const struct taken_exception *fault = open_fault(&diagnosis->exceptions, 0);
	struct machine *machine = diagnosis->machine;
	struct explanation explanation;

	if (diagnosis->noted_fault || !fault || fault->entry.sr & (SR_DME | SR_IME))
		return;
	diagnosis->noted_fault = true;
	explain_open_exception(&explanation, machine, fault);
	print_note(machine, &explanation.finding);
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
	if (stall_wants_note(diagnosis))
		print_note(diagnosis->machine, stall_finding(diagnosis));
	/* Such a handler may blink a light for ever, or have left by a jump, so it is not stopped.
	 */
	if (has_lingered_in_fault(diagnosis, CYCLES_BEFORE_WARNING / 8))
		diagnosis_note_open_fault(diagnosis);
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
		const struct finding *stalled = stall_finding(diagnosis);
		bool explained;

		if (diagnosis->survey.stage == SURVEY_PROVED && !proof_holds(diagnosis))
			plan_next_survey(diagnosis);
		explained = explain(diagnosis, LIKELY_STORM, &loop, &explanation);
		if (!explained && !stalled && fault)
			explain_open_exception(&explanation, machine, fault);
		print_place(out, machine,
			    explained || (fault && !stalled) ? &explanation.finding : stalled);
	}
	print_recent_exceptions(out, machine, &diagnosis->exceptions);
	print_recent_accesses(out, machine, &diagnosis->accesses);
	fclose(out);
}
