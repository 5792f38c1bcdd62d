/* Decides, between slices, whether the guest is stuck and whether that ends the run. */
#include "cpu/core/interrupts.h"
#include "cpu/core/spr.h"
#include "tools/check/findings_text.h"
#include "tools/check/hangs/internal.h"
#include "tools/check/script/script.h"

/* In cycles. A note waits a moment for a proof, which would make an error of it. */
enum { NOTE_DELAY = 1 << 21, LONG_IN_HANDLER = 1 << 27 };

/* Exceptions in a row that are worth a note. Fewer will do if the run is over anyway. */
enum { STORM = 10000, LIKELY_STORM = 100 };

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
	     heeds(machine->cpu, loop, irq_pic_input(device->input_irq))) ||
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

/* False unless it is proved that the guest will never do anything else. */
static bool explain_proof(struct diagnosis *diagnosis, struct endless_loop *loop,
			  struct explanation *explanation)
{
	struct machine *machine = diagnosis->machine;
	const struct exceptions *exceptions = &diagnosis->exceptions;

	if (diagnosis->survey.stage != SURVEY_PROVED)
		return explain_idleness(diagnosis, loop, explanation);
	*loop = diagnosis->survey.loop;
	if (storm_has_lasted(exceptions, machine, 2))
		explain_storm(explanation, machine, exceptions);
	else
		explain_loop(explanation, machine, loop, exceptions);
	return true;
}

/* Firmware that works in its handlers, or only counts, may be meant to do so until a limit. */
static bool is_idle_loop(const struct explanation *explanation, const struct endless_loop *loop)
{
	return explanation->blame == BLAME_NONE && (loop->counts || loop->under_tick);
}

static void note_once(struct diagnosis *diagnosis, const struct finding *finding)
{
	struct suspicions *suspicions = &diagnosis->suspicions;
	struct explanation *note;

	suspicion_print(suspicions, diagnosis->findings);
	note = suspicion_raise(suspicions, diagnosis->machine, finding->where.pcs[0]);
	if (note)
		note->finding = *finding;
	suspicion_print(suspicions, diagnosis->findings);
}

static enum verdict condemn(struct diagnosis *diagnosis)
{
	struct suspicions *suspicions = &diagnosis->suspicions;
	struct explanation explanation;
	struct endless_loop loop;

	if (diagnosis->pardoned || !explain_proof(diagnosis, &loop, &explanation))
		return VERDICT_NONE;
	/* A task that has crashed may be what the others wait for. */
	suspicions->pending &= suspicions->explanation.finding.kind != explanation.finding.kind;
	suspicion_print(suspicions, diagnosis->findings);
	if (script_state(diagnosis->script) == SCRIPT_FINISHED &&
	    (explanation.blame != BLAME_CERTAIN || explanation.lacks_input))
		return VERDICT_DONE;
	if (is_idle_loop(&explanation, &loop)) {
		explanation_add_note(&explanation, "Firmware may be meant to idle like this.\n");
		note_once(diagnosis, &explanation.finding);
	} else if (findings_report(diagnosis->findings, &explanation.finding)) {
		return VERDICT_STUCK;
	}
	diagnosis->pardoned = diagnosis->survey.stage == SURVEY_PROVED;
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

void suspect_storm(struct diagnosis *diagnosis, uint64_t times)
{
	const struct exceptions *exceptions = &diagnosis->exceptions;
	const struct exception_entry *entry = &exceptions->repeated.entry;
	struct explanation *explanation;

	if (!storm_has_lasted(exceptions, diagnosis->machine, times))
		return;
	explanation = suspicion_raise(&diagnosis->suspicions, diagnosis->machine, entry->pc);
	if (explanation) {
		explain_storm(explanation, diagnosis->machine, exceptions);
		explanation_add_note(explanation, "A handler may yet end this.\n");
	}
}

/* A kernel with virtual memory handles faults all the time, and may halt from within one. */
static void suspect_open_fault(struct diagnosis *diagnosis)
{
	const struct taken_exception *fault = open_fault(&diagnosis->exceptions, 0);
	struct explanation *explanation;

	if (!fault || fault->entry.sr & (SR_DME | SR_IME))
		return;
	explanation = suspicion_raise(&diagnosis->suspicions, diagnosis->machine, fault->entry.pc);
	if (explanation)
		explain_open_exception(explanation, diagnosis->machine, fault);
}

void diagnosis_note_open_fault(struct diagnosis *diagnosis)
{
	suspicion_print(&diagnosis->suspicions, diagnosis->findings);
	suspect_open_fault(diagnosis);
	suspicion_print(&diagnosis->suspicions, diagnosis->findings);
}

static void voice_suspicions(struct diagnosis *diagnosis)
{
	warn_of_starvation(diagnosis);
	suspect_storm(diagnosis, STORM);
	/* Such a handler may blink a light for ever, or have left by a jump. */
	if (has_lingered_in_fault(diagnosis, LONG_IN_HANDLER))
		suspect_open_fault(diagnosis);
	if (diagnosis->last_cycle >= diagnosis->suspicions.raised_at + NOTE_DELAY)
		suspicion_print(&diagnosis->suspicions, diagnosis->findings);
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
		diagnosis->extra_surveys = 0;
	} else if (now >= diagnosis->next_extra_survey) {
		diagnosis->next_extra_survey = now + min_u64(now, LONGEST_INTERVAL);
		plan_survey(diagnosis, now,
			    ++diagnosis->extra_surveys == 4 ? UTMOST_PATIENCE : GREAT_PATIENCE);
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

enum verdict diagnosis_judge(struct diagnosis *diagnosis, bool waiting)
{
	enum verdict verdict;

	follow_clock(diagnosis);
	diagnosis->idle_defies_survey =
		waiting && diagnosis->surveyed_idle && diagnosis->survey.stage == SURVEY_FAILED;
	if (diagnosis->survey.stage == SURVEY_PROVED && !proof_holds(diagnosis))
		plan_next_survey(diagnosis);
	verdict = condemn(diagnosis);
	if (verdict != VERDICT_NONE) {
		diagnosis_pause(diagnosis);
		return verdict;
	}
	voice_suspicions(diagnosis);
	return survey_if_suspect(diagnosis, waiting) ? VERDICT_UNDECIDED : VERDICT_NONE;
}

static void note_likely_causes(struct diagnosis *diagnosis)
{
	struct explanation explanation;
	struct endless_loop loop;

	if (diagnosis->survey.stage == SURVEY_PROVED && !proof_holds(diagnosis))
		plan_next_survey(diagnosis);
	if (explain_proof(diagnosis, &loop, &explanation))
		note_once(diagnosis, &explanation.finding);
	suspect_storm(diagnosis, LIKELY_STORM);
	diagnosis_note_open_fault(diagnosis);
}

void diagnosis_print_last_moments(struct diagnosis *diagnosis, bool with_place)
{
	struct machine *machine = diagnosis->machine;
	FILE *out;

	if (with_place)
		note_likely_causes(diagnosis);
	out = findings_open_messages(diagnosis->findings);
	if (!out)
		return;
	if (with_place)
		print_place(out, machine);
	print_recent_exceptions(out, machine, &diagnosis->exceptions);
	print_recent_accesses(out, machine, &diagnosis->accesses);
	fclose(out);
}
