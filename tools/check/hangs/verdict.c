/*
 * Decides, between slices of the run, whether the guest is stuck. A hang that is proved (prover.h)
 * is an error and may end the run. An unproved one is a "suspicion", and is printed as a note.
 * exceptions.h defines storms and open faults.
 */
#include <inttypes.h>

#include "cpu/core/interrupts.h"
#include "cpu/isa/spr.h"
#include "tools/check/findings_text.h"
#include "tools/check/hangs/deadlocks.h"
#include "tools/check/hangs/exception_text.h"
#include "tools/check/hangs/internal.h"
#include "tools/check/memory/check.h"
#include "tools/check/script/script.h"

/* In cycles. A suspicion is held back for NOTE_DELAY, in case a proof turns it into an error. */
enum { NOTE_DELAY = 1 << 21, LONG_IN_HANDLER = 1 << 27, DEADLOCK_INTERVAL = 1 << 24 };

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

static bool is_asleep(const struct cpu *cpu)
{
	return cpu_spr(cpu, SPR_PMR) & (PMR_DOZE | PMR_SLEEP);
}

static bool line_ends_loop(const struct cpu *cpu, const struct endless_loop *loop, uint32_t line)
{
	return (loop->dozes || loop->sr & SR_IEE) && cpu_unmasks_line(cpu, line);
}

static bool input_could_end(const struct diagnosis *diagnosis, const struct endless_loop *loop,
			    const struct device *device)
{
	const struct machine *machine = diagnosis->machine;
	const struct flow *flow = &diagnosis->prover.flow;

	if (!device_awaits_input(device))
		return false;
	if ((device->type->interrupts_on_input(device) &&
	     line_ends_loop(machine->cpu, loop, irq_pic_input(device->input_irq))) ||
	    (loop->waits && input_could_change_memory(device)))
		return true;
	for (uint32_t i = 0; loop == &diagnosis->prover.loop && i < flow->input_count; i++) {
		const struct loop_input *input = &flow->inputs[i];

		if (input->kind == INPUT_SPR && input->address == SPR_PICSR &&
		    device->type->interrupts_on_input(device))
			return true;
		if (input->kind == INPUT_DEVICE &&
		    inspect_device_at(machine, input->physical_address) == device &&
		    is_set_by_input(device, input->physical_address,
				    input->tested ? input->tested : UINT32_MAX))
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

/*
 * A proof holds while the devices stay as they were and no input can come. Neither matters to a
 * loop that has interrupts off and no branches.
 */
static bool proof_holds(const struct diagnosis *diagnosis)
{
	const struct loop_prover *prover = &diagnosis->prover;
	const struct endless_loop *loop = &prover->loop;
	bool ignores_devices = !loop->dozes && !(loop->sr & SR_IEE) && !loop->branches;

	if (ignores_devices && open_fault(&diagnosis->exceptions, 0))
		return true;
	return !devices_are_busy(diagnosis->machine) &&
	       prover->devices_digest == devices_digest(diagnosis->machine) &&
	       !awaits_input(diagnosis, loop);
}

/* Explains a guest that nothing can wake, if it sleeps or the prover lost its idle loop. */
static bool explain_idleness(struct diagnosis *diagnosis, struct endless_loop *loop,
			     struct explanation *explanation)
{
	struct machine *machine = diagnosis->machine;

	*loop = (struct endless_loop){ .dozes = is_asleep(machine->cpu),
				       .sr = cpu_spr(machine->cpu, SPR_SR),
				       .stack_pointer = cpu_gpr(machine->cpu, STACK_POINTER) };
	if (!(loop->dozes || diagnosis->idle_proof_failed) || !nothing_is_due(machine) ||
	    machine_expects_input(machine) || awaits_input(diagnosis, loop))
		return false;
	loop->backtrace = findings_backtrace(machine);
	if (loop->dozes)
		loop->backtrace.pcs[0] = cpu_spr(machine->cpu, SPR_PPC);
	explain_loop(explanation, machine, loop, &diagnosis->exceptions);
	return true;
}

/* False unless it is proved that the guest will never do anything else. */
static bool explain_proof(struct diagnosis *diagnosis, struct endless_loop *loop,
			  struct explanation *explanation)
{
	struct machine *machine = diagnosis->machine;
	const struct exceptions *exceptions = &diagnosis->exceptions;

	if (diagnosis->prover.stage != PROOF_PROVED)
		return explain_idleness(diagnosis, loop, explanation);
	*loop = diagnosis->prover.loop;
	if (storm_has_lasted(exceptions, machine, 2))
		explain_storm(explanation, machine, exceptions);
	else
		explain_loop(explanation, machine, loop, exceptions);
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

	return only_idle_task_can_run(machine) && !devices_are_busy(machine) &&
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
	explanation = raise_suspicion(diagnosis, entry->pc);
	if (explanation) {
		explain_storm(explanation, diagnosis->machine, exceptions);
		explanation_add_note(explanation, "A handler may yet end this.\n");
	}
}

/* Skips faults with an MMU on: a kernel handles those all the time, and may halt within one. */
static void suspect_open_fault(struct diagnosis *diagnosis)
{
	const struct taken_exception *fault = open_fault(&diagnosis->exceptions, 0);
	struct explanation *explanation;

	if (!fault || fault->entry.sr & (SR_DME | SR_IME))
		return;
	explanation = raise_suspicion(diagnosis, fault->entry.pc);
	if (explanation)
		explain_open_exception(explanation, diagnosis->machine, fault);
}

void diagnosis_note_open_fault(struct diagnosis *diagnosis)
{
	print_suspicion(diagnosis);
	suspect_open_fault(diagnosis);
	print_suspicion(diagnosis);
}

static void update_suspicions(struct diagnosis *diagnosis)
{
	warn_of_starvation(diagnosis);
	suspect_storm(diagnosis, STORM);
	/* Only a suspicion: the handler may blink an LED for ever, or have left by a jump. */
	if (has_lingered_in_fault(diagnosis, LONG_IN_HANDLER))
		suspect_open_fault(diagnosis);
	if (diagnosis->last_cycle >= diagnosis->suspicions.raised_at + NOTE_DELAY)
		print_suspicion(diagnosis);
}

static bool looks_stuck(const struct diagnosis *diagnosis)
{
	const struct recent_accesses *accesses = &diagnosis->accesses;
	uint64_t now = diagnosis->machine->clock.now;

	if (diagnosis->exceptions.streak > LIKELY_STORM ||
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
	if (waiting && !is_asleep(machine->cpu) && !diagnosis->loop_tolerated && !was_tried) {
		diagnosis->tried_idle_proof = true;
		schedule_proof(diagnosis, now, IDLE_STEP_LIMIT);
	} else if (!waiting && is_free) {
		prove_if_stuck(diagnosis);
	}
	return diagnosis->tried_idle_proof;
}

enum verdict diagnosis_judge(struct diagnosis *diagnosis, bool waiting)
{
	enum verdict verdict;

	notice_rewind(diagnosis);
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

static void note_likely_causes(struct diagnosis *diagnosis)
{
	struct explanation explanation;
	struct endless_loop loop;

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
	}
	print_tasks(out, machine);
	print_recent_exceptions(out, machine, &diagnosis->exceptions);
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
