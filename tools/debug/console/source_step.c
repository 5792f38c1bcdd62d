/*
 * A source step goes instruction by instruction while it is in its own function, and at full speed
 * through the calls and exception handlers that it skips. A "site" is an address as the image knows
 * it (inspect_linked_code).
 */
#include "cpu/core/handlers.h"
#include "tools/debug/console/resume.h"
#include "tools/machine/inspect/lookahead.h"

enum { MAX_PREDECESSORS = 256, NEARBY_STACK_BYTES = 4096 };

/* The machine between two instructions. */
struct step_point {
	uint32_t pc, stack_pointer, link;
	struct insn insn; /* the next instruction or, in a delay slot, its jump */
	bool is_last;	  /* `insn`, if it is a jump, takes effect with the next instruction */
	uint32_t open_handlers;
};

static struct step_point current_point(const struct machine *machine)
{
	const struct open_handler *handler = cpu_open_handler(machine->cpu, 0);
	uint32_t pc = cpu_pc(machine->cpu), target;
	bool in_slot = cpu_pending_jump(machine->cpu, &target);

	return (struct step_point){ pc,
				    cpu_gpr(machine->cpu, STACK_POINTER),
				    cpu_gpr(machine->cpu, LINK_REGISTER),
				    inspect_insn(machine, in_slot ? pc - 4 : pc),
				    in_slot || call_distance(machine) == 4,
				    handler ? handler->depth : 0 };
}

static bool is_calling(const struct step_point *at)
{
	return at->is_last && (at->insn.opcode == OP_jal || at->insn.opcode == OP_jalr);
}

static bool is_returning(const struct step_point *at)
{
	return at->is_last && at->insn.opcode == OP_jr && at->insn.b == LINK_REGISTER;
}

/* What to do after an instruction: go on, stop, or deal with a call or a handler just entered. */
enum step_action { ACTION_NONE, ACTION_STOP, ACTION_CALL, ACTION_HANDLER };

struct stepper {
	struct session *session;
	enum step_mode mode;
	bool backwards, enters_calls, follows_stub;
	struct step_point start, previous, now;
	enum step_action action;

	/* The function or inlined call that the step is in, and the line that it is leaving. */
	const struct symbol *function;
	struct inlined_call calls[MAX_INLINED_CALLS];
	uint32_t depth;
	struct source_line line;
	struct source_position goal;
};

static void adopt_function(struct stepper *step, struct linked_address site, uint32_t depth)
{
	size_t count =
		image_inlined_calls(site.image, site.address, step->calls, MAX_INLINED_CALLS);

	step->function = linked_function(site);
	step->depth = (uint32_t)min_u64(depth, count);
}

static struct linked_address site_of(const struct stepper *step)
{
	return inspect_linked_code(step->session->machine, step->now.pc);
}

/* Whether a statement starts here that the step should stop at. Sets `goal` if so. */
static bool is_new_line(struct stepper *step)
{
	struct linked_address linked = site_of(step);
	struct image *image = linked.image;
	struct inlined_call calls[MAX_INLINED_CALLS];
	uint32_t site = linked.address, shared = 0;
	struct statement statement;
	size_t count;

	if (!image_statement_at(image, site, &statement))
		return false;
	if (step->backwards && statement.continues_line)
		return false;
	count = image_inlined_calls(image, site, calls, MAX_INLINED_CALLS);
	while (shared < min_u64(count, step->depth) &&
	       calls[shared].identity == step->calls[shared].identity)
		shared++;
	if (step->mode == STEP_OUT && shared == step->depth)
		return false;
	step->goal = (struct source_position){ shared, shared < count ? calls[shared].called_at
								      : statement.line };
	if (step->mode == STEP_INTO && shared < count &&
	    (calls[shared].entry != site || source_lines_equal(&step->goal.line, &step->line)))
		step->goal = (struct source_position){ (uint32_t)count, statement.line };
	else if (shared < count && calls[shared].entry != site)
		return false;
	if (step->mode == STEP_UNTIL && step->now.pc < step->start.pc &&
	    step->function == inspect_function_at(step->session->machine, step->start.pc))
		return false;
	return !source_lines_equal(&step->goal.line, &step->line);
}

/*
 * Moves the step into the function that a return leads to. Going forwards, the rest of the call's
 * line is still to be run, so that becomes the line to leave.
 */
static void follow_return(struct stepper *step)
{
	struct linked_address call = site_of(step);

	call.address -= step->backwards ? 4 : call_distance(step->session->machine);
	adopt_function(step, call, UINT32_MAX);
	step->line = (struct source_line){ 0 };
	if (!step->backwards)
		linked_line(call, &step->line);
}

static enum step_action decide_forwards(struct stepper *step)
{
	const struct step_point *from = &step->previous;
	const struct symbol *function = linked_function(site_of(step));

	if (step->now.open_handlers > from->open_handlers)
		return ACTION_HANDLER;
	/* A call through a PLT stub is followed to the function that it reaches. */
	if (step->mode == STEP_INTO && function && function->stub) {
		step->follows_stub = true;
		return ACTION_NONE;
	}
	if (is_calling(from) || step->follows_stub) {
		step->follows_stub = false;
		return ACTION_CALL;
	}
	if (step->mode == STEP_INSTRUCTION)
		return is_calling(&step->now) && !from->is_last && step->now.pc == from->pc + 4 &&
				       insn_is_jump(&from->insn)
			       ? ACTION_NONE
			       : ACTION_STOP;
	if (is_returning(from) || from->insn.opcode == OP_rfe) {
		follow_return(step);
		if (!step->line.file)
			return ACTION_STOP;
	} else if (function != step->function && function && !function->is_unsized &&
		   step->function && function->address == site_of(step).address &&
		   follows_call(step->session->machine, step->now.link)) {
		return ACTION_CALL; /* a tail call */
	}
	return is_new_line(step) ? ACTION_STOP : ACTION_NONE;
}

static enum step_action decide_backwards(struct stepper *step)
{
	struct source_line line;

	if (step->now.insn.opcode == OP_rfe)
		return ACTION_HANDLER;
	if (is_returning(&step->now)) {
		if (step->mode != STEP_INTO || !linked_line(site_of(step), &line))
			return ACTION_CALL;
		follow_return(step);
	} else if (is_calling(&step->now) && step->now.pc + 4 != step->previous.pc) {
		follow_return(step);
	}
	return step->mode == STEP_INSTRUCTION || is_new_line(step) ? ACTION_STOP : ACTION_NONE;
}

static bool needs_action(void *self, const struct machine *machine)
{
	struct stepper *step = self;

	step->previous = step->now;
	step->now = current_point(machine);
	step->action = step->backwards ? decide_backwards(step) : decide_forwards(step);
	return step->action != ACTION_NONE;
}

/* A step stops in the handlers of these exceptions, instead of skipping them. */
static bool signals_a_bug(uint32_t vector)
{
	return vector == VECTOR_BUS_ERROR || vector == VECTOR_ALIGNMENT ||
	       vector == VECTOR_ILLEGAL || vector == VECTOR_RANGE || vector == VECTOR_TRAP;
}

static const struct console_stop arrived = { .event.reason = STOP_ARRIVED };

/* A return to the breakpoint that the step started from is not counted as a hit. */
static struct console_stop skip_handler(struct stepper *step)
{
	struct session *session = step->session;
	struct open_handler handler = *cpu_open_handler(session->machine->cpu, 0);
	struct console_stop stop;

	if (signals_a_bug(handler.vector) ||
	    (handler.vector == VECTOR_SYSCALL && step->mode == STEP_INTO)) {
		step->action = ACTION_STOP;
		return arrived;
	}
	stop = resume_to(session, handler.epcr, handler.gpr[STACK_POINTER], false);
	if (stop.event.reason == STOP_BREAKPOINT && stop.bp &&
	    cpu_pc(session->machine->cpu) == step->start.pc &&
	    step->previous.pc == step->start.pc) {
		stop.bp->hits--;
		return arrived;
	}
	return stop;
}

static bool is_nearby(void *stack_pointer, const struct machine *machine)
{
	return distance(cpu_gpr(machine->cpu, STACK_POINTER), *(const uint32_t *)stack_pointer) <
	       NEARBY_STACK_BYTES;
}

struct predecessors {
	uint32_t addresses[MAX_PREDECESSORS];
	size_t count;
};

/*
 * Adds the last instruction of each jump that could lead to `goal` from the function at `inside`.
 */
static void add_jumps(struct predecessors *list, const struct machine *machine, uint32_t inside,
		      uint32_t goal)
{
	struct placed_image placed = inspect_image_at(machine, inside);
	const struct symbol *function = image_function_at(placed.image, inside - placed.bias);

	for (uint32_t offset = 0;
	     function && offset < function->size && list->count < MAX_PREDECESSORS; offset += 4) {
		uint32_t at = function->address + placed.bias + offset;
		struct insn insn = inspect_insn(machine, at);

		if (insn_is_jump(&insn) && (insn.opcode == OP_jr || at + insn.immediate == goal))
			list->addresses[list->count++] = at + call_distance(machine) - 4;
	}
}

/* Goes back to whichever instruction ran before the one that the handler returned to. */
static struct console_stop skip_handler_backwards(struct stepper *step)
{
	const struct machine *machine = step->session->machine;
	struct step_point resumed = step->previous;
	struct predecessors list = { { resumed.pc - 4, resumed.link - 4 }, 2 };
	uint32_t call = resumed.pc - call_distance(machine);
	struct insn insn = inspect_insn(machine, call);

	add_jumps(&list, machine, resumed.pc, resumed.pc);
	if (insn.opcode == OP_jal)
		add_jumps(&list, machine, call + insn.immediate, resumed.pc);
	return resume_past_ignored(step->session,
				   (struct resume_request){ .backwards = true,
							    .addresses = list.addresses,
							    .address_count = list.count,
							    is_nearby,
							    &resumed.stack_pointer });
}

static struct console_stop enter_call(struct stepper *step)
{
	struct session *session = step->session;
	struct placed_image placed = inspect_image_at(session->machine, step->now.pc);
	const struct symbol *function = linked_function(site_of(step));
	uint32_t body = function && function->address + placed.bias == step->now.pc
				? after_prologue(placed.image, function) + placed.bias
				: step->now.pc;
	struct console_stop stop = arrived;

	if (body != step->now.pc)
		stop = resume_past_ignored(
			session, (struct resume_request){ .addresses = &body, .address_count = 1 });
	step->action = ACTION_STOP;
	return stop;
}

static struct console_stop take_action(struct stepper *step)
{
	struct session *session = step->session;
	struct source_line line;

	if (step->action == ACTION_HANDLER)
		return step->backwards ? skip_handler_backwards(step) : skip_handler(step);
	if (step->backwards)
		return resume_to(session, step->previous.pc - call_distance(session->machine),
				 step->previous.stack_pointer, true);
	if (step->enters_calls && linked_line(site_of(step), &line))
		return enter_call(step);
	return resume_to(session, step->now.link, step->now.stack_pointer, false);
}

/* After a call or a handler has been skipped, the PC may already be at the goal. */
static enum step_action decide_after_skip(struct stepper *step)
{
	bool was_call = step->action == ACTION_CALL;

	step->now = current_point(step->session->machine);
	if (step->backwards && !was_call)
		return decide_backwards(step);
	if (!was_call && step->now.pc == step->start.pc)
		return ACTION_NONE;
	if (was_call && !step->backwards && !is_calling(&step->previous))
		follow_return(step); /* from a tail call */
	if (!was_call && step->previous.is_last && insn_is_jump(&step->previous.insn) &&
	    step->now.pc == step->previous.pc - 4)
		return ACTION_NONE; /* the jump is run again */
	return step->mode == STEP_INSTRUCTION || is_new_line(step) ? ACTION_STOP : ACTION_NONE;
}

static struct console_stop take_actions(struct stepper *step)
{
	struct console_stop stop = arrived;

	while (stop.event.reason == STOP_ARRIVED && step->action != ACTION_NONE &&
	       step->action != ACTION_STOP) {
		step->goal.line.file = NULL;
		stop = take_action(step);
		if (stop.event.reason == STOP_ARRIVED && step->action != ACTION_STOP)
			step->action = decide_after_skip(step);
	}
	return stop;
}

static struct console_stop run_step(struct stepper *step)
{
	struct session *session = step->session;
	const struct resume_request request = { .backwards = step->backwards,
						.arrived = needs_action,
						.context = step };

	for (;;) {
		struct console_stop stop;

		step->goal.line.file = NULL;
		stop = resume_past_ignored(session, request);
		if (stop.event.reason != STOP_ARRIVED)
			return stop;
		stop.bp = step->backwards ? NULL : breakpoint_at_pc(session);
		if (stop.bp && !breakpoint_ignores_hit(stop.bp)) {
			stop.event.reason = STOP_BREAKPOINT;
			return stop;
		}
		stop = take_actions(step);
		if (stop.event.reason != STOP_ARRIVED || step->action == ACTION_STOP)
			return stop;
		if (session_is_interrupted(session))
			return (struct console_stop){ .event.reason = STOP_INTERRUPTED };
	}
}

/* Stepping into an inlined call that begins here runs nothing. */
static bool reveal_inlined(struct session *session, const struct frame *frame)
{
	struct inlined_call calls[MAX_INLINED_CALLS];
	size_t count =
		image_inlined_calls(frame->placed.image, frame->site, calls, MAX_INLINED_CALLS);
	struct source_position inner = { .inline_depth = frame->inline_depth + 1 };
	struct statement statement;

	if (inner.inline_depth > count ||
	    !source_lines_equal(&calls[frame->inline_depth].called_at, &frame->line))
		return false;
	if (inner.inline_depth == count &&
	    image_statement_at(frame->placed.image, frame->site, &statement))
		inner.line = statement.line;
	session_set_position(session, inner);
	return true;
}

struct console_stop session_step(struct session *session, enum step_mode mode, bool backwards)
{
	struct stepper step = { .session = session, .mode = mode, .backwards = backwards };
	const struct frame *frame;
	struct statement statement;
	struct console_stop stop;

	if (mode != STEP_OUT)
		session->selected = 0;
	frame = session_frame(session);
	if (mode == STEP_INTO && !backwards && reveal_inlined(session, frame))
		return arrived;
	step.enters_calls = mode == STEP_INTO;
	step.start = step.now = current_point(session->machine);
	adopt_function(
		&step,
		(struct linked_address){ frame->placed.program, frame->placed.image, frame->site },
		frame->inline_depth);
	if (!backwards || image_statement_at(frame->placed.image, frame->site, &statement))
		step.line = frame->line;
	if (!frame->line.file)
		step.mode = STEP_INSTRUCTION;
	stop = session_note_stop(session, run_step(&step));
	if (stop.event.reason == STOP_ARRIVED && step.goal.line.file)
		session_set_position(session, step.goal);
	return stop;
}
