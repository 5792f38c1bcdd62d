#include "tools/debug/console/travel.h"

bool trap_passes_hit(struct trap *trap)
{
	trap->hits++;
	return trap->to_ignore && trap->to_ignore--;
}

static bool is_at_goal(const struct session *session, const struct motion *motion)
{
	for (size_t i = 0; i < motion->address_count; i++)
		if (motion->addresses[i] == cpu_pc(session->machine->cpu))
			return !motion->arrived ||
			       motion->arrived(motion->context, session->machine);
	return false;
}

struct arrival travel_leg(struct session *session, struct motion motion)
{
	for (;;) {
		uint64_t before = cpu_instructions(session->machine->cpu);
		struct arrival arrival = { debugger_move(session->debugger, &motion), NULL };
		uint64_t done = distance(before, cpu_instructions(session->machine->cpu));

		if (arrival.stop.reason == STOP_BREAKPOINT ||
		    arrival.stop.reason == STOP_WATCHPOINT)
			arrival.trap = trap_of_point(session, arrival.stop.point);
		if (!arrival.trap || !trap_passes_hit(arrival.trap))
			return arrival;
		if (session_is_interrupted(session))
			return (struct arrival){ .stop.reason = STOP_INTERRUPTED };
		if ((motion.instructions && done >= motion.instructions) ||
		    is_at_goal(session, &motion))
			return (struct arrival){ .stop.reason = STOP_ARRIVED };
		motion.instructions -= motion.instructions ? done : 0;
	}
}

struct arrival travel_settle(struct session *session, struct arrival arrival)
{
	if (arrival.stop.reason == STOP_WATCHPOINT)
		session_arrive(session, (struct viewpoint){ .inline_depth = UINT32_MAX });
	else
		session_arrive(session, arrival.trap ? trap_viewpoint(arrival.trap)
						     : natural_viewpoint(session->machine));
	return arrival;
}

struct arrival travel(struct session *session, struct motion motion)
{
	return travel_settle(session, travel_leg(session, motion));
}

/* Recursion comes to the same address with a deeper stack, and another task with a distant one. */
static bool has_stack(void *wanted, const struct machine *machine)
{
	return cpu_gpr(machine->cpu, STACK_POINTER) == *(const uint32_t *)wanted;
}

struct arrival travel_leg_to(struct session *session, uint32_t address, uint32_t stack_pointer,
			     bool backwards)
{
	return travel_leg(session,
			  (struct motion){ backwards, 0, &address, 1, has_stack, &stack_pointer });
}

struct arrival travel_to(struct session *session, uint32_t address, uint32_t stack_pointer,
			 bool backwards)
{
	return travel_settle(session, travel_leg_to(session, address, stack_pointer, backwards));
}
