/*
 * Running backwards. The interval since the last checkpoint is run again to find its last stop,
 * then the interval before it, and so on.
 */
#include "tools/debug/internal.h"

struct past_stop {
	enum stop_reason reason; /* STOP_NONE: nothing yet */
	int point;
	struct watch_hit hit;
	uint64_t instructions; /* the count before the instruction that stopped */
	uint32_t pc;
	struct cpu *core;
};

static uint64_t count_of(const struct debugger *debugger)
{
	return cpu_instructions(debugger->machine->cpu);
}

static bool must_give_up(struct debugger *debugger)
{
	return debugger_is_interrupted(debugger) || debugger_must_end(debugger);
}

static void note_stop(const struct debugger *debugger, const struct resume_request *request,
		      enum cpu_stop why, struct past_stop *last)
{
	struct cpu *cpu = debugger->machine->cpu;
	int point = stoppoints_find_hit(debugger, why);

	if (point && why == CPU_AT_WATCHPOINT) {
		struct watch_hit hit = cpu_watch_hit(cpu);

		*last = (struct past_stop){ STOP_WATCHPOINT,	    point,  hit,
					    count_of(debugger) - 1, hit.pc, cpu };
	} else if (point || (why == CPU_AT_BREAKPOINT && debugger_is_at_goal(debugger, request))) {
		*last = (struct past_stop){ .reason = point ? STOP_BREAKPOINT : STOP_ARRIVED,
					    .point = point,
					    .instructions = count_of(debugger),
					    .pc = cpu_pc(cpu),
					    .core = cpu };
	}
}

static struct past_stop search(struct debugger *debugger, const struct resume_request *request,
			       uint64_t from, uint64_t to)
{
	struct history *history = &debugger->history;
	struct past_stop last = { .reason = STOP_NONE };

	history_go_back(history, from);
	while (history_is_in_past(history) && count_of(debugger) < to) {
		if (must_give_up(debugger))
			return (struct past_stop){ .reason = STOP_INTERRUPTED };
		note_stop(debugger, request, history_replay(history, to), &last);
	}
	return last;
}

/* Whether history still holds this count. A replay can exceed the budget and drop the start. */
static bool can_reach(const struct history *history, uint64_t instructions)
{
	return !history_is_empty(history) && history_first(history) <= instructions;
}

/* Seeks by count and PC, since sleep or entry to a handler can give one count several states. */
static void go_to_stop(struct debugger *debugger, const struct past_stop *found)
{
	struct history *history = &debugger->history;
	struct cpu *cpu = found->core;

	history_go_back(history, found->instructions);
	if (cpu_pc(cpu) != found->pc && cpu_add_breakpoint(cpu, found->pc)) {
		while (history_is_in_past(history) && cpu_pc(cpu) != found->pc &&
		       count_of(debugger) == found->instructions)
			history_replay(history, found->instructions + 1);
		cpu_remove_breakpoint(cpu, found->pc);
	}
	debugger->machine->cpu = cpu;
}

/* Goes back to the last stop at or after the count `goal`, or else to `goal` with STOP_NONE. */
static struct past_stop go_back(struct debugger *debugger, const struct resume_request *request,
				uint64_t goal)
{
	struct history *history = &debugger->history;
	bool can_stop = request->address_count || stoppoints_any_enabled(debugger);
	const uint64_t start = count_of(debugger);
	uint64_t searched = max_u64(start, request->unsearched_until);
	struct past_stop found = { .reason = STOP_NONE };

	while (can_stop && found.reason == STOP_NONE && searched > goal &&
	       can_reach(history, searched - 1)) {
		uint64_t from =
			max_u64(history_checkpoint_before(history, min_u64(searched, start)), goal);

		found = search(debugger, request, from, searched);
		searched = from;
	}
	if (found.reason == STOP_INTERRUPTED)
		return found;
	if (found.reason != STOP_NONE && can_reach(history, found.instructions)) {
		go_to_stop(debugger, &found);
		return found;
	}
	if (!history_is_empty(history))
		history_go_back(history, max_u64(goal, history_first(history)));
	debugger->machine->cpu = debugger->followed;
	return (struct past_stop){ .reason = count_of(debugger) == goal ? STOP_NONE
									: STOP_HISTORY_START };
}

/* Takes back so many of the followed core's instructions, or fewer if others ran between them. */
static struct past_stop take_back(struct debugger *debugger, const struct resume_request *request,
				  uint64_t instructions)
{
	return go_back(debugger, request, cpu_position_of_core(debugger->followed) - instructions);
}

struct stop_event run_backwards(struct debugger *debugger, const struct resume_request *request)
{
	bool asks_each = request->arrived && !request->address_count;
	const struct cpu *cpu = debugger->followed;
	uint64_t start = cpu_core_instructions(cpu);
	bool has_goal = request->instructions && request->instructions <= start;
	uint64_t goal = has_goal ? start - request->instructions : 0;
	struct past_stop found = { .reason = STOP_NONE };

	if (!has_goal && !asks_each && count_of(debugger))
		found = go_back(debugger, request, 0);
	while (found.reason == STOP_NONE && cpu_core_instructions(cpu) > goal) {
		found = take_back(debugger, request,
				  asks_each ? 1 : cpu_core_instructions(cpu) - goal);
		if (found.reason != STOP_NONE)
			break;
		if (asks_each && request->arrived(request->context, debugger->machine))
			found.reason = STOP_ARRIVED;
		else if (cpu_core_instructions(cpu) > goal && must_give_up(debugger))
			found.reason = STOP_INTERRUPTED;
	}
	if (found.reason == STOP_NONE)
		found.reason = has_goal ? STOP_ARRIVED : STOP_HISTORY_START;
	return (struct stop_event){ .reason = found.reason,
				    .point = found.point,
				    .hit = found.hit };
}
