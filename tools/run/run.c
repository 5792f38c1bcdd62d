#include "tools/run/run.h"

#include "tools/check/hangs/diagnosis.h"
#include "tools/check/memory/check.h"
#include "tools/check/script/script.h"
#include "tools/run/progress.h"

#define LONGEST_SLICE (1ULL << 60)

/* In seconds. A signal that comes just before a sleep is noticed only after the sleep. */
#define LONGEST_SLEEP 0.25
/* Replaces LONGEST_SLEEP when `run->wake` has to be polled. */
#define SLEEP_WITH_WAKE 0.02
#define QUICK_SLICE 0.01 /* idle slices that take less than this are lengthened */

/* What one call of cpu_run did. */
struct slice_result {
	enum cpu_stop stop;
	bool whole; /* the slice ran up to the next poll of the host */
	uint64_t cycles, skipped_cycles, instructions;
	double seconds;
};

static uint64_t next_logged_stop(const struct machine *machine)
{
	return machine->input_log ? input_log_next_stop(machine->input_log) : NEVER;
}

/* The next cycle at which devices are offered input. */
static uint64_t slice_end(const struct run *run)
{
	uint64_t now = run->machine->clock.now;
	uint64_t boundary = (now / run->slice_cycles + 1) * run->slice_cycles;

	return min_u64(boundary, next_logged_stop(run->machine));
}

static struct slice_result run_slice(struct run *run)
{
	const struct limits *limits = &run->control->limits;
	struct cpu *cpu = run->machine->cpu;
	const struct clock *clock = &run->machine->clock;
	uint64_t boundary = slice_end(run);
	struct slice_result before = { .cycles = clock->now,
				       .skipped_cycles = cpu_skipped_cycles(cpu),
				       .instructions = cpu_instructions(cpu),
				       .seconds = wall_clock() };
	uint64_t end = min_u64(min_u64(limits->cycles, script_deadline(run->monitors->script)),
			       min_u64(run->replay_end, run->split_at));
	enum cpu_stop stop =
		cpu_run(cpu, min_u64(boundary, end), min_u64(limits->instructions, run->pause_at));

	return (struct slice_result){ .stop = stop,
				      .whole = clock->now >= boundary,
				      .cycles = clock->now - before.cycles,
				      .skipped_cycles =
					      cpu_skipped_cycles(cpu) - before.skipped_cycles,
				      .instructions = cpu_instructions(cpu) - before.instructions,
				      .seconds = wall_clock() - before.seconds };
}

static void show_progress(const struct run *run)
{
	progress_update(run->control->progress, wall_clock() - run->start,
			cpu_instructions(run->machine->cpu), run->machine->clock.now);
}

static void sleep_unless_input(const struct run *run, double seconds)
{
	double end = wall_clock() + seconds;
	double step = run->wake ? SLEEP_WITH_WAKE : LONGEST_SLEEP;

	while (seconds > 0 && !run->control->requests->stop) {
		if ((run->wake && run->wake(run->context)) ||
		    machine_await_input(run->machine, seconds < step ? seconds : step))
			return;
		if (machine_expects_input(run->machine))
			progress_wait(run->control->progress, wall_clock() - run->start);
		seconds = end - wall_clock();
	}
}

static bool has_count_limit(const struct limits *limits)
{
	return limits->cycles != NEVER || limits->instructions != NEVER;
}

/* For a guest that will never wake: idles on to a limit or a script's timeout, if there is one. */
static enum ending idle_until_limit(struct run *run, const struct slice_result *slice)
{
	const struct limits *limits = &run->control->limits;

	if (limits->cycles != NEVER || (limits->instructions != NEVER && slice->instructions) ||
	    script_state(run->monitors->script) == SCRIPT_WAITING) {
		if (slice->seconds < QUICK_SLICE && run->slice_cycles < LONGEST_SLICE)
			run->slice_cycles *= 2;
		return END_NONE;
	}
	if (has_count_limit(limits) || limits->seconds <= 0)
		return END_STUCK;
	sleep_unless_input(run, limits->seconds);
	return END_NONE;
}

static bool is_waiting(const struct machine *machine, const struct slice_result *slice)
{
	return slice->stop == CPU_WAITING && machine->clock.deadline == NEVER;
}

/*
 * While input may come, an idle guest is slowed to real time, so that the host idles too. A slice
 * is idle if the guest waits with no event due, or if 7/8 of its cycles were skipped.
 */
static enum ending pass_idle_time(struct run *run, const struct slice_result *slice)
{
	const struct machine *machine = run->machine;
	bool waiting = is_waiting(machine, slice);
	double period = (double)machine->clock_period_ps * 1e-12;

	if (run->pause_at != NEVER && slice->instructions)
		return END_NONE;
	if (!waiting && slice->skipped_cycles < slice->cycles - slice->cycles / 8)
		return END_NONE;
	if (!machine_expects_input(machine))
		return waiting ? idle_until_limit(run, slice) : END_NONE;
	if (waiting && !has_count_limit(&run->control->limits))
		sleep_unless_input(run, 1e9);
	else
		sleep_unless_input(run, (double)slice->cycles * period - slice->seconds);
	return machine_poll_host(run->machine, &run->outcome.explanation) ? END_NONE : END_ERROR;
}

enum ending requested_ending(const struct requests *requests)
{
	if (!requests->stop)
		return END_NONE;
	return requests->stop == SIGALRM ? END_TIMEOUT : END_SIGNAL;
}

static enum ending find_reached_limit(const struct run *run)
{
	const struct run_control *control = run->control;

	if (run->machine->nop_calls.exited)
		return END_EXIT;
	if (script_state(run->monitors->script) == SCRIPT_OVER)
		return END_SCRIPT;
	if (cpu_instructions(run->machine->cpu) >= control->limits.instructions)
		return END_INSTRUCTION_LIMIT;
	if (run->machine->clock.now >= control->limits.cycles)
		return END_CYCLE_LIMIT;
	if (run->machine->clock.now >= run->replay_end)
		return END_OF_REPLAY;
	return requested_ending(control->requests);
}

/* While an input log has more to deliver, only a panic counts as a hang. */
static enum verdict judge_hang(const struct run *run, const struct slice_result *slice)
{
	const struct machine *machine = run->machine;

	if (run->monitors->diagnosis && diagnosis_sees_panic(run->monitors->diagnosis))
		return VERDICT_STUCK;
	if (next_logged_stop(machine) != NEVER)
		return VERDICT_UNDECIDED;
	if (!run->monitors->diagnosis || script_state(run->monitors->script) == SCRIPT_WAITING)
		return VERDICT_NONE;
	return diagnosis_judge(run->monitors->diagnosis, is_waiting(machine, slice));
}

/*
 * After a whole slice, or at a cycle or instruction limit, checks whether the guest hangs or idles.
 * Other limits are left for the next run_advance to report.
 */
static enum ending end_slice(struct run *run, const struct slice_result *slice)
{
	enum ending limit = find_reached_limit(run);
	enum verdict verdict;

	if ((limit != END_NONE && limit != END_CYCLE_LIMIT && limit != END_INSTRUCTION_LIMIT) ||
	    (limit == END_NONE && !slice->whole) ||
	    (slice->stop != CPU_AT_LIMIT && slice->stop != CPU_WAITING)) {
		if (limit == END_NONE && run->monitors->diagnosis &&
		    run->machine->clock.now < run->split_at)
			diagnosis_pause(run->monitors->diagnosis);
		return END_NONE;
	}
	verdict = judge_hang(run, slice);
	if (verdict == VERDICT_STUCK || verdict == VERDICT_DONE)
		return verdict == VERDICT_STUCK ? END_STUCK : END_SCRIPT;
	return verdict == VERDICT_NONE && limit == END_NONE ? pass_idle_time(run, slice) : END_NONE;
}

static enum ending advance(struct run *run)
{
	struct machine *machine = run->machine;
	struct slice_result slice;

	for (; run->trace_toggles != run->control->requests->trace_toggles; run->trace_toggles++)
		machine_set_tracing(machine, !machine_is_tracing(machine));
	slice = run_slice(run);
	if (!run_monitors_catch_up(run->monitors, slice.whole && slice.stop == CPU_AT_LIMIT &&
							  !slice.skipped_cycles))
		slice.stop = CPU_OUT_OF_MEMORY;
	run->stop = slice.stop;
	if (machine->nop_calls.exited)
		return END_EXIT;
	if (slice.stop == CPU_SUSPENDED) {
		output_print(machine->setup.console.output, "SUSPEND: PMR[SUME] bit was set.\n");
		return END_SUSPEND;
	}
	if (slice.stop == CPU_OUT_OF_MEMORY) {
		error_set(&run->outcome.explanation, "out of memory");
		return END_ERROR;
	}
	/* Only a whole slice polls, so a debugger's stops do not change when input arrives. */
	if (!slice.whole)
		return end_slice(run, &slice);
	/* A failed recorder sets no message here: closing it will give the reason. */
	if (!machine_poll_host(machine, &run->outcome.explanation) ||
	    (machine->recorder && recorder_failed(machine->recorder)))
		return END_ERROR;
	show_progress(run);
	return end_slice(run, &slice);
}

enum ending run_advance(struct run *run)
{
	enum ending ending;

	script_advance(run->monitors->script);
	ending = find_reached_limit(run);
	run->stop = CPU_AT_LIMIT;
	if (ending == END_NONE)
		ending = advance(run);
	if (ending != END_NONE)
		checker_finish(run->monitors->checker, ending != END_EXIT && ending != END_STUCK &&
							       ending != END_SUSPEND &&
							       ending != END_SCRIPT);
	return ending;
}

struct run run_begin(struct machine *machine, const struct run_control *control)
{
	return (struct run){ .machine = machine,
			     .control = control,
			     .monitors = control->monitors,
			     .outcome.findings = &control->monitors->findings,
			     .start = wall_clock(),
			     .slice_cycles = HOST_POLL_CYCLES,
			     .pause_at = NEVER,
			     .split_at = NEVER,
			     .replay_end = NEVER };
}
