/*
 * A stride goes instruction by instruction while it is in its own function, and at full speed
 * through the calls and exception handlers that it passes over.
 */
#include "cpu/core/handlers.h"
#include "tools/debug/console/travel.h"
#include "tools/machine/inspect/lookahead.h"

enum { MAX_WAYS_IN = 256, NEARBY_STACK_BYTES = 4096 };

/* The machine between two instructions. */
struct position {
	uint32_t pc, stack_pointer, link;
	struct insn insn; /* the one that completes the step: in a delay slot, its jump */
	bool is_last;	  /* if that is a jump, it takes effect with this step */
	uint32_t open_handlers;
};

static struct position position_of(const struct machine *machine)
{
	const struct open_handler *handler = cpu_open_handler(machine->cpu, 0);
	uint32_t pc = cpu_pc(machine->cpu), target;
	bool in_slot = cpu_pending_jump(machine->cpu, &target);

	return (struct position){ pc,
				  cpu_gpr(machine->cpu, STACK_POINTER),
				  cpu_gpr(machine->cpu, LINK_REGISTER),
				  inspect_insn(machine, in_slot ? pc - 4 : pc),
				  in_slot || call_distance(machine) == 4,
				  handler ? handler->depth : 0 };
}

static bool is_calling(const struct position *at)
{
	return at->is_last && (at->insn.opcode == OP_jal || at->insn.opcode == OP_jalr);
}

static bool is_returning(const struct position *at)
{
	return at->is_last && at->insn.opcode == OP_jr && at->insn.b == LINK_REGISTER;
}

enum turn { TURN_NONE, TURN_DONE, TURN_CALL, TURN_HANDLER };

struct walk {
	struct session *session;
	enum stride stride;
	bool backwards, enters_calls;
	struct position start, previous, now;
	enum turn turn;

	/* The function or inlined call that it is in, and the line that it is leaving. */
	const struct symbol *function;
	struct inlined_call calls[MAX_INLINED_CALLS];
	uint32_t depth;
	struct source_line line;
	struct viewpoint goal;
};

static void adopt_function(struct walk *walk, uint32_t site, uint32_t depth)
{
	size_t count =
		image_inlined_calls(walk->session->image, site, walk->calls, MAX_INLINED_CALLS);

	walk->function = image_function_at(walk->session->image, site);
	walk->depth = (uint32_t)min_u64(depth, count);
}

static uint32_t site_of(const struct walk *walk)
{
	return inspect_linked_address(walk->session->machine, walk->now.pc);
}

/* Whether a statement starts here that the stride should stop at. Sets `goal` if so. */
static bool is_new_line(struct walk *walk)
{
	struct image *image = walk->session->image;
	struct inlined_call calls[MAX_INLINED_CALLS];
	uint32_t site = site_of(walk), shared = 0;
	struct statement statement;
	size_t count;

	if (!image_statement_at(image, site, &statement))
		return false;
	if (walk->backwards && statement.continues_line)
		return false;
	count = image_inlined_calls(image, site, calls, MAX_INLINED_CALLS);
	while (shared < min_u64(count, walk->depth) &&
	       calls[shared].identity == walk->calls[shared].identity)
		shared++;
	if (walk->stride == STRIDE_OUT && shared == walk->depth)
		return false;
	walk->goal = (struct viewpoint){ shared, shared < count ? calls[shared].called_at
								: statement.line };
	if (walk->stride == STRIDE_INTO && shared < count &&
	    (calls[shared].entry != site || source_lines_equal(&walk->goal.line, &walk->line)))
		walk->goal = (struct viewpoint){ (uint32_t)count, statement.line };
	else if (shared < count && calls[shared].entry != site)
		return false;
	if (walk->stride == STRIDE_ONWARDS && walk->now.pc < walk->start.pc &&
	    walk->function == image_function_at(image, walk->start.pc))
		return false;
	return !source_lines_equal(&walk->goal.line, &walk->line);
}

/* In the middle of the caller's line, the rest of that line is still to be run. */
static void follow_return(struct walk *walk)
{
	uint32_t call =
		site_of(walk) - (walk->backwards ? 4 : call_distance(walk->session->machine));

	adopt_function(walk, call, UINT32_MAX);
	walk->line = (struct source_line){ 0 };
	if (!walk->backwards)
		image_line_at(walk->session->image, call, &walk->line);
}

static enum turn judge_forwards(struct walk *walk)
{
	const struct position *from = &walk->previous;
	const struct symbol *function = image_function_at(walk->session->image, site_of(walk));

	if (walk->now.open_handlers > from->open_handlers)
		return TURN_HANDLER;
	if (is_calling(from))
		return TURN_CALL;
	if (walk->stride == STRIDE_INSTRUCTION)
		return is_calling(&walk->now) && !from->is_last && walk->now.pc == from->pc + 4 &&
				       insn_is_jump(&from->insn)
			       ? TURN_NONE
			       : TURN_DONE;
	if (is_returning(from) || from->insn.opcode == OP_rfe) {
		follow_return(walk);
		if (!walk->line.file)
			return TURN_DONE;
	} else if (function != walk->function && function && !function->is_unsized &&
		   walk->function && function->address == site_of(walk) &&
		   follows_call(walk->session->machine, walk->now.link)) {
		return TURN_CALL; /* a tail call */
	}
	return is_new_line(walk) ? TURN_DONE : TURN_NONE;
}

static enum turn judge_backwards(struct walk *walk)
{
	struct source_line line;

	if (walk->now.insn.opcode == OP_rfe)
		return TURN_HANDLER;
	if (is_returning(&walk->now)) {
		if (walk->stride != STRIDE_INTO ||
		    !image_line_at(walk->session->image, site_of(walk), &line))
			return TURN_CALL;
		follow_return(walk);
	} else if (is_calling(&walk->now) && walk->now.pc + 4 != walk->previous.pc) {
		follow_return(walk);
	}
	return walk->stride == STRIDE_INSTRUCTION || is_new_line(walk) ? TURN_DONE : TURN_NONE;
}

static bool has_turned(void *self, const struct machine *machine)
{
	struct walk *walk = self;

	walk->previous = walk->now;
	walk->now = position_of(machine);
	walk->turn = walk->backwards ? judge_backwards(walk) : judge_forwards(walk);
	return walk->turn != TURN_NONE;
}

/* A stride stops in the handlers of these. */
static bool signals_a_bug(uint32_t vector)
{
	return vector == VECTOR_BUS_ERROR || vector == VECTOR_ALIGNMENT ||
	       vector == VECTOR_ILLEGAL || vector == VECTOR_RANGE || vector == VECTOR_TRAP;
}

static const struct arrival arrived = { .stop.reason = STOP_ARRIVED };

/* The breakpoint that the stride started from is met again if the handler returns to it. */
static struct arrival pass_handler(struct walk *walk)
{
	struct session *session = walk->session;
	struct open_handler handler = *cpu_open_handler(session->machine->cpu, 0);
	struct arrival arrival;

	if (signals_a_bug(handler.vector) ||
	    (handler.vector == VECTOR_SYSCALL && walk->stride == STRIDE_INTO)) {
		walk->turn = TURN_DONE;
		return arrived;
	}
	arrival = travel_leg_to(session, handler.epcr, handler.gpr[STACK_POINTER], false);
	if (arrival.stop.reason == STOP_BREAKPOINT && arrival.trap &&
	    cpu_pc(session->machine->cpu) == walk->start.pc &&
	    walk->previous.pc == walk->start.pc) {
		arrival.trap->hits--;
		return arrived;
	}
	return arrival;
}

static bool is_nearby(void *stack_pointer, const struct machine *machine)
{
	return distance(cpu_gpr(machine->cpu, STACK_POINTER), *(const uint32_t *)stack_pointer) <
	       NEARBY_STACK_BYTES;
}

struct ways_in {
	uint32_t addresses[MAX_WAYS_IN];
	size_t count;
};

/* Adds the last step of each jump that could lead to `goal` from the function at `place`. */
static void add_jumps(struct ways_in *ways, const struct machine *machine, uint32_t place,
		      uint32_t goal)
{
	const struct symbol *function = image_function_at(machine->setup.image, place);

	for (uint32_t offset = 0; function && offset < function->size && ways->count < MAX_WAYS_IN;
	     offset += 4) {
		uint32_t at = function->address + offset;
		struct insn insn = inspect_insn(machine, at);

		if (insn_is_jump(&insn) && (insn.opcode == OP_jr || at + insn.immediate == goal))
			ways->addresses[ways->count++] = at + call_distance(machine) - 4;
	}
}

/* Goes back to whichever instruction ran before the one that the handler returned to. */
static struct arrival pass_handler_backwards(struct walk *walk)
{
	const struct machine *machine = walk->session->machine;
	struct position resumed = walk->previous;
	struct ways_in ways = { { resumed.pc - 4, resumed.link - 4 }, 2 };
	uint32_t call = resumed.pc - call_distance(machine);
	struct insn insn = inspect_insn(machine, call);

	add_jumps(&ways, machine, resumed.pc, resumed.pc);
	if (insn.opcode == OP_jal)
		add_jumps(&ways, machine, call + insn.immediate, resumed.pc);
	return travel_leg(walk->session, (struct motion){ true, 0, ways.addresses, ways.count,
							  is_nearby, &resumed.stack_pointer });
}

static struct arrival enter_call(struct walk *walk)
{
	struct session *session = walk->session;
	const struct symbol *function = image_function_at(session->image, site_of(walk));
	uint32_t body = function && function->address == walk->now.pc
				? after_prologue(session, function)
				: walk->now.pc;
	struct arrival arrival = arrived;

	if (body != walk->now.pc)
		arrival = travel_leg(session,
				     (struct motion){ .addresses = &body, .address_count = 1 });
	walk->turn = TURN_DONE;
	return arrival;
}

static struct arrival take_turn(struct walk *walk)
{
	struct session *session = walk->session;
	struct source_line line;

	if (walk->turn == TURN_HANDLER)
		return walk->backwards ? pass_handler_backwards(walk) : pass_handler(walk);
	if (walk->backwards)
		return travel_leg_to(session, walk->previous.pc - call_distance(session->machine),
				     walk->previous.stack_pointer, true);
	if (walk->enters_calls && image_line_at(session->image, site_of(walk), &line))
		return enter_call(walk);
	return travel_leg_to(session, walk->now.link, walk->now.stack_pointer, false);
}

/* After a call or a handler has been passed, the place may already be the goal. */
static enum turn resume(struct walk *walk)
{
	bool was_call = walk->turn == TURN_CALL;

	walk->now = position_of(walk->session->machine);
	if (walk->backwards && !was_call)
		return judge_backwards(walk);
	if (!was_call && walk->now.pc == walk->start.pc)
		return TURN_NONE;
	if (was_call && !walk->backwards && !is_calling(&walk->previous))
		follow_return(walk); /* from a tail call */
	if (!was_call && walk->previous.is_last && insn_is_jump(&walk->previous.insn) &&
	    walk->now.pc == walk->previous.pc - 4)
		return TURN_NONE; /* the jump is run again */
	return walk->stride == STRIDE_INSTRUCTION || is_new_line(walk) ? TURN_DONE : TURN_NONE;
}

static struct arrival take_turns(struct walk *walk)
{
	struct arrival arrival = arrived;

	while (arrival.stop.reason == STOP_ARRIVED && walk->turn != TURN_NONE &&
	       walk->turn != TURN_DONE) {
		walk->goal.line.file = NULL;
		arrival = take_turn(walk);
		if (arrival.stop.reason == STOP_ARRIVED && walk->turn != TURN_DONE)
			walk->turn = resume(walk);
	}
	return arrival;
}

static struct arrival walk_on(struct walk *walk)
{
	struct session *session = walk->session;
	const struct motion motion = { .backwards = walk->backwards,
				       .arrived = has_turned,
				       .context = walk };

	for (;;) {
		struct arrival arrival;

		walk->goal.line.file = NULL;
		arrival = travel_leg(session, motion);
		if (arrival.stop.reason != STOP_ARRIVED)
			return arrival;
		arrival.trap = walk->backwards ? NULL : trap_at_pc(session);
		if (arrival.trap && !trap_passes_hit(arrival.trap)) {
			arrival.stop.reason = STOP_BREAKPOINT;
			return arrival;
		}
		arrival = take_turns(walk);
		if (arrival.stop.reason != STOP_ARRIVED || walk->turn == TURN_DONE)
			return arrival;
		if (session_is_interrupted(session))
			return (struct arrival){ .stop.reason = STOP_INTERRUPTED };
	}
}

/* Stepping into an inlined call that begins here runs nothing. */
static bool reveal_inlined(struct session *session, const struct frame *frame)
{
	struct inlined_call calls[MAX_INLINED_CALLS];
	size_t count = image_inlined_calls(session->image, frame->site, calls, MAX_INLINED_CALLS);
	struct viewpoint inner = { .inline_depth = frame->inline_depth + 1 };
	struct statement statement;

	if (inner.inline_depth > count ||
	    !source_lines_equal(&calls[frame->inline_depth].called_at, &frame->line))
		return false;
	if (inner.inline_depth == count &&
	    image_statement_at(session->image, frame->site, &statement))
		inner.line = statement.line;
	session_arrive(session, inner);
	return true;
}

struct arrival travel_stride(struct session *session, enum stride stride, bool backwards)
{
	struct walk walk = { .session = session, .stride = stride, .backwards = backwards };
	const struct frame *frame;
	struct statement statement;
	struct arrival arrival;

	if (stride != STRIDE_OUT)
		session->selected = 0;
	frame = session_frame(session);
	if (stride == STRIDE_INTO && !backwards && reveal_inlined(session, frame))
		return arrived;
	walk.enters_calls = stride == STRIDE_INTO;
	walk.start = walk.now = position_of(session->machine);
	adopt_function(&walk, frame->site, frame->inline_depth);
	if (!backwards || image_statement_at(session->image, frame->site, &statement))
		walk.line = frame->line;
	if (!frame->line.file)
		walk.stride = STRIDE_INSTRUCTION;
	arrival = travel_settle(session, walk_on(&walk));
	if (arrival.stop.reason == STOP_ARRIVED && walk.goal.line.file)
		session_arrive(session, walk.goal);
	return arrival;
}
