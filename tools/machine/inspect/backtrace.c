/*
 * A frame is unwound by the first of these that works: DWARF's call frame information (CFI), a look
 * ahead to the function's exit (lookahead.h), the record of open handlers (cpu/core/handlers.h),
 * and the function's prologue. The CFA is the stack pointer on entry to the function.
 */
#include "tools/machine/inspect/backtrace.h"

#include <string.h>

#include "cpu/core/handlers.h"
#include "cpu/isa/spr.h"
#include "support/image/call_frames.h"
#include "tools/machine/inspect/lookahead.h"
#include "tools/machine/inspect/names.h"

enum { MAX_PROLOGUE_BYTES = 4096, MAX_EPILOGUE_BYTES = 128 };

struct unwinder {
	const struct machine *machine;
	struct frame frame;
	uint32_t handlers_passed; /* of the processor's open handlers */
};

struct frame_registers inspect_registers(const struct machine *machine)
{
	struct frame_registers registers = {
		.pc = cpu_pc(machine->cpu),
		.known = UINT32_MAX,
		.epcr = cpu_spr(machine->cpu, SPR_EPCR),
		.epcr_known = true,
	};

	registers.in_delay_slot = cpu_pending_jump(machine->cpu, &registers.jump_target);
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		registers.gpr[i] = cpu_gpr(machine->cpu, i);
	return registers;
}

static bool is_known(const struct frame_registers *registers, uint32_t number)
{
	return registers->known >> number & 1;
}

static bool follow_rule(const struct machine *machine, const struct frame_registers *registers,
			uint32_t cfa, struct register_rule rule, uint32_t *value)
{
	switch (rule.kind) {
	case RULE_AT_OFFSET:
		return inspect_word(machine, SPACE_DATA, cfa + rule.number, value);
	case RULE_IS_OFFSET:
		*value = cfa + rule.number;
		return true;
	case RULE_IN_REGISTER:
		*value = registers->gpr[rule.number];
		return is_known(registers, rule.number);
	default:
		return false;
	}
}

static bool follow_rules(const struct unwinder *unwinder, const struct frame_rules *rules,
			 struct frame_registers *outer)
{
	const struct frame_registers *inner = &unwinder->frame.registers;
	uint32_t cfa = inner->gpr[rules->cfa_register] + rules->cfa_offset;

	*outer = (struct frame_registers){ .epcr = inner->epcr, .epcr_known = inner->epcr_known };
	for (uint32_t i = 0; i < GPR_COUNT; i++) {
		struct register_rule rule = rules->registers[i];

		if (rule.kind == RULE_SAME)
			rule = (struct register_rule){ RULE_IN_REGISTER, i };
		if (follow_rule(unwinder->machine, inner, cfa, rule, &outer->gpr[i]))
			outer->known |= 1U << i;
	}
	if (!is_known(inner, rules->cfa_register) || !is_known(outer, rules->return_register))
		return false;
	outer->pc = outer->gpr[rules->return_register];
	outer->gpr[STACK_POINTER] = cfa;
	outer->known = (outer->known & CALLEE_SAVED) | 1U << STACK_POINTER;
	return true;
}

static void note_prologue_insn(struct frame_rules *rules, uint32_t *stack_size,
			       const struct insn *insn)
{
	bool from_stack_pointer = insn->a == STACK_POINTER;
	bool is_saved = insn->b == LINK_REGISTER || CALLEE_SAVED >> insn->b & 1;

	if (insn->opcode == OP_addi && from_stack_pointer && insn->d == STACK_POINTER) {
		if ((int32_t)insn->immediate < 0)
			*stack_size -= insn->immediate;
		if (rules->cfa_register == STACK_POINTER)
			rules->cfa_offset = *stack_size;
	} else if (insn->opcode == OP_addi && from_stack_pointer && insn->d == FRAME_POINTER &&
		   insn->immediate == *stack_size) {
		rules->cfa_register = insn->d;
		rules->cfa_offset = 0;
	} else if (insn->opcode == OP_sw && from_stack_pointer && is_saved && insn->b) {
		if (rules->registers[insn->b].kind == RULE_SAME)
			rules->registers[insn->b] =
				(struct register_rule){ RULE_AT_OFFSET,
							insn->immediate - *stack_size };
	}
}

/* Derives rules from the prologue, as a last resort. Code in no function counts as just called. */
static void read_prologue(const struct unwinder *unwinder, uint32_t end, struct frame_rules *rules)
{
	const struct symbol *function = image_function_at(unwinder->frame.placed.image, end);
	uint32_t stack_size = 0;

	*rules = (struct frame_rules){ .cfa_register = STACK_POINTER,
				       .return_register = LINK_REGISTER };
	if (!function)
		return;
	if (unwinder->frame.kind == FRAME_CALLER)
		end += 4;
	for (uint32_t at = function->address;
	     at < end && at - function->address < MAX_PROLOGUE_BYTES; at += 4) {
		struct insn insn =
			inspect_insn(unwinder->machine, at + unwinder->frame.placed.bias);

		note_prologue_insn(rules, &stack_size, &insn);
		for (uint32_t i = FRAME_POINTER; i < GPR_COUNT; i++)
			if (insn_registers_written(&insn) >> i & 1 &&
			    rules->registers[i].kind == RULE_SAME)
				rules->registers[i].kind = RULE_LOST;
	}
}

static struct frame_registers registers_at(const struct open_handler *handler, uint32_t pc)
{
	struct frame_registers registers = { .pc = pc, .known = UINT32_MAX };

	memcpy(registers.gpr, handler->gpr, sizeof(registers.gpr));
	return registers;
}

/* The unfinished exception handler that reaches this frame without a call, or NULL. */
static const struct open_handler *handler_of(const struct unwinder *unwinder)
{
	const struct open_handler *handler =
		cpu_open_handler(unwinder->machine->cpu, unwinder->handlers_passed);
	const struct frame *frame = &unwinder->frame;
	struct frame_registers start;

	if (!handler)
		return NULL;
	start = registers_at(handler, handler->address);
	start.epcr = handler->epcr;
	start.epcr_known = true;
	return lookahead_reaches(unwinder->machine, &start,
				 frame->registers.pc - (frame->kind == FRAME_CALLER ? 4 : 0))
		       ? handler
		       : NULL;
}

/* Whether the PC is at a jump or its delay slot, which GCC's CFI takes as one instruction. */
static bool is_inside_jump(const struct unwinder *unwinder)
{
	const struct frame *frame = &unwinder->frame;
	struct insn insn = inspect_insn(unwinder->machine, frame->registers.pc);

	return frame->kind != FRAME_CALLER &&
	       (frame->registers.in_delay_slot || insn_is_jump(&insn));
}

/* Whether the epilogue has reloaded the caller's frame pointer, which GCC's CFI overlooks. */
static bool has_lost_frame_pointer(const struct unwinder *unwinder, const struct frame_rules *rules)
{
	const struct frame *frame = &unwinder->frame;

	if (frame->kind == FRAME_CALLER || rules->cfa_register == STACK_POINTER)
		return false;
	for (uint32_t back = 4; back <= MAX_EPILOGUE_BYTES; back += 4) {
		struct insn insn = inspect_insn(unwinder->machine, frame->registers.pc - back);

		if (insn_is_jump(&insn))
			break;
		if (insn.opcode == OP_lwz && insn.d == rules->cfa_register)
			return true;
	}
	return false;
}

/* Whether the return address is a function's start with no call before it, as in a new task. */
static bool has_synthetic_return(const struct unwinder *unwinder)
{
	const struct frame *frame = &unwinder->frame;
	const struct symbol *function = image_function_at(frame->placed.image, frame->site);

	return frame->kind == FRAME_CALLER && function && function->address == frame->site &&
	       !follows_call(unwinder->machine, frame->registers.pc);
}

/* Returns the kind of the outer frame, or FRAME_INNERMOST if there is none. */
static enum frame_kind find_outer(struct unwinder *unwinder, struct frame *outer)
{
	const struct frame *frame = &unwinder->frame;
	const struct open_handler *handler = handler_of(unwinder);
	uint32_t address = frame->site;
	struct frame_rules rules;
	enum frame_kind kind;
	bool has_rules;

	if (frame->kind == FRAME_CALLER && follows_call(unwinder->machine, frame->registers.pc))
		address += call_distance(unwinder->machine) - 4;
	has_rules = image_frame_rules(frame->placed.image, address, &rules);
	if (has_rules && has_synthetic_return(unwinder))
		return FRAME_INNERMOST;
	if (has_rules && !handler && !is_inside_jump(unwinder) &&
	    !has_lost_frame_pointer(unwinder, &rules))
		return follow_rules(unwinder, &rules, &outer->registers) ? FRAME_CALLER
									 : FRAME_INNERMOST;
	kind = lookahead_to_exit(unwinder->machine, &frame->registers, &outer->registers);
	if (handler) {
		unwinder->handlers_passed++;
		if (kind != FRAME_INTERRUPTED || outer->registers.pc == handler->epcr) {
			outer->registers = registers_at(handler, handler->epcr);
			outer->vector = handler->vector;
		}
		return FRAME_INTERRUPTED;
	}
	if (kind != FRAME_INNERMOST)
		return kind;
	if (!has_rules)
		read_prologue(unwinder, address, &rules);
	return follow_rules(unwinder, &rules, &outer->registers) &&
			       (has_rules || follows_call(unwinder->machine, outer->registers.pc))
		       ? FRAME_CALLER
		       : FRAME_INNERMOST;
}

/* Whether unwinding may go on to `outer`. A damaged stack must not make it loop. */
static bool is_progress(const struct frame *inner, const struct frame *outer)
{
	uint32_t from = inner->registers.gpr[STACK_POINTER],
		 to = outer->registers.gpr[STACK_POINTER];

	/* A kernel thread has room for user registers on its stack, which were never filled in. */
	if (outer->kind != FRAME_CALLER)
		return outer->kind == FRAME_INTERRUPTED && (outer->registers.pc || outer->vector);
	return outer->registers.pc && (to != from || inner->kind != FRAME_CALLER ||
				       inner->registers.pc != outer->registers.pc);
}

/* A kernel starts a task by returning to its first function, which then saves that address. */
static bool returns_to_own_start(const struct machine *machine, const struct frame *inner,
				 const struct frame *outer)
{
	const struct symbol *function = image_function_at(inner->placed.image, inner->site);

	return outer->kind == FRAME_CALLER && function &&
	       function->address + inner->placed.bias == outer->registers.pc &&
	       !follows_call(machine, outer->registers.pc);
}

/* Nothing calls the entry point of a process's program. */
static bool starts_process(const struct frame *frame)
{
	const struct symbol *function = image_function_at(frame->placed.image, frame->site);

	return function && frame->placed.program &&
	       frame->placed.program->source != PROGRAM_LOADED &&
	       function->address == image_entry(frame->placed.image).address;
}

static void find_site(const struct machine *machine, struct frame *frame)
{
	uint32_t pc = frame->registers.pc;

	if (frame->kind == FRAME_CALLER && follows_call(machine, pc))
		pc -= call_distance(machine);
	frame->placed = inspect_image_at(machine, pc);
	frame->site = inspect_linked_code(machine, pc).address;
}

size_t inspect_expand_frame(struct frame frame, struct frame *frames, size_t room)
{
	struct image *image = frame.placed.image;
	struct inlined_call calls[MAX_INLINED_CALLS];
	size_t depth = image_inlined_calls(image, frame.site, calls, MAX_INLINED_CALLS), count = 0;
	const struct symbol *function = image_function_at(image, frame.site);

	image_line_at(image, frame.site, &frame.line);
	for (; count < room; depth--) {
		frame.inlined = depth > 0;
		frame.inline_depth = (uint32_t)depth;
		frame.function = depth	    ? calls[depth - 1].function
				 : function ? function->name
					    : NULL;
		frames[count++] = frame;
		if (!depth)
			break;
		frame.line = calls[depth - 1].called_at;
	}
	return count;
}

/*
 * If `start` holds the registers at which an exception struck, that exception's handler and any
 * nested in it are not callers, and must be skipped. Returns how many handlers that is.
 */
static uint32_t handlers_since(const struct machine *machine, const struct frame_registers *start)
{
	const struct open_handler *handler;

	for (uint32_t i = 0; (handler = cpu_open_handler(machine->cpu, i)); i++)
		if (start->pc - handler->epcr <= 4 && !start->epcr_known &&
		    memcmp(handler->gpr, start->gpr, sizeof(handler->gpr)) == 0)
			return i + 1;
	return 0;
}

static size_t unwind(struct unwinder unwinder, struct frame *frames, size_t room)
{
	const struct machine *machine = unwinder.machine;
	size_t count = 0;

	for (bool more = true; more && count < room;) {
		struct frame outer = { 0 };

		find_site(machine, &unwinder.frame);
		outer.kind = find_outer(&unwinder, &outer);
		more = is_progress(&unwinder.frame, &outer) && !starts_process(&unwinder.frame) &&
		       !returns_to_own_start(machine, &unwinder.frame, &outer);
		if (outer.kind == FRAME_CALLER || outer.vector)
			unwinder.frame.cfa = outer.registers.gpr[STACK_POINTER];
		count += inspect_expand_frame(unwinder.frame, frames + count, room - count);
		unwinder.frame = outer;
	}
	return count;
}

size_t inspect_backtrace_from(const struct machine *machine, const struct frame_registers *start,
			      struct frame *frames, size_t room)
{
	return unwind((struct unwinder){ machine,
					 { .kind = FRAME_INNERMOST, .registers = *start },
					 handlers_since(machine, start) },
		      frames, room);
}

/* The processor's open handlers are the running task's. */
size_t inspect_task_backtrace(const struct machine *machine, const struct frame *saved,
			      struct frame *frames, size_t room)
{
	return unwind((struct unwinder){ machine, *saved, UINT32_MAX }, frames, room);
}

size_t inspect_backtrace(const struct machine *machine, struct frame *frames, size_t room)
{
	struct frame_registers registers = inspect_registers(machine);

	return inspect_backtrace_from(machine, &registers, frames, room);
}

void inspect_print_crossing(FILE *out, const struct frame *frames, size_t index)
{
	const char *name = inspect_vector_name(frames[index].vector);

	if (index && frames[index].kind == FRAME_INTERRUPTED && !frames[index - 1].inlined)
		fprintf(out, "    <%s%sexception>\n", name ? name : "", name ? " " : "");
}
