/*
 * Decides, between slices of the run, whether the guest is stuck. A hang that is proved (prover.h)
 * is an error and may end the run. An unproved one is a "suspicion", and is printed as a note.
 * exceptions.h defines storms and open faults.
 */
#include <inttypes.h>

#include "cpu/isa/spr.h"
#include "tools/check/findings_text.h"
#include "tools/check/hangs/deadlocks.h"
#include "tools/check/hangs/exception_text.h"
#include "tools/check/hangs/internal.h"
#include "tools/check/memory/check.h"
#include "tools/check/script/script.h"

/* In cycles. A suspicion is held back for NOTE_DELAY, in case a proof turns it into an error. */
enum { NOTE_DELAY = 1 << 21, LONG_IN_HANDLER = 1 << 27, DEADLOCK_INTERVAL = 1 << 24 };
enum { LONG_HELD_LOCK = 1 << 26, LOCK_LOOK_INTERVAL = LONG_HELD_LOCK / 16 };

/* How many exceptions in a row raise a suspicion: during the run, and once it has ended. */
enum { STORM = 10000, LIKELY_STORM = 100 };

struct explanation *raise_suspicion(struct diagnosis *diagnosis, uint32_t key)
{
	struct suspicions *suspicions = &diagnosis->suspicions;

	if (suspicions->pending || suspicions->count == MOST_SUSPICIONS)
		return NULL;
	for (uint32_t i = 0; i < suspicions->count; i++)
		if (suspicions->keys[i] == key)
			return NULL;
	suspicions->keys[suspicions->count++] = key;
	suspicions->pending = true;
	suspicions->raised_at = diagnosis->machine->clock.now;
	return &suspicions->explanation;
}

/* A task's first function, and its number among its namesakes, take the run's history to know. */
static void refine_task_name(const struct diagnosis *diagnosis, struct explanation *explanation)
{
	const char *name = explanation->task_sp
				   ? checker_task_at(diagnosis->checker, explanation->task_sp)
				   : NULL;

	if (name) {
		snprintf(explanation->task.text, sizeof(explanation->task.text), "%s", name);
		explanation->finding.task = explanation->task.text;
	}
}

static void print_suspicion(struct diagnosis *diagnosis)
{
	struct explanation *explanation = &diagnosis->suspicions.explanation;

	if (diagnosis->suspicions.pending) {
		refine_task_name(diagnosis, explanation);
		findings_print_note(diagnosis->findings, &explanation->finding);
		diagnosis->remedy = explanation->remedy;
	}
	diagnosis->suspicions.pending = false;
}

static bool line_ends_loop(const struct cpu *cpu, const struct endless_loop *loop, uint32_t line)
{
	return (loop->dozes || loop->sr & SR_IEE) && cpu_unmasks_line(cpu, line);
}

static bool input_interrupts(const struct machine *machine, const struct endless_loop *loop,
			     const struct device *device)
{
	return device->type->interrupts_on_input(device) &&
	       line_ends_loop(machine->cpu, loop, irq_pic_input(device->input_irq));
}

static bool polls_input(const struct flow *flow, const struct device *device)
{
	for (uint32_t i = 0; i < flow->input_count; i++) {
		const struct loop_input *input = &flow->inputs[i];

		if (input->kind == INPUT_SPR && input->address == SPR_PICSR &&
		    device->type->interrupts_on_input(device))
			return true;
		if (input->kind == INPUT_DEVICE &&
		    inspect_device_at(flow->machine, input->physical_address) == device &&
		    is_set_by_input(device, input->physical_address,
				    input->tested ? input->tested : UINT32_MAX))
			return true;
	}
	return false;
}

static bool input_could_end(const struct diagnosis *diagnosis, const struct endless_loop *loop,
			    const struct device *device)
{
	const struct machine *machine = diagnosis->machine;

	if (!device_awaits_input(device))
		return false;
	for (uint32_t i = 0; i < machine->processor.core_count; i++) {
		const struct cpu *other = cpu_core(machine->cpu, i);

		if (other != machine->cpu &&
		    ((device->type->interrupts_on_input(device) &&
		      cpu_accepts_interrupt(other, irq_pic_input(device->input_irq))) ||
		     (!cpu_is_asleep(other) && input_could_change_memory(device))))
			return true;
	}
	return input_interrupts(machine, loop, device) ||
	       (loop->waits && input_could_change_memory(device)) ||
	       (loop == &diagnosis->prover.loop && polls_input(&diagnosis->prover.flow, device));
}

static bool awaits_input(const struct diagnosis *diagnosis, const struct endless_loop *loop)
{
	for (const struct device *at = diagnosis->machine->devices; at; at = at->next)
		if (input_could_end(diagnosis, loop, at))
			return true;
	return false;
}

/*
 * A proof holds while the devices stay as they were and no input can come. Neither matters to a
 * loop that has interrupts off and no branches.
 */
static bool proof_holds(const struct diagnosis *diagnosis)
{
	const struct loop_prover *prover = &diagnosis->prover;
	const struct endless_loop *loop = &prover->loop;
	bool ignores_devices = !loop->dozes && !(loop->sr & SR_IEE) && !loop->branches;

	if (!survey_still_holds(&diagnosis->survey, diagnosis->machine))
		return false;
	if (ignores_devices && open_fault(exceptions_of(diagnosis), 0) &&
	    diagnosis->machine->processor.core_count == 1)
		return true;
	return !devices_are_busy(diagnosis->machine) &&
	       prover->devices_digest == devices_digest(diagnosis->machine) &&
	       !awaits_input(diagnosis, loop);
}

static bool has_focus(const struct diagnosis *diagnosis)
{
	struct core_survey survey;

	survey_cores(&survey, diagnosis->machine, diagnosis->exceptions, SHORT_LAP);
	return survey.focus == diagnosis->machine->cpu;
}

/* Makes the core that a verdict would be about the current one. */
static void move_to_focus(struct diagnosis *diagnosis)
{
	struct core_survey survey;

	survey.focus = diagnosis->survey.focus;
	if (diagnosis->prover.stage == PROOF_FAILED)
		survey_cores(&survey, diagnosis->machine, diagnosis->exceptions, SHORT_LAP);
	if (survey.focus)
		diagnosis->machine->cpu = survey.focus;
}

/* Describes a guest that nothing can wake, if it sleeps or the prover lost its idle loop. */
static bool describe_idleness(struct diagnosis *diagnosis, struct endless_loop *loop)
{
	struct machine *machine = diagnosis->machine;

	*loop = (struct endless_loop){ .dozes = cpu_is_asleep(machine->cpu),
				       .sr = cpu_spr(machine->cpu, SPR_SR),
				       .stack_pointer = cpu_gpr(machine->cpu, STACK_POINTER) };
	/* A core that another has called sleeps until its turn comes. */
	if (loop->dozes && cpu_expects_interrupt(machine->cpu))
		return false;
	if (!(loop->dozes || diagnosis->idle_proof_failed) || !nothing_is_due(machine) ||
	    machine_expects_input(machine) || awaits_input(diagnosis, loop) ||
	    !has_focus(diagnosis))
		return false;
	loop->backtrace = findings_backtrace(machine);
	if (loop->dozes)
		loop->backtrace.pcs[0] = cpu_spr(machine->cpu, SPR_PPC);
	return true;
}

static bool tests_variable(const struct flow *flow)
{
	for (const struct loop_input *at = flow->inputs; at < flow->inputs + flow->input_count;
	     at++)
		if (at->kind == INPUT_MEMORY && at->tested && !at->in_interrupt)
			return true;
	return false;
}

/* The proved loop polls the console, or tests variables that the console's handler may set. */
static const struct device *find_ended_console(const struct loop_prover *prover)
{
	for (const struct device *at = prover->machine->devices; at; at = at->next)
		if (device_has_role(at, DEVICE_CONSOLE) && at->channel &&
		    channel_has_ended(at->channel) &&
		    (polls_input(&prover->flow, at) ||
		     (tests_variable(&prover->flow) &&
		      input_interrupts(prover->machine, &prover->loop, at))))
			return at;
	return NULL;
}

/* False unless it is proved that the guest will never do anything else. */
static bool explain_proof(struct diagnosis *diagnosis, struct endless_loop *loop,
			  struct explanation *explanation)
{
	struct machine *machine = diagnosis->machine;
	const struct exceptions *exceptions = exceptions_of(diagnosis);
	const bool is_proved = diagnosis->prover.stage == PROOF_PROVED;

	if (is_proved)
		*loop = diagnosis->prover.loop;
	else if (!describe_idleness(diagnosis, loop))
		return false;
	loop->ended_console = is_proved ? find_ended_console(&diagnosis->prover) : NULL;
	if (is_proved && storm_has_lasted(exceptions, machine, 2))
		explain_storm(explanation, machine, exceptions);
	else if (open_fault(exceptions, 0) || !explain_held_lock(explanation, machine, 0, LONG_LAP))
		explain_loop(explanation, machine, loop, exceptions);
	note_cores(explanation, machine);
	return true;
}

/* Firmware that works in its handlers, or only counts, may be meant to do so until a limit. */
static bool is_idle_loop(const struct explanation *explanation, const struct endless_loop *loop)
{
	return explanation->severity == HANG_IDLES && (loop->counts || loop->under_tick);
}

static void note_once(struct diagnosis *diagnosis, const struct explanation *explanation,
		      uint32_t key)
{
	struct explanation *note;

	print_suspicion(diagnosis);
	note = raise_suspicion(diagnosis, key);
	if (note)
		*note = *explanation;
	print_suspicion(diagnosis);
}

void report_deadlocks(struct diagnosis *diagnosis)
{
	struct explanation explanation;

	for (uint32_t task = 0; (task = explain_deadlock(&explanation, diagnosis->machine, task));)
		if (diagnosis->deadlocks.is_checked)
			findings_report(diagnosis->findings, &explanation.finding);
		else
			note_once(diagnosis, &explanation, task);
}

/* Reports each deadlock as the error that ends the run. False if there is none to report. */
static bool ends_in_deadlock(struct diagnosis *diagnosis)
{
	struct explanation explanation;
	bool reported = false;

	for (uint32_t task = 0; (task = explain_deadlock(&explanation, diagnosis->machine, task));)
		reported |= findings_report(diagnosis->findings, &explanation.finding);
	return reported;
}

/* The prover cannot follow a real kernel's tick handler, but its tasks' states say as much. */
static bool is_at_rest(const struct diagnosis *diagnosis)
{
	const struct machine *machine = diagnosis->machine;

	return only_idle_task_can_run(machine) && has_focus(diagnosis) &&
	       !devices_are_busy(machine) &&
	       !awaits_input(diagnosis, &(struct endless_loop){ .sr = SR_IEE });
}

/*
 * A slice may end while the kernel is halfway through a change, such as arming a timeout, so two
 * looks in a row must see a deadlock. Linux's symbols would take too long to read for this.
 */
static enum verdict look_for_deadlocks(struct diagnosis *diagnosis)
{
	struct deadlock_search *search = &diagnosis->deadlocks;
	struct machine *machine = diagnosis->machine;
	uint64_t now = machine->clock.now;
	bool was_at_rest = search->is_at_rest, is_confirmed;
	struct explanation explanation;
	uint32_t seen = 0;

	if (now < search->next || image_is_linux_kernel(machine->setup.image))
		return VERDICT_NONE;
	for (uint32_t task = 0; (task = explain_deadlock(&explanation, machine, task));)
		seen += task;
	is_confirmed = seen && seen == search->sighted;
	search->next = seen && !is_confirmed ? now : now + min_u64(now, DEADLOCK_INTERVAL);
	search->sighted = seen;
	search->is_at_rest = seen && is_at_rest(diagnosis);
	if (is_confirmed && search->is_at_rest)
		return was_at_rest && ends_in_deadlock(diagnosis) ? VERDICT_STUCK : VERDICT_NONE;
	if (is_confirmed)
		report_deadlocks(diagnosis);
	return VERDICT_NONE;
}

static enum verdict report_if_proved(struct diagnosis *diagnosis)
{
	struct suspicions *suspicions = &diagnosis->suspicions;
	struct explanation explanation;
	struct endless_loop loop;

	if (diagnosis->loop_tolerated || !explain_proof(diagnosis, &loop, &explanation))
		return VERDICT_NONE;
	refine_task_name(diagnosis, &explanation);
	/* Prints a suspicion of another kind too: a crashed task may have caused the hang. */
	suspicions->pending &= suspicions->explanation.finding.kind != explanation.finding.kind;
	print_suspicion(diagnosis);
	if (script_state(diagnosis->script) == SCRIPT_FINISHED &&
	    (explanation.severity != HANG_IS_BUG || explanation.lacks_input))
		return VERDICT_DONE;
	if (explanation.severity != HANG_IS_BUG && ends_in_deadlock(diagnosis))
		return VERDICT_STUCK;
	if (is_idle_loop(&explanation, &loop)) {
		explanation_add_note(&explanation, "Firmware may be meant to idle like this.\n");
		note_once(diagnosis, &explanation, explanation.finding.where.pcs[0]);
	} else if (findings_report(diagnosis->findings, &explanation.finding)) {
		diagnosis->remedy = explanation.remedy;
		return VERDICT_STUCK;
	}
	diagnosis->loop_tolerated = diagnosis->prover.stage == PROOF_PROVED;
	return VERDICT_NONE;
}

static void warn_of_starvation(struct diagnosis *diagnosis)
{
	const struct exceptions *exceptions = exceptions_of(diagnosis);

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
	return open_fault(exceptions_of(diagnosis), 0) &&
	       diagnosis->machine->clock.now - exceptions_of(diagnosis)->opened_at > cycles;
}

void suspect_storm(struct diagnosis *diagnosis, uint64_t times)
{
	const struct exceptions *exceptions = exceptions_of(diagnosis);
	const struct exception_entry *entry = &exceptions->repeated.entry;
	struct explanation *explanation;

	if (!storm_has_lasted(exceptions, diagnosis->machine, times))
		return;
	explanation = raise_suspicion(diagnosis, entry->pc);
	if (explanation) {
		explain_storm(explanation, diagnosis->machine, exceptions);
		explanation_add_note(explanation, "A handler may yet end this.\n");
	}
}

/* Skips faults with an MMU on: a kernel handles those all the time, and may halt within one. */
static void suspect_open_fault(struct diagnosis *diagnosis)
{
	const struct taken_exception *fault = open_fault(exceptions_of(diagnosis), 0);
	struct explanation *explanation;

	if (!fault || fault->entry.sr & (SR_DME | SR_IME))
		return;
	explanation = raise_suspicion(diagnosis, fault->entry.pc);
	if (explanation)
		explain_open_exception(explanation, diagnosis->machine, fault);
}

static void visit_cores(struct diagnosis *diagnosis, void (*visit)(struct diagnosis *diagnosis))
{
	struct cpu *current = diagnosis->machine->cpu;

	for (uint32_t core = 0; core < cpu_core_count(current); core++) {
		diagnosis->machine->cpu = cpu_core(current, core);
		visit(diagnosis);
	}
	diagnosis->machine->cpu = current;
}

static void note_open_fault(struct diagnosis *diagnosis)
{
	suspect_open_fault(diagnosis);
	print_suspicion(diagnosis);
}

void diagnosis_note_open_fault(struct diagnosis *diagnosis)
{
	print_suspicion(diagnosis);
	visit_cores(diagnosis, note_open_fault);
}

static void suspect_held_lock(struct diagnosis *diagnosis)
{
	struct explanation explanation;
	const uint32_t lock =
		explain_held_lock(&explanation, diagnosis->machine, LONG_HELD_LOCK, SHORT_LAP);

	if (!lock)
		return;
	note_cores(&explanation, diagnosis->machine);
	explanation_add_note(&explanation, "The holder may yet release it.\n");
	note_once(diagnosis, &explanation, lock);
}

static void suspect_core(struct diagnosis *diagnosis)
{
	warn_of_starvation(diagnosis);
	suspect_storm(diagnosis, STORM);
	/* Only a suspicion: the handler may blink an LED for ever, or have left by a jump. */
	if (has_lingered_in_fault(diagnosis, LONG_IN_HANDLER))
		suspect_open_fault(diagnosis);
}

static void update_suspicions(struct diagnosis *diagnosis)
{
	visit_cores(diagnosis, suspect_core);
	if (diagnosis->last_cycle >= diagnosis->suspicions.next_look_at_locks) {
		diagnosis->suspicions.next_look_at_locks =
			diagnosis->last_cycle + LOCK_LOOK_INTERVAL;
		visit_cores(diagnosis, suspect_held_lock);
	}
	if (diagnosis->last_cycle >= diagnosis->suspicions.raised_at + NOTE_DELAY)
		print_suspicion(diagnosis);
}

static bool looks_stuck(const struct diagnosis *diagnosis)
{
	const struct recent_accesses *accesses = &diagnosis->accesses;
	uint64_t now = diagnosis->machine->clock.now;

	if (exceptions_of(diagnosis)->streak > LIKELY_STORM ||
	    has_lingered_in_fault(diagnosis, SETTLING_CYCLES / 2))
		return true;
	return repeated_read(diagnosis) && !devices_are_busy(diagnosis->machine) &&
	       now - accesses->last_read_at < SETTLING_CYCLES &&
	       now - accesses->last_write_at > SETTLING_CYCLES / 2;
}

/* Schedules extra proofs while the guest looks stuck. The fourth may span a loop with a delay. */
static void prove_if_stuck(struct diagnosis *diagnosis)
{
	uint64_t now = diagnosis->machine->clock.now;

	if (!looks_stuck(diagnosis)) {
		diagnosis->extra_attempts = 0;
	} else if (now >= diagnosis->next_extra_attempt) {
		diagnosis->next_extra_attempt = now + min_u64(now, LONGEST_INTERVAL);
		schedule_proof(diagnosis, now,
			       ++diagnosis->extra_attempts == 4 ? LONGEST_STEP_LIMIT
								: LONG_STEP_LIMIT);
	}
}

/* True if the guest is idle, and an attempt at a proof will say why. */
static bool prove_if_needed(struct diagnosis *diagnosis, bool waiting)
{
	const struct machine *machine = diagnosis->machine;
	uint64_t now = machine->clock.now;
	bool is_free = diagnosis->prover.stage == PROOF_FAILED;
	bool was_tried = diagnosis->tried_idle_proof;

	diagnosis->tried_idle_proof = false;
	if (waiting && !cpu_is_asleep(machine->cpu) && !diagnosis->loop_tolerated && !was_tried) {
		diagnosis->tried_idle_proof = true;
		schedule_proof(diagnosis, now, IDLE_STEP_LIMIT);
	} else if (!waiting && is_free) {
		prove_if_stuck(diagnosis);
	}
	return diagnosis->tried_idle_proof;
}

static enum verdict judge_focus(struct diagnosis *diagnosis, bool waiting)
{
	enum verdict verdict;

	diagnosis->idle_proof_failed =
		waiting && diagnosis->tried_idle_proof && diagnosis->prover.stage == PROOF_FAILED;
	if (diagnosis->prover.stage == PROOF_PROVED && !proof_holds(diagnosis))
		schedule_next_proof(diagnosis);
	verdict = report_if_proved(diagnosis);
	if (verdict == VERDICT_NONE)
		verdict = look_for_deadlocks(diagnosis);
	if (verdict != VERDICT_NONE) {
		diagnosis_pause(diagnosis);
		return verdict;
	}
	update_suspicions(diagnosis);
	return prove_if_needed(diagnosis, waiting) ? VERDICT_UNDECIDED : VERDICT_NONE;
}

/* After a verdict the machine's current core is the one that it is about. */
enum verdict diagnosis_judge(struct diagnosis *diagnosis, bool waiting)
{
	struct cpu *current = diagnosis->machine->cpu;
	enum verdict verdict;

	notice_rewind(diagnosis);
	move_to_focus(diagnosis);
	verdict = judge_focus(diagnosis, waiting);
	if (verdict != VERDICT_STUCK)
		diagnosis->machine->cpu = current;
	return verdict;
}

static void note_likely_causes(struct diagnosis *diagnosis)
{
	struct explanation explanation;
	struct endless_loop loop;

	move_to_focus(diagnosis);
	if (diagnosis->prover.stage == PROOF_PROVED && !proof_holds(diagnosis))
		schedule_next_proof(diagnosis);
	if (explain_proof(diagnosis, &loop, &explanation))
		note_once(diagnosis, &explanation, explanation.finding.where.pcs[0]);
	if (!diagnosis->deadlocks.is_checked &&
	    !image_is_linux_kernel(diagnosis->machine->setup.image))
		report_deadlocks(diagnosis);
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
	if (with_place) {
		struct backtrace backtrace = findings_backtrace(machine);

		fprintf(out, "sim: in cycle %" PRIu64 " the guest was at:\n", machine->clock.now);
		backtrace_print(out, machine->setup.image, &backtrace);
		print_cores(out, "  ", machine);
	}
	print_tasks(out, machine);
	print_recent_exceptions(out, machine, exceptions_of(diagnosis));
	print_recent_accesses(out, machine, &diagnosis->accesses);
	fclose(out);
}

void diagnosis_print_remedy(const struct diagnosis *diagnosis)
{
	FILE *out = diagnosis->remedy.lines[0] ? findings_open_messages(diagnosis->findings) : NULL;

	if (!out)
		return;
	remedy_print(out, diagnosis->machine, &diagnosis->remedy);
	fclose(out);
}
