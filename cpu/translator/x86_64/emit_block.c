/* Emits a translation: its entry checks, then each instruction in turn. */
#include "cpu/translator/x86_64/emit.h"

#include "support/trace/values.h"

uint32_t leave_argument(const struct emission *e, uint32_t reason)
{
	return leave_value(e->translator, e->translation, reason);
}

uint32_t emit_leave_stub(struct emission *e, uint32_t reason)
{
	uint32_t stub = e->cold->position;

	x86_mov(e->cold, DWORD, reg(RAX), imm(leave_argument(e, reason)));
	x86_jump(e->cold, ALWAYS, e->translator->trampolines.leave);
	return stub;
}

uint32_t bailout_stub(struct emission *e)
{
	uint32_t index = ir_restart_point(e->ir, e->index);

	if (!e->bailout || e->bailout_index != index)
		e->bailout = emit_leave_stub(e, index);
	e->bailout_index = index;
	return e->bailout;
}

void emit_call(struct emission *e, struct assembler *x, translator_call *function,
	       uint32_t argument)
{
	x86_mov64(x, RAX, (uintptr_t)function);
	x86_mov(x, DWORD, reg(RCX), imm(argument));
	x86_call(x, e->translator->trampolines.call);
}

static void emit_entry(struct emission *e)
{
	const struct block_key *key = &e->translation->key;

	/* Each entry checks the page's mapping, so a TLB write need not drop translations. */
	if (e->mode & BLOCK_IMMU) {
		int64_t entry = CPU_OFFSET(immu.soft) + 4 * (int64_t)(key->pc >> PAGE_BITS);

		x86_alu(e->hot, CMP, DWORD, at(REG_CPU, entry), imm(key->mapping));
		x86_jump(e->hot, IF_NOT_EQUAL, emit_leave_stub(e, LEFT_FOR_MAPPING));
	}
	if (e->translator->memo) {
		emit_timed_entry(e);
		return;
	}
	e->translation->untimed_cost = untimed_cost(e->ir->insns, e->ir->count);
	x86_mov64(e->hot, RAX, e->translation->untimed_cost);
	x86_alu(e->hot, SUB, QWORD, reg(REG_BUDGET), reg(RAX));
	x86_jump(e->hot, IF_BELOW, emit_leave_stub(e, LEFT_FOR_BUDGET));
}

static void emit_value(struct emission *e, const struct insn *insn)
{
	uint32_t slot = count_accesses(e->ir->insns, e->ir->count) + e->value_count++;
	struct x86_operand value = guest(e, STACK_POINTER);

	if (insn_sets_mask(insn)) {
		value = loaded(e, insn->opcode == OP_rfe ? CPU_FIELD(esr) : CPU_FIELD(sr), RAX);
		x86_alu(e->hot, AND, DWORD, value, imm(MASK_BITS));
	}
	emit_move(e, traced_address(e->translator, slot), value);
}

/* A debugger's guard must be asked before l.rfe has any effect. */
static void emit_return_check(struct emission *e)
{
	x86_alu(e->hot, CMP, QWORD, CPU_FIELD(stops.guard), imm(0));
	x86_jump(e->hot, IF_NOT_EQUAL, bailout_stub(e));
}

static void emit_insn(struct emission *e, const struct insn *insn, uint32_t pc)
{
	enum opclass opclass = insn_info(insn)->opclass;
	bool notes_sp = e->ir->has_values && insn_sets_sp(insn) &&
			is_observed(e->translator->cpu, CPU_EVENT_STACK_SWITCH);

	if (notes_sp && !e->value_count)
		emit_move(e, CPU_FIELD(block.old_sp), guest(e, STACK_POINTER));
	if (e->ir->methods[e->index] == BY_CALL)
		emit_call(e, e->hot, call_for_instruction, leave_argument(e, e->index));
	else if (insn_info(insn)->format & OPERAND_MEMORY)
		emit_access(e, insn);
	else if (opclass == OPCLASS_JUMP || opclass == OPCLASS_BRANCH)
		emit_jump(e, insn, pc);
	else if (is_float(opclass))
		emit_float(e, insn);
	else if (insn->opcode == OP_mfspr || insn->opcode == OP_mtspr)
		emit_spr_move(e, insn);
	else if (insn->opcode == OP_rfe)
		emit_return_check(e);
	else if (opclass != OPCLASS_SYSTEM && !e->ir->values[e->index].is_dead)
		emit_integer(e, insn);
	if (e->ir->methods[e->index] == BY_CALL)
		forget_float_copies(e, UINT32_MAX);
	else if (!is_float(opclass))
		forget_float_copies(e, (uint32_t)e->ir->writes[e->index]);
	if (e->ir->has_values && insn_has_value(insn))
		emit_value(e, insn);
	if (notes_sp)
		emit_move(e, CPU_FIELD(block.new_sp), guest(e, STACK_POINTER));
}

void emit_translation(struct translator *translator, struct translation *translation,
		      const struct block_ir *ir)
{
	struct access_group groups[IR_MAX_INSNS];
	struct emission e = {
		.ir = ir,
		.groups = groups,
		.translator = translator,
		.translation = translation,
		.hot = &translator->hot,
		.cold = &translator->cold,
		.mode = translation->key.mode,
		.flag_condition = ALWAYS,
	};

	memset(groups, 0, ir->count * sizeof(*groups));
	/* Pages and watchpoints are tested for each access, as they may part a group. */
	if (!(e.mode & BLOCK_DMMU) && !translator->watchpoints.count)
		find_groups(ir, groups);
	if (translator->memo)
		e.unwatched_lines =
			prepare_timing(translator->cpu, translation, ir->complete, &e.path);
	e.guards_left = e.path.guard_counts[SIDE_DATA];
	e.has_guards = translator->memo && ir->complete;
	emit_entry(&e);
	if (is_hooked(&translator->cpu->function_hooks, translation->key.pc))
		emit_call(&e, e.hot, call_for_function_hook, translation->key.pc);
	if (e.has_guards)
		emit_line_guards(&e);
	for (; e.index < ir->count; e.index++)
		emit_insn(&e, &ir->insns[e.index], translation->key.pc + 4 * e.index);
	if (ir->complete)
		emit_exits(&e);
	else
		x86_jump(e.hot, ALWAYS, bailout_stub(&e));
}
