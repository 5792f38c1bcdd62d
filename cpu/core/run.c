/* The processor's main loop: events, interrupts, idle time, and the choice of engine. */
#include "cpu/core/internal.h"
#include "cpu/core/order.h"
#include "cpu/core/state.h"
#include "cpu/core/step.h"

struct cpu_limits {
	uint64_t cycles, instructions;
};

static bool is_asleep(const struct cpu *cpu)
{
	return power_is_asleep(&cpu->power);
}

bool cpu_accepts_interrupt(const struct cpu *cpu, uint32_t line)
{
	return cpu_unmasks_line(cpu, line) && (is_asleep(cpu) || cpu->sr & SR_IEE);
}

static void catch_up_with_events(struct cpu *cpu)
{
	if (cpu->clock->now >= cpu->clock->deadline) {
		clock_fire_due(cpu->clock);
		disturb_idle(cpu);
	}
	if (is_asleep(cpu))
		power_try_to_wake(cpu);
}

static bool should_stop(struct cpu *cpu, const struct cpu_limits *limits, enum cpu_stop *stop)
{
	bool waiting = cpu->clock->deadline == NEVER && (is_asleep(cpu) || idle_is_settled(cpu));
	bool endless = limits->cycles == NEVER && (is_asleep(cpu) || limits->instructions == NEVER);

	*stop = waiting ? CPU_WAITING : CPU_AT_LIMIT;
	if (cpu->halted)
		*stop = cpu->debug_unit.stalled ? CPU_STALLED : CPU_HALTED;
	else if (cpu->stops.at_breakpoint || cpu->stops.at_watchpoint)
		*stop = cpu->stops.at_breakpoint ? CPU_AT_BREAKPOINT : CPU_AT_WATCHPOINT;
	else if (cpu->power.pmr & PMR_SUSPEND)
		*stop = CPU_SUSPENDED;
	else if (cpu->out_of_memory)
		*stop = CPU_OUT_OF_MEMORY;
	else
		return cpu->clock->now >= limits->cycles ||
		       cpu->totals.instructions >= limits->instructions || (waiting && endless) ||
		       (cpu->cluster && cluster_recalls_core(cpu->cluster));
	cpu->debug_unit.stalled = false;
	cpu->halted = cpu->stops.at_breakpoint = cpu->stops.at_watchpoint = false;
	return true;
}

/* Empties the recorder's tags or the decoded code when full, to bound the host's memory use. */
static void trim_caches(struct cpu *cpu)
{
	if (cpu->recorder && recorder_tags_are_full(cpu->recorder)) {
		FOR_EACH_CORE (core, cpu)
			if (core->translator)
				core->translator_ops->flush(core->translator);
		notify_plain(cpu, CPU_EVENT_TAGS_DROPPED);
		recorder_flush_tags(cpu->recorder);
	} else if (code_is_crowded(&cpu->code)) {
		cpu_forget_code(cpu);
	}
}

/*
 * Either engine leaves at least one cycle of the budget, and the next instruction, to cpu_step;
 * unless this returns true, as translator_ops.run does.
 */
static bool run_fast_path(struct cpu *cpu, uint64_t budget)
{
	if ((UNLIKELY(cpu->counters.counting) && counters_want_steps(cpu)) ||
	    cpu->totals.instructions < cpu->stepped_until)
		return false;
	if (!cpu->recorder && !is_timed(cpu) && cpu_engine(cpu) == ENGINE_INTERPRETER)
		interpret(cpu, budget - 1);
	else if (cpu->translator && !cpu->in_delay_slot)
		return cpu->translator_ops->run(cpu->translator, budget - 1);
	return false;
}

/* A core stops at a breakpoint only when it is the next to run, so that it can be stepped alone. */
static void step_unless_stopped(struct cpu *cpu)
{
	const bool may_stop =
		cpu->stops.breakpoints.count && !(cpu->cluster && order_will_defer(cpu));

	if (may_stop && stops_at_breakpoint(cpu))
		return;
	cpu_step(cpu);
	/* An instruction that was deferred after all has had its stop. */
	if (may_stop && cpu->cluster && cpu->cluster->is_deferred &&
	    has_breakpoint(&cpu->stops, cpu->pc))
		cpu_pass_breakpoint(cpu);
	cpu->stops.stepped_instructions++;
	if (UNLIKELY(cpu->stops.guard))
		cpu->stops.guard(cpu->stops.guard_self, 0);
}

/* See cpu_guard. False if the run must end here. */
static bool run_ahead(struct cpu *cpu, uint64_t budget)
{
	if (cpu->halted)
		return true;
	cpu->stops.runs_ahead = true;
	run_fast_path(cpu, budget);
	cpu->stops.guard(cpu->stops.guard_self, 0);
	cpu->stops.runs_ahead = false;
	return !cpu->halted;
}

/* How many instructions may run before one that the debug unit or an observer must see. */
static uint64_t unobserved_instructions(const struct cpu *cpu)
{
	uint64_t next = cpu->totals.instructions + 1;

	if (UNLIKELY(cpu->debug_unit.active))
		return 0;
	if (next > cpu->observers.last_insn)
		return NEVER;
	return cpu->observers.first_insn - min_u64(cpu->observers.first_insn, next);
}

static void run_some(struct cpu *cpu, const struct cpu_limits *limits)
{
	uint64_t now = cpu->clock->now;
	uint64_t cycles = min_u64(cpu->clock->deadline, limits->cycles) - now;
	uint64_t instructions = min_u64(limits->instructions - cpu->totals.instructions,
					unobserved_instructions(cpu));

	if (is_asleep(cpu)) {
		power_sleep_until(cpu, now + cycles);
		return;
	}
	if (!take_interrupt(cpu)) {
		step_unless_stopped(cpu);
		return;
	}
	if (UNLIKELY(cpu->debug_unit.stalled))
		return;
	if (idle_is_settled(cpu)) {
		if (idle_skip(cpu, cycles, instructions))
			return;
	} else if (now >= cpu->idle.next_check || cpu->idle.settled) {
		idle_check(cpu);
	}
	if (!cpu->block.insn_count)
		trim_caches(cpu);

	uint64_t stepped_from = min_u64(cpu->idle.next_check, cpu->observers.first_cycle);

	/* An instruction takes at least a cycle, so one budget serves for both limits. */
	if (instructions && now < stepped_from) {
		uint64_t budget = min_u64(min_u64(cycles, instructions), stepped_from - now);

		if (UNLIKELY(cpu->stops.guard)) {
			if (!run_ahead(cpu, budget))
				return;
		} else if (run_fast_path(cpu, budget)) {
			exception_return(cpu);
			return;
		}
	}
	step_unless_stopped(cpu);
}

enum cpu_stop core_run(struct cpu *cpu, uint64_t cycle_limit, uint64_t instruction_limit)
{
	const struct cpu_limits limits = { cycle_limit, instruction_limit };
	enum cpu_stop stop;

	for (;;) {
		catch_up_with_events(cpu);
		if (should_stop(cpu, &limits, &stop))
			return stop;
		run_some(cpu, &limits);
	}
}

uint64_t cpu_stepped_instructions(const struct cpu *cpu)
{
	return cpu->stops.stepped_instructions;
}
