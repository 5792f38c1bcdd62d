#include "tools/machine/inspect/saved_registers.h"

#include "tools/machine/inspect/lookahead.h"
#include "tools/machine/inspect/names.h"
#include "tools/machine/probes/os_probes.h"

/* How far before it replaces r1 the code may begin to restore a task. */
enum { MAX_RESTORE_BYTES = 512 };

/* Code that may switch tasks. From `start` on, register `base` leads to the new r1. */
struct switch_code {
	uint32_t start, base;
	bool loads; /* the new r1 is at `offset` from `base`; otherwise `base` holds it */
	uint32_t offset;
};

struct frame_search {
	const struct machine *machine;
	uint32_t control_block;
	const struct os_context *context;
	struct frame best;
	uint32_t best_rank;
	bool is_ambiguous;
};

static bool is_function_start(const struct machine *machine, uint32_t pc)
{
	const struct symbol *function = image_function_at(machine->setup.image, pc);

	return function && function->address == pc;
}

/* Whether the instruction before `pc` runs just before it, as far as jumps and symbols tell. */
static bool continues_run(const struct machine *machine, uint32_t pc)
{
	const struct symbol *function = image_function_at(machine->setup.image, pc);
	struct insn jump = inspect_insn(machine, pc - call_distance(machine));
	struct insn last = inspect_insn(machine, pc - 4);

	return !insn_is_jump(&jump) && last.opcode != OP_rfe && last.opcode != OP_illegal &&
	       !(function && function->address == pc && !function->is_unsized);
}

/* Goes back from `*pc` to just after the last write of the register. False if there is none. */
static bool find_last_write(const struct machine *machine, uint32_t *pc, uint32_t number)
{
	for (uint32_t end = *pc; end - *pc < MAX_RESTORE_BYTES && continues_run(machine, *pc);
	     *pc -= 4) {
		struct insn insn = inspect_insn(machine, *pc - 4);

		if (insn_registers_written(&insn) >> number & 1)
			return true;
	}
	return false;
}

static bool is_word_load(const struct insn *insn)
{
	return insn->opcode == OP_lwz || insn->opcode == OP_lws;
}

/* The register that the instruction copies, with or without an offset; or 0. */
static uint32_t copied_register(const struct insn *insn)
{
	if (insn->opcode == OP_addi || (insn->opcode == OP_ori && !insn->immediate))
		return insn->a;
	if (insn->opcode == OP_or && insn->a == insn->b)
		return insn->a;
	return (insn->opcode == OP_or || insn->opcode == OP_add) && !(insn->a && insn->b)
		       ? insn->a | insn->b
		       : 0;
}

/* For an instruction that writes r1. Moves within a stack, by way of r1 or r2, are no switch. */
static bool find_switch_code(const struct machine *machine, uint32_t pc, struct switch_code *code)
{
	struct insn insn = inspect_insn(machine, pc), writer;
	bool loads = is_word_load(&insn), is_loaded;

	*code = (struct switch_code){ pc, loads ? insn.a : copied_register(&insn), loads,
				      insn.immediate };
	if (!code->base || (!loads && code->base <= FRAME_POINTER))
		return false;
	is_loaded = find_last_write(machine, &code->start, code->base);
	writer = inspect_insn(machine, code->start - 4);
	is_loaded &= is_word_load(&writer);
	if (!loads && is_loaded && writer.a > STACK_POINTER) {
		*code = (struct switch_code){ code->start - 4, writer.a, true, writer.immediate };
		find_last_write(machine, &code->start, code->base);
	}
	return code->base != STACK_POINTER || is_loaded;
}

/* How well the frame fits a task: 2 if it has run, 1 if it is yet to start, and 0 if not at all. */
static uint32_t rank_of(const struct machine *machine, const struct frame *frame)
{
	const struct frame_registers *registers = &frame->registers;
	const uint32_t restored = CALLEE_SAVED & ~(1U | 1U << STACK_POINTER);
	uint32_t sp = registers->gpr[STACK_POINTER], word;

	if (frame->kind == FRAME_INNERMOST || !(registers->known & restored) || sp % 4 ||
	    !inspect_word(machine, SPACE_DATA, sp - 4, &word) || registers->pc % 4 ||
	    !registers->pc || !image_function_at(machine->setup.image, registers->pc))
		return 0;
	if (is_function_start(machine, registers->pc))
		return 1;
	return frame->kind == FRAME_INTERRUPTED || follows_call(machine, registers->pc) ? 2 : 0;
}

static void try_switch(struct frame_search *search, const struct switch_code *code, uint32_t slot)
{
	const struct frame_registers *best = &search->best.registers;
	struct frame_registers start = { .pc = code->start, .known = 1U | 1U << code->base };
	struct frame frame = { 0 };
	uint32_t sp, rank;

	if (!inspect_word(search->machine, SPACE_DATA, slot, &sp) || !sp || sp % 4)
		return;
	start.gpr[code->base] = code->loads ? slot - code->offset : sp;
	frame.kind = lookahead_to_exit(search->machine, &start, &frame.registers);
	rank = 2 * rank_of(search->machine, &frame);
	/* Code that is given the control block itself needs the least to be assumed. */
	rank += rank && start.gpr[code->base] == search->control_block;
	if (rank > search->best_rank) {
		search->best = frame;
		search->best_rank = rank;
		search->is_ambiguous = false;
	} else if (rank == search->best_rank) {
		search->is_ambiguous |=
			frame.registers.pc != best->pc ||
			frame.registers.gpr[STACK_POINTER] != best->gpr[STACK_POINTER];
	}
}

static void search_section(struct frame_search *search, const struct code_section *section)
{
	for (uint32_t offset = 0; offset + 4 <= section->size; offset += 4) {
		struct insn insn = decode(load_be32(section->bytes + offset));
		struct switch_code code;

		if (!(insn_registers_written(&insn) >> STACK_POINTER & 1) ||
		    !find_switch_code(search->machine, section->address + offset, &code))
			continue;
		for (uint32_t i = 0; i < search->context->slot_count; i++)
			try_switch(search, &code, search->context->slots[i]);
	}
}

static bool search_code(struct frame_search *search, struct error *err)
{
	uint32_t count;
	const struct code_section *sections =
		image_code_sections(search->machine->setup.image, &count);

	for (uint32_t i = 0; i < count; i++)
		if (sections[i].executable)
			search_section(search, &sections[i]);
	if (!search->best_rank)
		return fail(err, "no code was found that would resume it");
	return !search->is_ambiguous ||
	       fail(err, "it could be resumed in several ways%s",
		    search->context->slot_count > 1 ? "; set os.task_stack_pointer" : "");
}

static struct frame follow_context(const struct machine *machine, const struct os_context *context)
{
	struct frame frame = { .kind = FRAME_CALLER,
			       .registers = { .pc = context->pc, .known = context->known | 1 } };
	struct frame outer = { 0 };

	memcpy(frame.registers.gpr, context->gpr, sizeof(context->gpr));
	if (follows_call(machine, context->pc))
		return frame;
	frame.kind = FRAME_INTERRUPTED;
	if (!is_function_start(machine, context->pc))
		outer.kind = lookahead_to_exit(machine, &frame.registers, &outer.registers);
	return outer.kind == FRAME_INNERMOST ? frame : outer;
}

bool inspect_saved_frame(const struct machine *machine, uint32_t control_block, struct frame *frame,
			 struct error *err)
{
	struct os *os = machine_os(machine);
	struct os_context context;
	struct frame_search search = { machine, control_block, .context = &context };

	if (!os || !os->type->read_context(os, control_block, &context))
		return fail(err, "it has saved no registers");
	if (context.pc)
		search.best = follow_context(machine, &context);
	else if (!search_code(&search, err))
		return false;
	*frame = search.best;
	/* A task that is yet to start has not been called from there. */
	if (frame->kind == FRAME_CALLER && is_function_start(machine, frame->registers.pc))
		frame->kind = FRAME_INTERRUPTED;
	return true;
}
