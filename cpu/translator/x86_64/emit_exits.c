/*
 * Emits x86-64 code for jumps and for the exits of a translation (see cpu/translator/internal.h).
 * The delay slot is emitted once, before the jump is decided; if the slot would overwrite the flag
 * or register that decides the jump, that value is first saved in cpu->jump_target.
 *
 * A guest's call is a host call too, so that the host predicts the return. The host returns to a
 * landing: code that checks that the guest is indeed going there, and else looks the address up.
 */
#include "cpu/core/compute.h"
#include "cpu/translator/x86_64/emit.h"

static bool jumps_by_register(const struct block_ir *ir)
{
	return ir->jump < ir->count && insn_info(&ir->insns[ir->jump])->format & OPERAND_B;
}

static bool slot_spoils_decision(const struct block_ir *ir)
{
	const struct insn *jump = &ir->insns[ir->jump];

	if (ir->jump + 1 == ir->count)
		return false;
	if (insn_info(jump)->opclass == OPCLASS_BRANCH)
		return ir->writes[ir->jump + 1] & FLAG_BIT;
	return ir->writes[ir->jump + 1] >> jump->b & 1;
}

void emit_jump(struct emission *e, const struct insn *insn, uint32_t pc)
{
	const struct insn_info *info = insn_info(insn);

	if (info->opclass == OPCLASS_BRANCH) {
		if (slot_spoils_decision(e->ir))
			x86_mov(e->hot, DWORD, CPU_FIELD(jump_target), reg(REG_FLAG));
		return;
	}
	if (info->format & OPERAND_B) {
		x86_test(e->hot, BYTE, without_memory(e, guest(e, insn->b), RAX), 3);
		x86_jump(e->hot, IF_NOT_EQUAL, bailout_stub(e));
		if (slot_spoils_decision(e->ir) || e->ir->slot_is_apart)
			emit_move(e, CPU_FIELD(jump_target), guest(e, insn->b));
	}
	if (info->variant == JUMP_LINK)
		emit_move(e, guest(e, LINK_REGISTER),
			  imm(after_jump(e->translator->cpu->flags, pc)));
}

void emit_trace_advance(struct emission *e)
{
	if (e->translator->cpu->recorder)
		x86_op64(e->hot, LEA, REG_TRACE,
			 at(REG_TRACE, 4 * (1 + (int64_t)e->access_count + e->value_count)));
}

static void emit_exit_jump(struct emission *e, enum x86_condition condition, enum exit_index index)
{
	struct translation_exit *exit = &e->translation->exits[index];

	exit->stub = emit_leave_stub(e, LEFT_BY_EXIT + index);
	exit->jump = x86_jump(e->hot, condition, exit->stub);
}

/* The bookkeeping that depends on which way the block is left. */
static void emit_exit_work(struct emission *e, enum exit_index index, bool is_branch)
{
	if (e->translator->memo)
		emit_timed_exit(e, index);
	if (is_branch && is_observed(e->translator->cpu, CPU_EVENT_BRANCH))
		emit_call(e, e->hot, call_for_branch_event, leave_argument(e, index));
	if (e->ir->reports_switch)
		emit_call(e, e->hot, call_for_stack_switch, 0);
}

static void emit_exit(struct emission *e, enum exit_index index, bool is_branch)
{
	struct translation_exit *exit = &e->translation->exits[index];

	if (e->ir->slot_is_apart) {
		if (!jumps_by_register(e->ir))
			x86_mov(e->hot, DWORD, CPU_FIELD(jump_target),
				imm(exit->target_pc + (index == EXIT_ONWARD ? 4 : 0)));
		exit->target_pc = e->translation->key.pc + 4 * e->ir->count;
	}
	emit_exit_work(e, index, is_branch);
	emit_exit_jump(e, ALWAYS, index);
}

static void emit_branch_exits(struct emission *e, enum branch sense)
{
	enum x86_condition taken = IF_NOT_EQUAL;

	if (slot_spoils_decision(e->ir))
		x86_test(e->hot, BYTE, without_memory(e, CPU_FIELD(jump_target), RCX), 1);
	else
		taken = emit_get_flag(e);
	taken ^= sense == BRANCH_CLEAR;
	if (e->translator->memo || e->ir->reports_switch || e->ir->slot_is_apart ||
	    is_observed(e->translator->cpu, CPU_EVENT_BRANCH)) {
		uint32_t not_taken = x86_jump(e->hot, taken ^ 1, 0);

		emit_exit(e, EXIT_TAKEN, true);
		x86_retarget(e->hot, not_taken, e->hot->position);
	} else {
		emit_exit_jump(e, taken, EXIT_TAKEN);
	}
	emit_exit(e, EXIT_ONWARD, true);
}

/*
 * Whether guest calls and returns become host calls and returns. With an MMU on that does not pay:
 * exceptions are frequent, and each one empties the host's stack of return addresses.
 */
static bool pairs_calls(const struct emission *e)
{
	return !(e->mode & (BLOCK_IMMU | BLOCK_DMMU));
}

/* Empties the host's stack of return addresses if it is full: guest calls need never return. */
static void make_room_for_call(struct emission *e)
{
	uint32_t back;

	x86_alu(e->hot, CMP, QWORD, reg(RSP), CPU_FIELD(translator_tables.full_stack));
	back = x86_jump(e->hot, IF_BELOW, e->cold->position);
	x86_mov(e->cold, QWORD, reg(RSP), CPU_FIELD(translator_tables.empty_stack));
	x86_jump(e->cold, ALWAYS, back);
}

static void emit_landing(struct emission *e)
{
	struct translation_exit *exit = &e->translation->exits[EXIT_ONWARD];

	x86_alu(e->hot, CMP, DWORD, reg(RAX), imm(exit->target_pc));
	x86_jump(e->hot, IF_NOT_EQUAL, e->translator->trampolines.jump_indirect);
	exit->is_landing = true;
	emit_exit_jump(e, ALWAYS, EXIT_ONWARD);
}

static void emit_direct_call(struct emission *e)
{
	struct translation_exit *exit = &e->translation->exits[EXIT_TAKEN];

	emit_exit_work(e, EXIT_TAKEN, false);
	make_room_for_call(e);
	exit->stub = emit_leave_stub(e, LEFT_BY_EXIT + EXIT_TAKEN);
	exit->jump = x86_call(e->hot, exit->stub);
	emit_landing(e);
}

static void emit_register_exit(struct emission *e, const struct insn *jump)
{
	bool calls = pairs_calls(e) && insn_info(jump)->variant == JUMP_LINK;
	struct x86_operand target =
		slot_spoils_decision(e->ir) ? CPU_FIELD(jump_target) : guest(e, jump->b);

	emit_exit_work(e, EXIT_ONWARD, false);
	x86_mov(e->hot, DWORD, reg(RAX), target);
	if (pairs_calls(e) && jump->b == LINK_REGISTER) {
		x86_return(e->hot);
		return;
	}
	target = emit_jump_cache_probe(e->hot, imm(mode_key(e->mode)),
				       e->translator->trampolines.jump_cache_miss);
	if (!calls) {
		x86_jump_indirect(e->hot, target);
		return;
	}
	make_room_for_call(e);
	x86_call_indirect(e->hot, target);
	emit_landing(e);
}

static void emit_slot_exit(struct emission *e)
{
	emit_exit_work(e, EXIT_ONWARD, false);
	x86_mov(e->hot, DWORD, reg(RAX), CPU_FIELD(jump_target));
	x86_jump_indirect(e->hot,
			  emit_jump_cache_probe(e->hot, imm(mode_key(e->mode & ~MODE_IN_SLOT)),
						e->translator->trampolines.jump_cache_miss));
}

static bool may_leave_page(const struct emission *e)
{
	const struct insn *jump = &e->ir->insns[e->ir->jump];
	uint32_t pc = e->translation->key.pc;
	uint32_t onward = pc + 4 * e->ir->count;

	if (e->ir->jump < e->ir->count &&
	    (pc ^ (pc + 4 * e->ir->jump + jump->immediate)) & PAGE_MASK)
		return true;
	return onward % PAGE_BYTES == 0;
}

void emit_exits(struct emission *e)
{
	struct translation *translation = e->translation;
	const struct insn *jump = &e->ir->insns[e->ir->jump];
	uint32_t pc = translation->key.pc;

	/* Sets PPC now: a landing, or a block whose page was remapped, cannot tell who jumped. */
	if (jumps_by_register(e->ir) || e->mode & MODE_IN_SLOT ||
	    (e->mode & BLOCK_IMMU && may_leave_page(e)))
		x86_mov(e->hot, DWORD, CPU_FIELD(previous_pc), imm(pc + 4 * (e->ir->count - 1)));
	if (e->translator->cpu->recorder && !e->translator->memo) {
		x86_mov(e->hot, DWORD, at(REG_TRACE, 0),
			imm(untimed_tag(e->translator->cpu, translation)));
		emit_trace_advance(e);
	}
	translation->exits[EXIT_ONWARD].target_pc = pc + 4 * e->ir->count;
	if (e->mode & MODE_IN_SLOT) {
		emit_slot_exit(e);
		return;
	}
	if (ir_returns(e->ir)) {
		emit_exit_work(e, EXIT_ONWARD, false);
		x86_mov(e->hot, DWORD, reg(RAX), imm(leave_argument(e, LEFT_TO_RETURN)));
		x86_jump(e->hot, ALWAYS, e->translator->trampolines.leave);
		return;
	}
	if (e->ir->jump == e->ir->count) {
		emit_exit(e, EXIT_ONWARD, false);
		return;
	}
	translation->exits[EXIT_TAKEN].target_pc = pc + 4 * e->ir->jump + jump->immediate;
	if (insn_info(jump)->opclass == OPCLASS_BRANCH)
		emit_branch_exits(e, insn_info(jump)->variant);
	else if (jumps_by_register(e->ir) && !e->ir->slot_is_apart)
		emit_register_exit(e, jump);
	else if (insn_info(jump)->variant == JUMP_LINK && pairs_calls(e) && !e->ir->slot_is_apart)
		emit_direct_call(e);
	else
		emit_exit(e, EXIT_TAKEN, false);
}
