/*
 * Running backwards. The stretch since the last checkpoint is run again to find its last stop, then
 * the stretch before it, and so on.
 */
#include "tools/debug/internal.h"

struct find {
	enum stop_reason reason; /* STOP_NONE: nothing yet */
	int point;
	struct watch_hit hit;
	uint64_t instructions; /* before the one that it concerns */
	uint32_t pc;
};

static uint64_t count_of(const struct debugger *debugger)
{
	return cpu_instructions(debugger->machine->cpu);
}

static bool must_give_up(struct debugger *debugger)
{
	return debugger_is_interrupted(debugger) || debugger_must_end(debugger);
}

static void note_stop(const struct debugger *debugger, const struct motion *motion,
		      enum cpu_stop why, struct find *last)
{
	const struct cpu *cpu = debugger->machine->cpu;
	int point = points_find_hit(debugger, why);

	if (point && why == CPU_AT_WATCHPOINT) {
		struct watch_hit hit = cpu_watch_hit(cpu);

		*last = (struct find){ STOP_WATCHPOINT, point, hit, count_of(debugger) - 1,
				       hit.pc };
	} else if (point || (why == CPU_AT_BREAKPOINT && debugger_is_at_goal(debugger, motion))) {
		*last = (struct find){ .reason = point ? STOP_BREAKPOINT : STOP_ARRIVED,
				       .point = point,
				       .instructions = count_of(debugger),
				       .pc = cpu_pc(cpu) };
	}
}

static struct find search(struct debugger *debugger, const struct motion *motion, uint64_t from,
			  uint64_t to)
{
	struct history *history = &debugger->history;
	struct find last = { .reason = STOP_NONE };

	history_go_back(history, from);
	while (history_is_in_past(history) && count_of(debugger) < to) {
		if (must_give_up(debugger))
			return (struct find){ .reason = STOP_INTERRUPTED };
		note_stop(debugger, motion, history_replay(history, to), &last);
	}
	return last;
}

/* Running again can need more memory than history has, which then loses its start. */
static bool can_reach(const struct history *history, uint64_t instructions)
{
	return !history_is_empty(history) && history_first(history) <= instructions;
}

/* Sleep and the entry to a handler may lie between two instructions. */
static void go_to_find(struct debugger *debugger, const struct find *find)
{
	struct history *history = &debugger->history;
	struct cpu *cpu = debugger->machine->cpu;

	history_go_back(history, find->instructions);
	if (cpu_pc(cpu) == find->pc || !cpu_add_breakpoint(cpu, find->pc))
		return;
	while (history_is_in_past(history) && cpu_pc(cpu) != find->pc &&
	       count_of(debugger) == find->instructions)
		history_replay(history, find->instructions + 1);
	cpu_remove_breakpoint(cpu, find->pc);
}

/* To the last stop that is not before the count `goal`; or else there, with STOP_NONE. */
static struct find go_back(struct debugger *debugger, const struct motion *motion, uint64_t goal)
{
	struct history *history = &debugger->history;
	bool can_stop = motion->address_count || points_any_enabled(debugger);
	uint64_t searched = count_of(debugger);
	struct find find = { .reason = STOP_NONE };

	while (can_stop && find.reason == STOP_NONE && searched > goal &&
	       can_reach(history, searched - 1)) {
		uint64_t from = max_u64(history_checkpoint_before(history, searched), goal);

		find = search(debugger, motion, from, searched);
		searched = from;
	}
	if (find.reason == STOP_INTERRUPTED)
		return find;
	if (find.reason != STOP_NONE && can_reach(history, find.instructions)) {
		go_to_find(debugger, &find);
		return find;
	}
	if (!history_is_empty(history))
		history_go_back(history, max_u64(goal, history_first(history)));
	return (struct find){ .reason =
				      count_of(debugger) == goal ? STOP_NONE : STOP_HISTORY_START };
}

struct stop move_backwards(struct debugger *debugger, const struct motion *motion)
{
	bool asks_each = motion->arrived && !motion->address_count;
	uint64_t start = count_of(debugger);
	bool has_goal = motion->instructions && motion->instructions <= start;
	uint64_t goal = has_goal ? start - motion->instructions : 0;
	struct find find = { .reason = STOP_NONE };

	while (find.reason == STOP_NONE && count_of(debugger) > goal) {
		find = go_back(debugger, motion, asks_each ? count_of(debugger) - 1 : goal);
		if (find.reason != STOP_NONE || !asks_each)
			break;
		if (motion->arrived(motion->context, debugger->machine))
			find.reason = STOP_ARRIVED;
		else if (must_give_up(debugger))
			find.reason = STOP_INTERRUPTED;
	}
	if (find.reason == STOP_NONE)
		find.reason = has_goal ? STOP_ARRIVED : STOP_HISTORY_START;
	return (struct stop){ .reason = find.reason, .point = find.point, .hit = find.hit };
}
