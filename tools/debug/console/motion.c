/* The commands that run the machine, and what they say when it stops. */
#include "tools/debug/console/motion.h"

#include "tools/debug/console/show.h"
#include "tools/machine/inspect/lookahead.h"

static uint32_t access_bytes(uint8_t access)
{
	return access & ACCESS_8 ? 1 : access & ACCESS_16 ? 2 : 4;
}

/* The watched value as it is with these bytes at the place of the access. */
static void show_watched(struct session *session, const char *title, const struct trap *trap,
			 const struct watch_hit *hit, uint32_t moved)
{
	struct scope scope = session_scope(session);
	struct value value = trap->watched;
	uint32_t size = access_bytes(hit->access);

	if (type_is_scalar(value.type)) {
		inspect_read(session->machine, SPACE_DATA, value.address, value.bytes,
			     value.type->size);
		for (uint32_t i = 0, offset = hit->address - value.address; i < size; i++, offset++)
			if (offset < sizeof(value.bytes))
				value.bytes[offset] = (uint8_t)(moved >> 8 * (size - 1 - i));
		value.home = HOME_BYTES;
	} else {
		value = value_of_number(type_integer(size, false), moved);
	}
	fprintf(session->out, "%s = ", title);
	print_value(session->out, &scope, &value, 0);
	fputc('\n', session->out);
}

static void show_access(struct session *session, const struct trap *trap,
			const struct watch_hit *hit)
{
	bool is_write = hit->access & ACCESS_WRITE;

	fprintf(session->out, "\n%s %" PRIu32 ": %s\n", trap_title(trap), trap->number, trap->text);
	if (is_write && hit->before != hit->after)
		show_watched(session, "Old value", trap, hit, hit->before);
	show_watched(session, is_write ? "New value" : "Value", trap, hit, hit->after);
	fprintf(session->out, "0x%08" PRIx32 " <%s>", hit->address,
		inspect_name(session->machine, SPACE_DATA, hit->address).text);
	fprintf(session->out, " is %s by the instruction at 0x%08" PRIx32 ", %s\n",
		is_write ? "written" : "read", hit->pc,
		inspect_code_name(session->machine, hit->pc).text);
}

static void show_trap(struct session *session, const struct arrival *arrival)
{
	const struct trap *trap = arrival->trap;
	struct error cause;
	bool holds;

	if (trap->kind == POINT_BREAK && !trap_test(trap, &holds, &cause))
		fprintf(session->out,
			"The condition of breakpoint %" PRIu32 " cannot be tested: %s\n",
			trap->number, cause.message);
	if (trap->kind == POINT_BREAK)
		fprintf(session->out, "Breakpoint hit.\n%s %" PRIu32 ", ", trap_title(trap),
			trap->number);
	else
		show_access(session, trap, &arrival->stop.hit);
}

static void show_reason(struct session *session, const struct stop *stop)
{
	FILE *out = session->out;

	if (stop->reason == STOP_INTERRUPTED)
		fputs("Interrupted.\n", out);
	else if (stop->reason == STOP_STALLED)
		fputs("The debug unit has stalled the processor.\n", out);
	else if (stop->reason == STOP_HISTORY_START)
		fputs("History goes back no further.\n", out);
	else if (stop->reason == STOP_ENDED && stop->ending == END_EXIT)
		fprintf(out, "The program has exited with status %d.\n", stop->status);
	else if (stop->reason == STOP_ENDED || stop->reason == STOP_FINDING)
		fprintf(out, "Stopped: %s\n",
			stop->message.message[0] ? stop->message.message
						 : ending_name(stop->ending));
}

/* `from` is the frame where a step began, or NULL. Within it, the line alone is enough. */
static void report(struct session *session, const struct arrival *arrival, const struct frame *from)
{
	const struct frame *frame = session_frame(session);
	struct statement statement;

	if (debugger_must_end(session->debugger))
		return;
	if (arrival->trap)
		show_trap(session, arrival);
	show_reason(session, &arrival->stop);
	if (!from || arrival->stop.reason != STOP_ARRIVED || from->function != frame->function ||
	    from->cfa != frame->cfa)
		show_frame(session, frame,
			   !image_statement_at(session->image, frame->site, &statement));
	show_frame_code(session, frame);
	show_displays(session);
	if (arrival->trap && arrival->trap->is_temporary)
		trap_delete(session, arrival->trap);
}

void report_stop(struct session *session, struct stop stop)
{
	session_arrive(session, natural_viewpoint(session->machine));
	report(session, &(struct arrival){ stop, NULL }, NULL);
}

static bool go(struct session *session, struct motion motion)
{
	struct arrival arrival = travel(session, motion);

	report(session, &arrival, NULL);
	return true;
}

static bool go_on(struct session *session, char *arguments)
{
	struct trap *trap = *arguments ? trap_at_pc(session) : NULL;
	uint64_t count;

	if (*arguments && !trap)
		return fail(session->err, "continue takes a count only at a breakpoint.");
	if (!parse_count(session, arguments, &count))
		return false;
	if (trap)
		trap->to_ignore = count - 1;
	return go(session, (struct motion){ 0 });
}

static bool go_back(struct session *session, char *arguments UNUSED)
{
	return go(session, (struct motion){ .backwards = true });
}

static void report_instruction(struct session *session, const struct arrival *arrival,
			       const struct frame *from)
{
	report(session, arrival, from);
	if (session_frame(session)->line.file)
		show_instruction(session, cpu_pc(session->machine->cpu));
}

static bool step_instructions(struct session *session, const char *arguments, bool backwards)
{
	struct frame from = *session_frame(session);
	struct motion motion = { .backwards = backwards };
	struct arrival arrival;

	if (!parse_count(session, arguments, &motion.instructions))
		return false;
	arrival = travel(session, motion);
	report_instruction(session, &arrival, &from);
	return true;
}

static bool take_strides(struct session *session, const char *arguments, enum stride stride,
			 bool backwards)
{
	uint64_t count;

	if (!parse_count(session, arguments, &count))
		return false;
	for (bool more = true; more && count--;) {
		struct frame from = *session_frame(session);
		struct arrival arrival = travel_stride(session, stride, backwards);

		more = arrival.stop.reason == STOP_ARRIVED && !session_is_interrupted(session);
		(stride == STRIDE_INSTRUCTION ? report_instruction : report)(session, &arrival,
									     &from);
	}
	return true;
}

#define STEPPER(name, call, ...)                                   \
	static bool name(struct session *session, char *arguments) \
	{                                                          \
		return call(session, arguments, __VA_ARGS__);      \
	}

STEPPER(stepi, step_instructions, false)
STEPPER(reverse_stepi, step_instructions, true)
STEPPER(nexti, take_strides, STRIDE_INSTRUCTION, false)
STEPPER(reverse_nexti, take_strides, STRIDE_INSTRUCTION, true)
STEPPER(step, take_strides, STRIDE_INTO, false)
STEPPER(reverse_step, take_strides, STRIDE_INTO, true)
STEPPER(next, take_strides, STRIDE_OVER, false)
STEPPER(reverse_next, take_strides, STRIDE_OVER, true)

/* The frame that the selected function returns to, or NULL. */
static const struct frame *caller_of(struct session *session)
{
	size_t index = session->selected + session_frame(session)->inline_depth + 1;

	return index < session->frame_count ? &session->frames[index] : NULL;
}

static bool show_result(struct session *session, const struct data_type *type)
{
	uint64_t number = cpu_gpr(session->machine->cpu, 11);

	if (!type || (!type_is_scalar(type) && !type->member_count))
		return true;
	fputs("Value returned is ", session->out);
	if (type->member_count)
		return show_value(session, value_in_memory(type, (uint32_t)number), 0);
	if (type->size > 4)
		number = number << 32 | cpu_gpr(session->machine->cpu, 12);
	return show_value(session, value_of_number(type, number), 0);
}

static struct arrival leave_inlined(struct session *session, struct frame frame, bool backwards)
{
	if (frame.kind != FRAME_INNERMOST) {
		struct arrival arrival = travel_to(
			session,
			frame.registers.pc - (backwards ? call_distance(session->machine) : 0),
			frame.registers.gpr[STACK_POINTER], backwards);

		if (arrival.stop.reason != STOP_ARRIVED ||
		    session_frame(session)->inline_depth < frame.inline_depth)
			return arrival;
		session_arrive(session, (struct viewpoint){ .inline_depth = frame.inline_depth });
	}
	return travel_stride(session, STRIDE_OUT, backwards);
}

static bool leave_frame(struct session *session, const char *arguments UNUSED, bool backwards)
{
	struct frame frame = *session_frame(session);
	const struct frame *caller = caller_of(session);
	struct arrival arrival;

	if (!frame.inlined && (!caller || (backwards && caller->kind != FRAME_CALLER)))
		return fail(session->err, "No caller of this frame is known.");
	fprintf(session->out, "Run %s #%-2zu ",
		backwards ? "back to the call of" : "till exit from", session->selected);
	show_frame(session, &frame, true);
	if (frame.inlined)
		arrival = leave_inlined(session, frame, backwards);
	else
		arrival = travel_to(session,
				    caller->registers.pc -
					    (backwards ? call_distance(session->machine) : 0),
				    caller->registers.gpr[STACK_POINTER], backwards);
	report(session, &arrival, NULL);
	return frame.inlined || backwards || arrival.stop.reason != STOP_ARRIVED ||
	       show_result(session, image_result_type(session->image, frame.site));
}

STEPPER(finish, leave_frame, false)
STEPPER(reverse_finish, leave_frame, true)

struct destination {
	struct places places;
	struct frame_registers caller; /* `pc` is 0 without one */
	uint32_t least_stack_pointer;
};

static bool is_at_destination(void *self, const struct machine *machine)
{
	const struct destination *goal = self;
	uint32_t stack_pointer = cpu_gpr(machine->cpu, STACK_POINTER);

	if (cpu_pc(machine->cpu) == goal->caller.pc)
		return stack_pointer == goal->caller.gpr[STACK_POINTER];
	return stack_pointer >= goal->least_stack_pointer;
}

static bool run_until(struct session *session, char *arguments)
{
	const struct frame *frame = session_frame(session), *caller = caller_of(session);
	struct destination goal = { 0 };
	struct places *places = &goal.places;
	struct arrival arrival;
	size_t count;

	if (!*arguments)
		return take_strides(session, "", STRIDE_ONWARDS, false);
	if (!find_places(session, arguments, places))
		return false;
	count = places->count = min_u64(places->count, MAX_PLACES - 1);
	/* A line of this function is not reached by a recursive call, once its frame is set up. */
	if (image_function_at(session->image, places->addresses[0]) ==
		    image_function_at(session->image, frame->site) &&
	    frame->cfa > frame->registers.gpr[STACK_POINTER])
		goal.least_stack_pointer = frame->registers.gpr[STACK_POINTER];
	if (caller) {
		goal.caller = caller->registers;
		places->addresses[count++] = goal.caller.pc;
	}
	arrival = travel(session, (struct motion){ false, 0, places->addresses, count,
						   is_at_destination, &goal });
	for (size_t i = 0; arrival.stop.reason == STOP_ARRIVED && i < places->count; i++)
		if (places->addresses[i] == cpu_pc(session->machine->cpu))
			session_arrive(session, places->viewpoints[i]);
	report(session, &arrival, NULL);
	return true;
}

/* The line is the command's output, so it can be redirected, and it shows in the past too. */
static struct arrival step_traced(struct session *session)
{
	struct machine *machine = session->machine;
	bool was_tracing = cpu_is_tracing(machine->cpu), guest_traced = machine->hooks.guest_traces;
	struct trace_line line = { "" };
	struct arrival arrival;

	fflush(session->out);
	machine->setup.trace_style.diversion = &line;
	cpu_set_tracing(machine->cpu, true);
	arrival = travel(session, (struct motion){ .instructions = 1 });
	if (machine->hooks.guest_traces == guest_traced)
		cpu_set_tracing(machine->cpu, was_tracing);
	else
		cpu_set_tracing(machine->cpu, !guest_traced);
	machine->setup.trace_style.diversion = NULL;
	fputs(line.text, session->out);
	return arrival;
}

static bool run_traced(struct session *session, uint64_t count)
{
	struct arrival arrival = { .stop.reason = STOP_ARRIVED };

	for (uint64_t done = 0; done < count && arrival.stop.reason == STOP_ARRIVED &&
				!session_is_interrupted(session);
	     done++) {
		arrival = step_traced(session);
		show_classic_registers(session);
		if (arrival.stop.reason == STOP_ARRIVED && done + 1 < count &&
		    trap_at_pc(session)) {
			arrival = (struct arrival){ .stop.reason = STOP_BREAKPOINT,
						    .trap = trap_at_pc(session) };
			arrival.trap->hits++;
		}
	}
	if (arrival.stop.reason != STOP_ARRIVED)
		report(session, &arrival, NULL);
	return true;
}

static bool trace_one(struct session *session, char *arguments UNUSED)
{
	return run_traced(session, 1);
}

static bool run_some(struct session *session, char *arguments)
{
	struct motion motion = { 0 };
	struct arrival arrival;
	struct words words;

	if (!split_words(session, arguments, &words))
		return false;
	if (!words.count || words.count > 2 ||
	    (words.count == 2 && strcmp(words.each[1], "hush") != 0))
		return fail(session->err,
			    "Usage: run COUNT [hush]. To run without a limit, type 'continue'.");
	if (strcmp(words.each[0], "0") == 0)
		return true;
	if (strcmp(words.each[0], "-1") != 0 &&
	    !parse_count(session, words.each[0], &motion.instructions))
		return false;
	if (words.count == 1)
		return run_traced(session, motion.instructions ? motion.instructions : NEVER);
	arrival = travel(session, motion);
	if (arrival.stop.reason != STOP_ARRIVED)
		report(session, &arrival, NULL);
	return true;
}

enum { STEPS = STEERS | REPEATS };

const struct command motion_commands[] = {
	{ "continue", "c cont fg", "", "run on; Ctrl-C stops", go_on, STEPS },
	{ "step", "s", "[N]", "to the next line, into calls", step, STEPS },
	{ "next", "n", "[N]", "to the next line, over calls", next, STEPS },
	{ "stepi", "si", "[N]", "exactly N instructions", stepi, STEPS },
	{ "nexti", "ni", "[N]", "instructions, over calls", nexti, STEPS },
	{ "finish", "fin", "", "until the selected frame returns", finish, STEPS | BARE },
	{ "until", "u advance adv", "[PLACE]", "to that place or the return; or out of a loop",
	  run_until, STEPS },
	{ "reverse-continue", "rc", "", "back to the last breakpoint or watchpoint", go_back,
	  STEPS | BARE },
	{ "reverse-step", "rs", "[N]", "back by lines, into calls", reverse_step, STEPS },
	{ "reverse-next", "rn", "[N]", "back by lines, over calls", reverse_next, STEPS },
	{ "reverse-stepi", "rsi", "[N]", "back by instructions", reverse_stepi, STEPS },
	{ "reverse-nexti", "rni", "[N]", "back by instructions, over calls", reverse_nexti, STEPS },
	{ "reverse-finish", "rfin", "", "back to the call of the selected frame", reverse_finish,
	  STEPS | BARE },
	{ "t", "", "", "one instruction, with its trace and the registers", trace_one,
	  STEPS | BARE },
	{ "run", "", "N [hush]", "N of those, or silently; -1 is no limit", run_some, STEPS },
	{ 0 },
};
