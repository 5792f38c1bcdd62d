/* The commands that run the machine, and what they say when it stops. */
#include "tools/debug/console/resume.h"

#include "tools/debug/console/show.h"
#include "tools/machine/inspect/lookahead.h"

/* Prints the watched value as it would be with `moved` in the bytes that were accessed. */
static void show_watched(struct session *session, const char *title, const struct breakpoint *bp,
			 const struct watch_hit *hit, uint32_t moved)
{
	struct scope scope = session_scope(session);
	struct value value = bp->watched;
	uint32_t size = hit->access / ACCESS_8;

	if (type_is_scalar(value.type)) {
		inspect_read(session->machine, SPACE_DATA, value.address, value.bytes,
			     value.type->size);
		for (uint32_t i = 0, offset = hit->address - value.address; i < size; i++, offset++)
			if (offset < sizeof(value.bytes))
				value.bytes[offset] = (uint8_t)(moved >> 8 * (size - 1 - i));
		value.lval = LVAL_NONE;
	} else {
		value = value_of_number(type_integer(size, false), moved);
	}
	fprintf(session->out, "%s = ", title);
	print_value(session->out, &scope, &value, 0);
	fputc('\n', session->out);
}

static void show_access(struct session *session, const struct breakpoint *bp,
			const struct watch_hit *hit)
{
	bool is_write = hit->access & ACCESS_WRITE;

	fprintf(session->out, "\n%s %" PRIu32 ": %s\n", breakpoint_title(bp), bp->number, bp->text);
	if (is_write && hit->before != hit->after)
		show_watched(session, "Old value", bp, hit, hit->before);
	show_watched(session, is_write ? "New value" : "Value", bp, hit, hit->after);
	fprintf(session->out, "0x%08" PRIx32 " <%s>", hit->address,
		inspect_name(session->machine, SPACE_DATA, hit->address).text);
	fprintf(session->out, " is %s by the instruction at 0x%08" PRIx32 ", %s\n",
		is_write ? "written" : "read", hit->pc,
		inspect_code_name(session->machine, hit->pc).text);
}

static void show_breakpoint(struct session *session, const struct console_stop *stop)
{
	const struct breakpoint *bp = stop->bp;
	struct error cause;
	bool holds;

	if (bp->kind == STOPPOINT_BREAK && !breakpoint_test(bp, &holds, &cause)) {
		fprintf(session->out,
			"The condition of breakpoint %" PRIu32 " cannot be tested: ", bp->number);
		print_name(session->out, cause.message, "\n");
	}
	if (bp->kind == STOPPOINT_BREAK)
		fprintf(session->out, "Breakpoint hit.\n%s %" PRIu32 ", ", breakpoint_title(bp),
			bp->number);
	else
		show_access(session, bp, &stop->event.hit);
}

static void show_reason(struct session *session, const struct stop_event *stop)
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

/* Prints a stop. `from` is the frame where a step began, or NULL; it is not shown again. */
static void report(struct session *session, const struct console_stop *stop,
		   const struct frame *from)
{
	const struct frame *frame = session_frame(session);
	struct statement statement;

	if (debugger_must_end(session->debugger))
		return;
	if (cpu_core_count(session->machine->cpu) > 1 && stop->event.reason != STOP_ARRIVED)
		fprintf(session->out, "[Core %" PRIu32 "]\n",
			cpu_core_number(session->machine->cpu));
	if (stop->bp)
		show_breakpoint(session, stop);
	show_reason(session, &stop->event);
	if (!from || stop->event.reason != STOP_ARRIVED || from->function != frame->function ||
	    from->cfa != frame->cfa)
		show_frame(session, frame,
			   !image_statement_at(frame->placed.image, frame->site, &statement));
	show_frame_code(session, frame);
	show_displays(session);
	if (stop->bp && stop->bp->is_temporary)
		breakpoint_delete(session, stop->bp);
}

void report_stop(struct session *session, struct stop_event event)
{
	session_set_position(session, default_source_position(session->machine));
	report(session, &(struct console_stop){ event, NULL }, NULL);
}

static bool go(struct session *session, struct resume_request request)
{
	struct console_stop stop = session_resume(session, request);

	report(session, &stop, NULL);
	return true;
}

static bool go_on(struct session *session, char *arguments)
{
	struct breakpoint *bp = *arguments ? breakpoint_at_pc(session) : NULL;
	uint64_t count;

	if (*arguments && !bp)
		return fail(session->err, "continue takes a count only at a breakpoint.");
	if (!parse_count(session, arguments, &count))
		return false;
	if (bp)
		bp->to_ignore = count - 1;
	return go(session, (struct resume_request){ 0 });
}

static bool go_back(struct session *session, char *arguments UNUSED)
{
	return go(session, (struct resume_request){ .backwards = true });
}

static void report_instruction(struct session *session, const struct console_stop *stop,
			       const struct frame *from)
{
	report(session, stop, from);
	if (session_frame(session)->line.file)
		show_instruction(session, cpu_pc(session->machine->cpu));
}

static bool can_step(struct session *session)
{
	return !session->thread ||
	       fail(session->err, "Only the running thread can be stepped; 'finish' runs on until "
				  "this one returns.");
}

static bool step_instructions(struct session *session, const char *arguments, bool backwards)
{
	struct frame from = *session_frame(session);
	struct resume_request request = { .backwards = backwards };
	struct console_stop stop;

	if (!can_step(session) || !parse_count(session, arguments, &request.instructions))
		return false;
	stop = session_resume(session, request);
	report_instruction(session, &stop, &from);
	return true;
}

static bool step_lines(struct session *session, const char *arguments, enum step_mode mode,
		       bool backwards)
{
	uint64_t count;

	if (!can_step(session) || !parse_count(session, arguments, &count))
		return false;
	for (bool more = true; more && count--;) {
		struct frame from = *session_frame(session);
		struct console_stop stop = session_step(session, mode, backwards);

		more = stop.event.reason == STOP_ARRIVED && !session_is_interrupted(session);
		(mode == STEP_INSTRUCTION ? report_instruction : report)(session, &stop, &from);
	}
	return true;
}

COMMAND_VARIANT(stepi, step_instructions, false)
COMMAND_VARIANT(reverse_stepi, step_instructions, true)
COMMAND_VARIANT(nexti, step_lines, STEP_INSTRUCTION, false)
COMMAND_VARIANT(reverse_nexti, step_lines, STEP_INSTRUCTION, true)
COMMAND_VARIANT(step, step_lines, STEP_INTO, false)
COMMAND_VARIANT(reverse_step, step_lines, STEP_INTO, true)
COMMAND_VARIANT(next, step_lines, STEP_OVER, false)
COMMAND_VARIANT(reverse_next, step_lines, STEP_OVER, true)

/* The frame that the selected function returns to, or NULL. */
static const struct frame *caller_of(struct session *session)
{
	size_t index = session->selected + session_frame(session)->inline_depth + 1;

	return index < session->frame_count ? &session->frames[index] : NULL;
}

static bool show_result(struct session *session, const struct data_type *type)
{
	uint64_t number = cpu_gpr(session->machine->cpu, RETURN_VALUE);

	if (!type || (!type_is_scalar(type) && !type->member_count))
		return true;
	fputs("Value returned is ", session->out);
	if (type->member_count)
		return show_value(session, value_in_memory(type, (uint32_t)number), 0);
	if (type->size > 4)
		number = number << 32 | cpu_gpr(session->machine->cpu, RETURN_VALUE_2);
	return show_value(session, value_of_number(type, number), 0);
}

/* Runs until a call made by this outer frame returns or, backwards, is about to be made. */
static struct console_stop run_to_frame(struct session *session, const struct frame *frame,
					bool backwards)
{
	uint32_t pc = frame->registers.pc - (backwards ? call_distance(session->machine) : 0);

	return session_note_stop(
		session, resume_to(session, pc, frame->registers.gpr[STACK_POINTER], backwards));
}

static struct console_stop leave_inlined(struct session *session, struct frame frame,
					 bool backwards)
{
	if (frame.kind != FRAME_INNERMOST) {
		struct console_stop stop = run_to_frame(session, &frame, backwards);

		if (stop.event.reason != STOP_ARRIVED ||
		    session_frame(session)->inline_depth < frame.inline_depth)
			return stop;
		session_set_position(
			session, (struct source_position){ .inline_depth = frame.inline_depth });
	}
	return session_step(session, STEP_OUT, backwards);
}

static bool leave_frame(struct session *session, const char *arguments UNUSED, bool backwards)
{
	struct frame frame = *session_frame(session);
	const struct frame *caller = caller_of(session);
	struct console_stop stop;

	if (!frame.inlined && (!caller || (backwards && caller->kind != FRAME_CALLER)))
		return fail(session->err, "No caller of this frame is known.");
	fprintf(session->out, "Run %s #%-2zu ",
		backwards ? "back to the call of" : "till exit from", session->selected);
	show_frame(session, &frame, true);
	stop = frame.inlined ? leave_inlined(session, frame, backwards)
			     : run_to_frame(session, caller, backwards);
	report(session, &stop, NULL);
	return frame.inlined || backwards || stop.event.reason != STOP_ARRIVED ||
	       show_result(session, image_result_type(frame.placed.image, frame.site));
}

COMMAND_VARIANT(finish, leave_frame, false)
COMMAND_VARIANT(reverse_finish, leave_frame, true)

struct until_goal {
	struct code_locations locations;
	struct frame_registers caller; /* `pc` is 0 without one */
	uint32_t least_stack_pointer;
};

static bool is_at_until_goal(void *self, const struct machine *machine)
{
	const struct until_goal *goal = self;
	uint32_t stack_pointer = cpu_gpr(machine->cpu, STACK_POINTER);

	if (cpu_pc(machine->cpu) == goal->caller.pc)
		return stack_pointer == goal->caller.gpr[STACK_POINTER];
	return stack_pointer >= goal->least_stack_pointer;
}

static bool run_until(struct session *session, char *arguments)
{
	const struct frame *frame = session_frame(session), *caller = caller_of(session);
	struct until_goal goal = { 0 };
	struct code_locations *locations = &goal.locations;
	struct console_stop stop;
	size_t count;

	if (!*arguments)
		return step_lines(session, "", STEP_UNTIL, false);
	if (!resolve_location(session, arguments, locations))
		return false;
	count = locations->count = min_u64(locations->count, MAX_LOCATIONS - 1);
	/* Once this function's frame is set up, ignores its lines in deeper recursive calls. */
	if (inspect_function_at(session->machine, locations->addresses[0]) ==
		    image_function_at(frame->placed.image, frame->site) &&
	    frame->cfa > frame->registers.gpr[STACK_POINTER])
		goal.least_stack_pointer = frame->registers.gpr[STACK_POINTER];
	if (caller) {
		goal.caller = caller->registers;
		locations->addresses[count++] = goal.caller.pc;
	}
	stop = session_resume(session, (struct resume_request){ .addresses = locations->addresses,
								.address_count = count,
								.arrived = is_at_until_goal,
								.context = &goal });
	for (size_t i = 0; stop.event.reason == STOP_ARRIVED && i < locations->count; i++)
		if (locations->addresses[i] == cpu_pc(session->machine->cpu))
			session_set_position(session, locations->positions[i]);
	report(session, &stop, NULL);
	return true;
}

/* Steps once, printing the trace line as command output so that redirection and replay show it. */
static struct console_stop step_traced(struct session *session)
{
	struct machine *machine = session->machine;
	bool was_tracing = machine_is_tracing(machine),
	     guest_traced = machine->nop_calls.guest_traces;
	struct trace_line line = { "" };
	struct console_stop stop;

	fflush(session->out);
	machine->trace_capture = &line;
	machine_set_tracing(machine, true);
	stop = session_resume(session, (struct resume_request){ .instructions = 1 });
	if (machine->nop_calls.guest_traces == guest_traced)
		machine_set_tracing(machine, was_tracing);
	else
		machine_set_tracing(machine, !guest_traced);
	machine->trace_capture = NULL;
	fputs(line.text, session->out);
	return stop;
}

static bool run_traced(struct session *session, uint64_t count)
{
	struct console_stop stop = { .event.reason = STOP_ARRIVED };

	for (uint64_t done = 0;
	     done < count && stop.event.reason == STOP_ARRIVED && !session_is_interrupted(session);
	     done++) {
		stop = step_traced(session);
		session->extension->show_registers(session);
		if (stop.event.reason == STOP_ARRIVED && done + 1 < count &&
		    breakpoint_at_pc(session) && !breakpoint_ignores_hit(breakpoint_at_pc(session)))
			stop = (struct console_stop){ .event.reason = STOP_BREAKPOINT,
						      .bp = breakpoint_at_pc(session) };
	}
	if (stop.event.reason != STOP_ARRIVED)
		report(session, &stop, NULL);
	return true;
}

static bool trace_one(struct session *session, char *arguments UNUSED)
{
	return run_traced(session, 1);
}

static bool run_some(struct session *session, char *arguments)
{
	struct resume_request request = { 0 };
	struct console_stop stop;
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
	    !parse_count(session, words.each[0], &request.instructions))
		return false;
	if (words.count == 1)
		return run_traced(session, request.instructions ? request.instructions : NEVER);
	stop = session_resume(session, request);
	if (stop.event.reason != STOP_ARRIVED)
		report(session, &stop, NULL);
	return true;
}

enum { STEPS = RUN_CONTROL | REPEATS };

const struct command run_commands[] = {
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
