#include "tools/debug/console/resume.h"

bool breakpoint_ignores_hit(struct breakpoint *bp)
{
	bp->hits++;
	return bp->to_ignore && bp->to_ignore--;
}

struct console_stop resume_past_ignored(struct session *session, struct resume_request request)
{
	struct cpu *cpu = session->machine->cpu;

	for (;; session->machine->cpu = cpu) {
		uint64_t before = cpu_core_instructions(cpu);
		struct console_stop stop = { debugger_resume(session->debugger, &request), NULL };
		uint64_t done = distance(before, cpu_core_instructions(cpu));

		if (stop.event.reason == STOP_BREAKPOINT || stop.event.reason == STOP_WATCHPOINT)
			stop.bp = breakpoint_of_stoppoint(session, stop.event.point);
		if (stop.event.reason == STOP_BREAKPOINT &&
		    stop.event.point == session->mapping_point) {
			if (!breakpoints_extend(session))
				return (struct console_stop){
					.event = { STOP_FINDING, .message = *session->err }
				};
			stop.bp = breakpoint_at_pc(session);
			if (stop.bp && !breakpoint_ignores_hit(stop.bp))
				return stop;
		} else if (!stop.bp || !breakpoint_ignores_hit(stop.bp)) {
			return stop;
		}
		if (session_is_interrupted(session))
			return (struct console_stop){ .event.reason = STOP_INTERRUPTED };
		if ((request.instructions && done >= request.instructions) ||
		    debugger_is_at_goal(session->debugger, &request))
			return (struct console_stop){ .event.reason = STOP_ARRIVED };
		request.instructions -= request.instructions ? done : 0;
		request.heeds_breakpoint_at_pc = session->machine->cpu != cpu;
	}
}

struct console_stop session_note_stop(struct session *session, struct console_stop stop)
{
	if (stop.event.reason == STOP_WATCHPOINT)
		session_set_position(session,
				     (struct source_position){ .inline_depth = UINT32_MAX });
	else
		session_set_position(session, stop.bp ? breakpoint_position(stop.bp)
						      : default_source_position(session->machine));
	return stop;
}

struct console_stop session_resume(struct session *session, struct resume_request request)
{
	return session_note_stop(session, resume_past_ignored(session, request));
}

/* Compares r1, since a recursive call or another task may come to the same address. */
static bool has_stack(void *wanted, const struct machine *machine)
{
	return cpu_gpr(machine->cpu, STACK_POINTER) == *(const uint32_t *)wanted;
}

struct console_stop resume_to(struct session *session, uint32_t address, uint32_t stack_pointer,
			      bool backwards)
{
	return resume_past_ignored(session, (struct resume_request){ .backwards = backwards,
								     .addresses = &address,
								     .address_count = 1,
								     .arrived = has_stack,
								     .context = &stack_pointer });
}
