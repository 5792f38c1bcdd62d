/* Starts and ends a run under the debugger, and applies the user's changes to the machine. */

#include "cpu/core/state.h"
#include "tools/check/memory/check.h"
#include "tools/debug/internal.h"
#include "tools/debug/run_files.h"
#include "tools/run/progress.h"

struct machine *debugger_machine(const struct debugger *debugger)
{
	return debugger->machine;
}

const struct run_control *debugger_control(const struct debugger *debugger)
{
	return debugger->run.control;
}

bool debugger_must_end(const struct debugger *debugger)
{
	return debugger->reached == END_ERROR || debugger->run.control->requests->stop;
}

/* After an edit or a loaded state, a guest that had ended can run again. */
static void forget_ending(struct debugger *debugger)
{
	if (debugger->reached != END_ERROR)
		debugger->reached = END_NONE;
}

static void apply_edit(struct debugger *debugger, struct machine_edit edit, const uint8_t *bytes)
{
	struct cpu *chosen = debugger->machine->cpu;

	edit.core = cpu_core_number(chosen);
	if (!edit_has_effect(debugger->machine, &edit, bytes))
		return;
	history_apply_edit(&debugger->history, &edit, bytes);
	debugger->machine->cpu = chosen;
	if (!debugger->machine->nop_calls.exited)
		forget_ending(debugger);
}

void debugger_set_gpr(struct debugger *debugger, uint32_t number, uint32_t value)
{
	apply_edit(debugger, (struct machine_edit){ EDIT_GPR, number, .value = value }, NULL);
}

void debugger_set_spr(struct debugger *debugger, uint32_t number, uint32_t value)
{
	apply_edit(debugger, (struct machine_edit){ EDIT_SPR, number, .value = value }, NULL);
}

void debugger_set_pc(struct debugger *debugger, uint32_t pc)
{
	const struct machine *machine = debugger->machine;
	bool restarts = pc == cpu_reset_vector(&machine->processor) && pc != cpu_pc(machine->cpu);

	apply_edit(debugger, (struct machine_edit){ EDIT_PC, .value = pc }, NULL);
	if (restarts)
		checker_see_restart(debugger->run.monitors->checker);
}

bool debugger_write(struct debugger *debugger, uint32_t address, const void *bytes, size_t size,
		    struct error *err)
{
	const struct machine_edit write = { EDIT_MEMORY, address, .size = size };

	if (!edit_is_possible(debugger->machine, &write, err))
		return false;
	apply_edit(debugger, write, bytes);
	return true;
}

void debugger_clear_history(struct debugger *debugger)
{
	history_clear(&debugger->history);
}

/* An input log describes one unbroken run, so loading a state ends it. */
static struct seek begin_state_load(struct debugger *debugger)
{
	struct machine *machine = debugger->machine;

	history_clear(&debugger->history);
	if (input_log_record_end(machine->input_log, true))
		report_warning(&machine->setup.config->reporter,
			       "the input log ends here, as the machine has left its course");
	input_log_drop_future(machine->input_log);
	debugger->run.replay_end = NEVER;
	return machine_begin_seek(machine);
}

static void end_state_load(struct debugger *debugger, const struct seek *seek)
{
	machine_end_seek(debugger->machine, seek, false);
	resume_host(debugger->machine);
	forget_ending(debugger);
	debugger->last_stop = (struct stop_event){ .reason = STOP_NONE };
}

bool debugger_reset(struct debugger *debugger, struct error *err)
{
	struct machine *machine = debugger->machine;
	struct seek seek = begin_state_load(debugger);
	bool good;

	cpu_forget_code(machine->cpu);
	good = state_load(machine, cursor_over(&debugger->power_on), err) &&
	       machine_reload(machine, err);
	end_state_load(debugger, &seek);
	return good;
}

bool debugger_save(struct debugger *debugger, const char *path, struct error *err)
{
	const struct file_use use = { "the snapshot", FILE_REPLACED, FILE_SNAPSHOT };

	return file_set_write(&debugger->machine->files, path, use, snapshot_file_write,
			      &debugger->machine, err);
}

/* The snapshot is checked first, so that a bad one does not discard the history. */
static bool restore(struct debugger *debugger, const struct snapshot_file *file, struct error *err)
{
	struct machine *machine = debugger->machine;
	struct cursor power_on = cursor_over(&debugger->power_on);
	struct seek seek;
	bool good;

	if (!snapshot_file_try_state(file, machine, err))
		return false;
	seek = begin_state_load(debugger);
	good = snapshot_file_load(file, machine, power_on, err);
	end_state_load(debugger, &seek);
	return good;
}

bool debugger_restore(struct debugger *debugger, const char *path, struct error *err)
{
	struct snapshot_file file = { 0 };
	bool good = snapshot_file_read(&file, path, debugger->machine, err) &&
		    restore(debugger, &file, err);

	snapshot_file_free(&file);
	return good;
}

struct history_report debugger_history(const struct debugger *debugger)
{
	const struct history *history = &debugger->history;
	const struct checkpoints *checkpoints = &history->checkpoints;

	return (struct history_report){
		.first_instruction = history_first(history),
		.last_instruction = history_last(history),
		.checkpoints = checkpoints->count,
		.bytes = checkpoints->count ? checkpoints->bytes + checkpoints->log_bytes : 0,
		.budget = checkpoints->budget,
	};
}

void debugger_replay_slice(struct debugger *debugger)
{
	history_replay(&debugger->history, NEVER);
}

bool debugger_is_in_past(const struct debugger *debugger)
{
	return history_is_in_past(&debugger->history);
}

/*
 * Ends the session. If the guest had ended, history is replayed to that point, so that the results
 * describe the ending; otherwise they describe where the user left off.
 */
static enum ending end_debugging(struct debugger *debugger)
{
	struct history *history = &debugger->history;
	const struct requests *requests = debugger->run.control->requests;

	stoppoints_remove_all(debugger);
	history_set_budget(history, 0);
	while (debugger->reached != END_NONE && history_is_in_past(history) &&
	       !debugger_must_end(debugger))
		history_replay(history, NEVER);
	if (history_is_in_past(history)) {
		debugger->machine->keeps_queued_output = true;
		forget_ending(debugger);
	}
	history_clear(history);
	if (debugger->reached != END_NONE)
		return debugger->reached;
	return requests->stop ? requested_ending(requests) : END_QUIT;
}

static enum ending run_frontend(struct debugger *debugger, const struct frontend *frontend)
{
	struct machine *machine = debugger->machine;
	const struct run_control *control = debugger->run.control;
	struct error *explanation = &debugger->run.outcome.explanation;
	struct error err = { "" };
	enum ending ending;

	progress_erase(control->progress);
	if (!machine_log_input(machine, explanation) || !machine_flush(machine, explanation))
		return END_ERROR;
	history_open(&debugger->history, machine,
		     control->history_bytes ? *control->history_bytes : DEFAULT_HISTORY_BYTES);
	history_after_run(&debugger->history, debugger->run.stop);
	control->monitors->findings.observe = debugger_note_finding;
	control->monitors->findings.observer = debugger;
	checker_set_pace(control->monitors->checker, PACE_LOCKSTEP);
	if (!frontend->run(frontend->self, debugger, &err)) {
		*explanation = err;
		debugger->reached = END_ERROR;
	}
	checker_set_pace(control->monitors->checker, PACE_LAGGING);
	ending = end_debugging(debugger);
	control->monitors->findings.observe = NULL;
	return ending;
}

/* Runs without history or stoppoints. END_NONE means that the front end is to take over. */
static enum ending run_undebugged(struct debugger *debugger, const struct frontend *frontend)
{
	struct stop_event *stop = &debugger->last_stop;
	enum ending ending = END_NONE;

	while (ending == END_NONE && stop->reason == STOP_NONE) {
		ending = run_advance(&debugger->run);
		if (frontend && debugger->run.stop == CPU_STALLED)
			stop->reason = STOP_STALLED;
		else if (debugger->run.stop == CPU_STALLED && ending == END_NONE)
			ending = END_STUCK;
		else if (frontend && debugger_is_interrupted(debugger))
			stop->reason = STOP_INTERRUPTED;
	}
	return ending;
}

static enum ending run_to_end(struct debugger *debugger, const struct frontend *frontend)
{
	struct run *run = &debugger->run;
	struct run_files *files = run->control->files;
	struct error *err = &run->outcome.explanation;
	enum ending ending = END_NONE;

	if (frontend) {
		run->wake = debugger_is_interrupted;
		run->context = debugger;
	}
	if ((frontend && !state_save(run->machine, &debugger->power_on) && !fail_no_memory(err)) ||
	    (files && !run_files_begin(files, run, err)))
		return END_ERROR;
	if (!frontend || !frontend->from_start)
		ending = run_undebugged(debugger, frontend);
	if (frontend && ending == END_NONE)
		ending = run_frontend(debugger, frontend);
	return !files || run_files_end(files, run->machine, ending, err) ? ending : END_ERROR;
}

struct outcome debug_machine(struct machine *machine, const struct run_control *control,
			     const struct frontend *frontend)
{
	struct debugger debugger = { .machine = machine, .run = run_begin(machine, control) };
	enum ending ending = run_to_end(&debugger, frontend);

	bytes_free(&debugger.power_on);
	return run_end(&debugger.run, ending);
}
