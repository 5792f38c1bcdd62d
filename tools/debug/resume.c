/* debugger_resume, and running forwards. reverse.c runs backwards. */
#include "cpu/core/state.h"
#include "tools/check/memory/check.h"
#include "tools/debug/internal.h"
#include "tools/machine/probes/os_probes.h"
#include "tools/run/progress.h"

#define POLL_INTERVAL 0.02

/* In bytes. A smaller history is apt to overflow within a slice. */
enum { DEPENDABLE_HISTORY = 16 << 20 };

bool debugger_is_interrupted(void *self)
{
	struct debugger *debugger = self;

	if (debugger->poll && !debugger->interrupted &&
	    wall_clock() - debugger->polled_at >= POLL_INTERVAL) {
		debugger->interrupted = debugger->poll(debugger->poll_context);
		debugger->polled_at = wall_clock();
	}
	return debugger->interrupted ||
	       debugger->interrupts != debugger->run.control->requests->interrupts;
}

static void acknowledge_interrupt(struct debugger *debugger)
{
	debugger->interrupted = false;
	debugger->interrupts = debugger->run.control->requests->interrupts;
}

void debugger_set_poll(struct debugger *debugger, bool (*poll)(void *context), void *context)
{
	debugger->poll = poll;
	debugger->poll_context = context;
}

/* Ignores findings of hangs: a hang ends the run, which stops the debugger anyway. */
void debugger_note_finding(void *self, const struct kept_finding *kept)
{
	struct debugger *debugger = self;

	if (FINDING_BIT(kept->finding.kind) & findings_of_group(FINDINGS_HANG))
		return;
	debugger->finding = kept;
	cpu_halt(debugger->machine->cpu);
	checker_pause(debugger->run.monitors->checker, kept->finding.where.pcs[0]);
}

/* A task may reach its goal on another core, but only `arrived` can tell that it is the same. */
bool debugger_is_at_goal(const struct debugger *debugger, const struct resume_request *request)
{
	if (debugger->machine->cpu != debugger->followed &&
	    !(request->arrived && machine_os(debugger->machine)))
		return false;
	for (size_t i = 0; i < request->address_count; i++)
		if (request->addresses[i] == cpu_pc(debugger->machine->cpu))
			return !request->arrived ||
			       request->arrived(request->context, debugger->machine);
	return false;
}

static void report_ending(struct debugger *debugger, enum ending ending, struct stop_event *stop)
{
	struct outcome outcome = run_predict_outcome(&debugger->run, ending);

	/* The user may go on from the end of a replay, with input of their own. */
	if (ending == END_OF_REPLAY)
		debugger->run.replay_end = NEVER;
	else
		debugger->reached = ending;
	*stop = (struct stop_event){ .reason = STOP_ENDED,
				     .ending = ending,
				     .status = outcome.status,
				     .message = outcome.explanation };
}

/* Neither a recording's files nor the turns of several cores can be taken back. */
static bool can_retract(const struct debugger *debugger)
{
	const struct machine *machine = debugger->machine;

	return debugger->history.checkpoints.budget >= DEPENDABLE_HISTORY && machine->recorder &&
	       !recorder_writes_files(machine->recorder) && cpu_core_count(machine->cpu) == 1;
}

/* Goes back to just after the instruction that the findings from number `first` on are about. */
static void undo_overshoot(struct debugger *debugger, uint32_t first)
{
	struct run_monitors *monitors = debugger->run.monitors;
	struct overshoot overshoot = checker_end_pause(monitors->checker);

	if (overshoot.instructions &&
	    !history_retract(&debugger->history, overshoot.instructions, overshoot.in_block))
		cpu_announce_new_state(debugger->machine->cpu);
	if (overshoot.has_paused)
		findings_set_cycle(&monitors->findings, first, debugger->machine->clock.now);
}

/* Runs one slice of cycles, in the past or the present. */
static enum ending advance(struct debugger *debugger, uint64_t instruction_limit,
			   enum cpu_stop *stop)
{
	struct history *history = &debugger->history;
	const struct run_monitors *monitors = debugger->run.monitors;
	uint32_t finding_count = monitors->findings.count;
	enum ending ending;

	if (history_is_in_past(history)) {
		*stop = history_replay(history, instruction_limit);
		if (!history_is_in_past(history) && debugger->machine->nop_calls.exited)
			return END_EXIT;
		return requested_ending(debugger->run.control->requests);
	}
	debugger->run.split_at = history_before_run(history);
	debugger->run.pause_at = instruction_limit;
	checker_set_pace(monitors->checker, can_retract(debugger) ? PACE_GUARDED : PACE_LOCKSTEP);
	ending = run_advance(&debugger->run);
	undo_overshoot(debugger, finding_count);
	*stop = debugger->run.stop;
	history_after_run(history, *stop);
	return ending;
}

static bool find_cause(struct debugger *debugger, const struct resume_request *request,
		       enum cpu_stop why, struct stop_event *stop)
{
	stop->point = stoppoints_find_hit(debugger, why);
	if (stop->point) {
		stop->reason = why == CPU_AT_BREAKPOINT ? STOP_BREAKPOINT : STOP_WATCHPOINT;
		stop->hit = cpu_watch_hit(debugger->machine->cpu);
	} else if (debugger->finding) {
		stop->reason = STOP_FINDING;
		error_set(&stop->message, "%s", debugger->finding->finding.what);
	} else if (why == CPU_STALLED) {
		stop->reason = STOP_STALLED;
	} else if (why == CPU_AT_BREAKPOINT && debugger_is_at_goal(debugger, request)) {
		stop->reason = STOP_ARRIVED;
	}
	return stop->reason != STOP_NONE;
}

/* As advance, but the limit is on the followed core's own count. */
static enum ending advance_core(struct debugger *debugger, uint64_t instruction_limit,
				enum cpu_stop *stop)
{
	enum ending ending;

	if (cpu_core_count(debugger->followed) == 1 || instruction_limit == NEVER)
		return advance(debugger, instruction_limit, stop);
	cpu_limit_core(debugger->followed, instruction_limit);
	ending = advance(debugger, LAST_CYCLE, stop);
	cpu_limit_core(debugger->followed, NEVER);
	return ending;
}

static struct stop_event run_forwards(struct debugger *debugger,
				      const struct resume_request *request)
{
	struct cpu *cpu = debugger->machine->cpu;
	bool asks_each = request->arrived && !request->address_count;
	uint64_t asked = cpu_core_instructions(cpu);
	uint64_t goal = request->instructions
				? asked + min_u64(request->instructions, NEVER - asked)
				: NEVER;
	struct stop_event stop = { .reason = STOP_NONE };

	if (!request->heeds_breakpoint_at_pc)
		cpu_pass_breakpoint(cpu);
	while (stop.reason == STOP_NONE) {
		enum cpu_stop why;
		enum ending ending = advance_core(debugger, asks_each ? asked + 1 : goal, &why);
		uint64_t count = cpu_core_instructions(cpu);

		if (ending != END_NONE)
			report_ending(debugger, ending, &stop);
		else if (find_cause(debugger, request, why, &stop))
			break;
		else if (count >= goal || (asks_each && count > asked &&
					   request->arrived(request->context, debugger->machine)))
			stop.reason = STOP_ARRIVED;
		else if (debugger_is_interrupted(debugger))
			stop.reason = STOP_INTERRUPTED;
		asked = count;
	}
	return stop;
}

static struct stop_event run_to_goal(struct debugger *debugger,
				     const struct resume_request *request)
{
	struct cpu *cpu = debugger->machine->cpu;
	struct stop_event stop;
	size_t armed = 0;

	while (armed < request->address_count && cpu_add_breakpoint(cpu, request->addresses[armed]))
		armed++;
	if (armed < request->address_count) {
		(void)fail_no_memory(&debugger->run.outcome.explanation);
		report_ending(debugger, END_ERROR, &stop);
	} else {
		stop = request->backwards ? run_backwards(debugger, request)
					  : run_forwards(debugger, request);
	}
	while (armed)
		cpu_remove_breakpoint(cpu, request->addresses[--armed]);
	return stop;
}

struct stop_event debugger_resume(struct debugger *debugger, const struct resume_request *request)
{
	struct stop_event *stop = &debugger->last_stop;

	if (debugger->reached == END_ERROR) {
		report_ending(debugger, END_ERROR, stop);
		return *stop;
	}
	/* A Ctrl-C at the prompt was not meant for this run. */
	acknowledge_interrupt(debugger);
	debugger->polled_at = wall_clock();
	debugger->finding = NULL;
	debugger->followed = debugger->machine->cpu;
	*stop = run_to_goal(debugger, request);
	progress_erase(debugger->run.control->progress);
	if (!machine_flush(debugger->machine, &debugger->run.outcome.explanation))
		report_ending(debugger, END_ERROR, stop);
	return *stop;
}

struct stop_event debugger_last_stop(const struct debugger *debugger)
{
	return debugger->last_stop;
}
