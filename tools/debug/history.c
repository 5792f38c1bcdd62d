#include "tools/debug/history.h"

#include "cpu/core/debug.h"
#include "cpu/core/state.h"
#include "support/host/host_time.h"

/*
 * A step back runs again from the last checkpoint, so checkpoints are spaced by the host's time, in
 * seconds. Costly ones, with many pages or much state, are rarer, to keep the overhead to a few
 * percent.
 */
#define LEAST_SPACING 0.008
#define MOST_SPACING 0.030
#define SPACING_PER_COST 30
#define COST_PER_PAGE 1.5e-6
#define SLICE_SECONDS 0.006

/* Fresh memory from the host costs a page fault, so history grows into its budget slowly. */
#define FIRST_BYTES 8e6
#define BYTES_PER_SECOND 24e6

/* Bounds on the cycles between reads of the host's clock. The longest is HOST_POLL_CYCLES. */
enum { SHORTEST_SLICE = 1 << 14, LONGEST_SLICE = 1 << 20 };

/* approach() divides the distance to its goal by the ratio, until the goal is this near. */
enum { APPROACH_RATIO = 16, NEAR_INSTRUCTIONS = 512 };

struct logged_edit {
	struct timestamp time;
	struct machine_edit edit;
};

static uint64_t instructions_of(const struct history *history)
{
	return cpu_instructions(history->machine->cpu);
}

/* None of the counts ever falls, so their sum orders a run's timestamps. */
static uint64_t moment_of(struct timestamp time)
{
	return time.cycle + time.instructions + time.turns;
}

static struct timestamp current_time(const struct history *history)
{
	const struct machine *machine = history->machine;
	struct timestamp now = { machine->clock.now, instructions_of(history),
				 cpu_turns(machine->cpu), false };

	now.entered = history->handler_entry == moment_of(now);
	return now;
}

void history_open(struct history *history, struct machine *machine, uint64_t budget)
{
	*history = (struct history){ .machine = machine,
				     .checkpoints = { .machine = machine, .budget = budget },
				     .handler_entry = NEVER,
				     .slice_cycles = LONGEST_SLICE };
}

static void drop_future(struct history *history)
{
	if (!history_is_in_past(history))
		return;
	history->edits.size = history->edits_done;
	input_log_drop_future(history->machine->input_log);
	machine_end_seek(history->machine, &history->seek, false);
}

void history_clear(struct history *history)
{
	drop_future(history);
	checkpoints_clear(&history->checkpoints);
	bytes_free(&history->edits);
	history->edits_done = 0;
	history->handler_entry = NEVER;
	input_log_keep_from(history->machine->input_log, NEVER);
}

static void count_logs(struct history *history)
{
	struct checkpoints *checkpoints = &history->checkpoints;
	uint64_t start =
		history_is_empty(history) ? NEVER : checkpoints->stack[0].position.input.offset;

	checkpoints->log_bytes =
		input_log_keep_from(history->machine->input_log, start) + history->edits.size;
}

void history_set_budget(struct history *history, uint64_t budget)
{
	history->checkpoints.budget = budget;
	checkpoints_fit(&history->checkpoints);
	count_logs(history);
}

static void restart_timing(struct history *history)
{
	history->checkpoint_time = history->last_time = thread_clock();
	history->timed_at = history->machine->clock.now;
}

static void take_checkpoint(struct history *history)
{
	struct input_log *log = history->machine->input_log;
	double start = thread_clock();

	if (history_is_empty(history) && !history_is_in_past(history)) {
		bytes_free(&history->edits);
		history->edits_done = 0;
	}
	count_logs(history);
	checkpoints_take(
		&history->checkpoints,
		&(struct history_position){ instructions_of(history), history->handler_entry,
					    input_log_position(log), history->edits_done });
	count_logs(history);
	restart_timing(history);
	history->checkpoint_cost = history->checkpoint_time - start;
}

static void adjust_slice(struct history *history, uint64_t cycles, double seconds)
{
	double fitting = (double)cycles * SLICE_SECONDS / (seconds + 1e-9);

	history->slice_cycles = fitting < LONGEST_SLICE ? max_u64((uint64_t)fitting, SHORTEST_SLICE)
							: LONGEST_SLICE;
}

static void take_checkpoint_if_due(struct history *history)
{
	uint64_t cycles = history->machine->clock.now - history->timed_at;
	double cost = history->checkpoint_cost +
		      COST_PER_PAGE * (double)checkpoints_recent_pages(&history->checkpoints);
	double time;
	double elapsed;

	if (!history->checkpoints.budget || cycles < SHORTEST_SLICE)
		return;
	time = thread_clock();
	adjust_slice(history, cycles, time - history->last_time);
	history->last_time = time;
	history->timed_at += cycles;
	elapsed = time - history->checkpoint_time;
	if (elapsed < MOST_SPACING &&
	    (elapsed < LEAST_SPACING || elapsed < SPACING_PER_COST * cost))
		return;
	take_checkpoint(history);
	checkpoints_shrink(&history->checkpoints,
			   (uint64_t)(FIRST_BYTES + BYTES_PER_SECOND * time));
}

uint64_t history_before_run(struct history *history)
{
	if (!history->checkpoints.budget)
		return NEVER;
	if (history_is_empty(history))
		take_checkpoint(history);
	return history->slice_cycles < LONGEST_SLICE
		       ? history->machine->clock.now + history->slice_cycles
		       : NEVER;
}

static void note_entry(struct history *history, enum cpu_stop stop)
{
	if ((stop == CPU_AT_BREAKPOINT || stop == CPU_STALLED) &&
	    cpu_is_entering_interrupt(history->machine->cpu))
		history->handler_entry = moment_of(current_time(history));
}

void history_after_run(struct history *history, enum cpu_stop stop)
{
	note_entry(history, stop);
	take_checkpoint_if_due(history);
}

void history_apply_edit(struct history *history, const struct machine_edit *edit,
			const uint8_t *bytes)
{
	const struct logged_edit past = { current_time(history), *edit };

	drop_future(history);
	if (!history_is_empty(history)) {
		bytes_append(&history->edits, &past, sizeof(past));
		bytes_append(&history->edits, bytes, edit->size);
		history->edits_done = history->edits.size;
		count_logs(history);
		checkpoints_fit(&history->checkpoints);
	}
	if (history->edits.failed)
		history_clear(history);
	edit_apply(history->machine, edit, bytes);
}

uint64_t history_first(const struct history *history)
{
	return history_is_empty(history) ? instructions_of(history)
					 : history->checkpoints.stack[0].position.instructions;
}

uint64_t history_last(const struct history *history)
{
	return history_is_in_past(history) ? history->seek.totals.instructions
					   : instructions_of(history);
}

uint64_t history_checkpoint_before(const struct history *history, uint64_t instructions)
{
	const struct checkpoints *checkpoints = &history->checkpoints;

	return checkpoints->stack[checkpoints_before(checkpoints, instructions)]
		.position.instructions;
}

static bool peek_edit(const struct history *history, struct logged_edit *past)
{
	if (history->edits_done == history->edits.size)
		return false;
	memcpy(past, history->edits.data + history->edits_done, sizeof(*past));
	return true;
}

static bool has_reached(struct history *history, struct timestamp time)
{
	struct timestamp now = current_time(history);

	if (moment_of(now) < moment_of(time))
		return false;
	if (time.entered && !now.entered) {
		cpu_enter_interrupt(history->machine->cpu);
		history->handler_entry = moment_of(now);
	}
	return true;
}

/* Repeats the host's input and the user's edits that were logged for the current time. */
static void redo_input_and_edits(struct history *history)
{
	struct machine *machine = history->machine;
	struct logged_edit past;
	struct error seen_later;

	if (input_log_next_stop(machine->input_log) == machine->clock.now)
		machine_poll_host(machine, &seen_later);
	while (peek_edit(history, &past) && has_reached(history, past.time)) {
		history->edits_done += sizeof(past);
		edit_apply(machine, &past.edit, history->edits.data + history->edits_done);
		history->edits_done += past.edit.size;
	}
	if (has_reached(history, history->present))
		machine_end_seek(machine, &history->seek, true);
}

static enum cpu_stop run_silently(struct machine *machine, uint64_t cycles, uint64_t instructions)
{
	struct output *output = machine->setup.console.output;
	bool tracing = machine_is_tracing(machine);
	enum cpu_stop stop;

	output->muted = true;
	machine_set_tracing(machine, machine->trace_capture != NULL);
	stop = cpu_run(machine->cpu, cycles, instructions);
	machine_set_tracing(machine, tracing);
	output->muted = false;
	return stop;
}

enum cpu_stop history_replay(struct history *history, uint64_t instruction_limit)
{
	struct machine *machine = history->machine;
	const struct timestamp now = current_time(history);
	struct logged_edit past;
	const struct timestamp goal = peek_edit(history, &past) ? past.time : history->present;
	uint64_t cycles =
		min_u64(now.cycle + history->slice_cycles, input_log_next_stop(machine->input_log));
	enum cpu_stop stop;

	/* One core's instructions all take cycles, so there the cycle alone gives the time. */
	if (now.cycle < goal.cycle || !goal.turns)
		cycles = min_u64(cycles, goal.cycle);
	else if (now.turns < goal.turns)
		cpu_limit_turns(machine->cpu, goal.turns);
	else
		instruction_limit = min_u64(instruction_limit, goal.instructions);
	stop = run_silently(machine, cycles, instruction_limit);
	cpu_limit_turns(machine->cpu, NEVER);
	note_entry(history, stop);
	redo_input_and_edits(history);
	take_checkpoint_if_due(history);
	return stop;
}

static void replay_to(struct history *history, uint64_t instructions)
{
	while (history_is_in_past(history) && instructions_of(history) < instructions)
		history_replay(history, instructions);
}

/* Replays towards `instructions`, taking ever closer checkpoints to speed the next step back. */
static void approach(struct history *history, uint64_t from, uint64_t instructions)
{
	for (uint64_t left = instructions - from; left > NEAR_INSTRUCTIONS;) {
		left /= APPROACH_RATIO;
		replay_to(history, instructions - left);
		take_checkpoint(history);
	}
}

void history_go_back(struct history *history, uint64_t instructions)
{
	struct checkpoints *checkpoints = &history->checkpoints;
	size_t index = checkpoints_before(checkpoints, instructions);
	const struct history_position position = checkpoints->stack[index].position;
	/* reverse.c searches from checkpoint to checkpoint; close ones would make it crawl. */
	bool is_searching = index + 1 < checkpoints->count &&
			    checkpoints->stack[index + 1].position.instructions == instructions;

	if (!history_is_in_past(history)) {
		history->present = current_time(history);
		history->seek = machine_begin_seek(history->machine);
	}
	checkpoints_restore(checkpoints, index);
	input_log_rewind(history->machine->input_log, position.input);
	history->handler_entry = position.handler_entry;
	history->edits_done = position.edits;
	restart_timing(history);
	redo_input_and_edits(history);
	if (!is_searching)
		approach(history, position.instructions, instructions);
	replay_to(history, instructions);
}

bool history_retract(struct history *history, uint64_t instructions, uint32_t in_block)
{
	struct machine *machine = history->machine;
	uint64_t goal = instructions_of(history) - instructions;

	if (history_is_empty(history) || history_first(history) > goal - in_block)
		return false;
	history_go_back(history, goal - in_block);
	cpu_end_block(machine->cpu);
	replay_to(history, goal);
	cpu_adopt_open_block(machine->cpu);
	machine_end_seek(machine, &history->seek, true);
	return true;
}
