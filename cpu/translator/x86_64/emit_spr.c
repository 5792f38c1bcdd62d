/*
 * Emits the frequent l.mfspr and l.mtspr. Every critical section reads and writes SR, so writes
 * that change no mode and let no interrupt in are done inline. So are the two writes to a TLB that
 * every miss handler makes, reads of TTCR, and the registers in which handlers keep their state.
 */
#include "cpu/translator/x86_64/emit.h"

static void merge_flag(struct emission *e, struct x86_operand flag, enum sr_bits bit)
{
	x86_op(e->hot, MOVZX8, RCX, flag);
	x86_shift(e->hot, SHL, DWORD, reg(RCX), imm(log2_u64(bit)));
	x86_alu(e->hot, OR, DWORD, reg(RAX), reg(RCX));
}

static void emit_read(struct emission *e, struct x86_operand d)
{
	x86_mov(e->hot, DWORD, reg(RAX), CPU_FIELD(sr));
	x86_alu(e->hot, OR, DWORD, reg(RAX), imm(SR_FO));
	merge_flag(e, reg(REG_FLAG), SR_F);
	merge_flag(e, CARRY, SR_CY);
	merge_flag(e, OVERFLOW, SR_OV);
	x86_mov(e->hot, DWORD, d, reg(RAX));
}

static void split_flag(struct emission *e, struct x86_operand flag, enum sr_bits bit)
{
	x86_test(e->hot, DWORD, reg(RAX), bit);
	x86_set(e->hot, IF_NOT_EQUAL, flag);
}

static void emit_write(struct emission *e, struct x86_operand value)
{
	x86_mov(e->hot, DWORD, reg(RAX), value);
	x86_mov(e->hot, DWORD, reg(RCX), reg(RAX));
	x86_alu(e->hot, XOR, DWORD, reg(RCX), CPU_FIELD(sr));
	x86_alu(e->hot, AND, DWORD, reg(RCX), CPU_FIELD(translator_tables.fixed_sr_bits));
	x86_jump(e->hot, IF_NOT_EQUAL, bailout_stub(e));
	split_flag(e, reg(REG_FLAG), SR_F);
	split_flag(e, CARRY, SR_CY);
	split_flag(e, OVERFLOW, SR_OV);
	x86_alu(e->hot, AND, DWORD, reg(RAX), imm(SR_STORED));
	x86_mov(e->hot, DWORD, CPU_FIELD(sr), reg(RAX));
}

/* For an observer of absent SPRs, rA may do no more than choose one of the TLB's sets. */
static uint32_t allowed_index_bits(const struct cpu *cpu, const struct insn *insn)
{
	bool is_data = insn->immediate >> SPR_GROUP_SHIFT == GROUP_DMMU;

	if (!is_observed(cpu, CPU_EVENT_ABSENT_SPR))
		return SPR_INDEX_MASK;
	return (is_data ? cpu->config.dmmu.sets : cpu->config.immu.sets) - 1;
}

static void emit_tlb_write(struct emission *e, const struct insn *insn)
{
	x86_test(e->hot, DWORD, guest(e, insn->a), ~allowed_index_bits(e->translator->cpu, insn));
	x86_jump(e->hot, IF_NOT_EQUAL, bailout_stub(e));
	emit_call(e, e->hot, call_for_instruction, leave_argument(e, e->index));
	forget_float_copies(e, UINT32_MAX);
}

/* Puts in EAX what will be left of the budget after this instruction, or else jumps to `stub`. */
static void emit_budget_left(struct emission *e, uint32_t stub)
{
	if (!e->translator->memo) {
		x86_mov(e->hot, QWORD, reg(RAX), reg(REG_BUDGET));
		x86_shift(e->hot, SHR, QWORD, reg(RAX), imm(2 * FIELD_BITS));
		x86_alu(e->hot, ADD, DWORD, reg(RAX), imm(e->ir->count - 1 - e->index));
		return;
	}
	x86_mov64(e->hot, RCX, (uintptr_t)&e->translation->timer_read);
	x86_alu(e->hot, CMP, QWORD, reg(REG_KEY), at(RCX, offsetof(struct timer_read, key)));
	x86_jump(e->hot, IF_NOT_EQUAL, stub);
	x86_mov(e->hot, DWORD, reg(RAX), reg(REG_BUDGET));
	x86_alu(e->hot, SUB, DWORD, reg(RAX), at(RCX, offsetof(struct timer_read, cost)));
}

/* See cpu/translator/timer.c. */
static void emit_timer_read(struct emission *e, struct x86_operand d)
{
	uint32_t bailout = bailout_stub(e);
	uint32_t stub = e->cold->position;

	if (e->translator->memo && !e->has_guards) {
		x86_jump(e->hot, ALWAYS, bailout);
		return;
	}
	emit_budget_left(e, stub);
	x86_alu(e->hot, CMP, DWORD, reg(RAX), CPU_FIELD(translator_tables.timer.least_left));
	x86_jump(e->hot, IF_LESS, stub);
	x86_alu(e->hot, AND, DWORD, reg(RAX), CPU_FIELD(translator_tables.timer.slope_mask));
	x86_mov(e->hot, DWORD, reg(RCX), CPU_FIELD(translator_tables.timer.count));
	x86_alu(e->hot, SUB, DWORD, reg(RCX), reg(RAX));
	x86_mov(e->hot, DWORD, d, reg(RCX));

	emit_call(e, e->cold, call_for_timer, leave_argument(e, e->index));
	x86_test(e->cold, BYTE, CPU_FIELD(translator_tables.timer.is_unknown), true);
	x86_jump(e->cold, IF_NOT_EQUAL, bailout);
	x86_jump(e->cold, ALWAYS, e->hot->position);
	forget_float_copies(e, UINT32_MAX);
}

static void emit_stored_spr(struct emission *e, const struct insn *insn, const uint32_t *storage)
{
	const struct cpu *cpu = e->translator->cpu;
	struct x86_operand spr =
		at(REG_CPU, (const uint8_t *)storage - (const uint8_t *)cpu - CPU_BIAS);

	if (insn->opcode == OP_mfspr) {
		emit_move(e, guest(e, insn->d), spr);
		return;
	}
	x86_mov(e->hot, DWORD, reg(RAX), operand_b(e));
	if (insn->immediate == SPR_ESR) {
		x86_alu(e->hot, AND, DWORD, reg(RAX), imm(SR_WRITABLE));
		x86_alu(e->hot, OR, DWORD, reg(RAX), imm(SR_FO));
	}
	x86_mov(e->hot, DWORD, spr, reg(RAX));
	x86_alu(e->hot, ADD, QWORD, CPU_FIELD(idle_disturbances), imm(1));
}

void emit_spr_move(struct emission *e, const struct insn *insn)
{
	const struct cpu *cpu = e->translator->cpu;

	if (!insn->a && spr_storage(cpu, insn->immediate)) {
		emit_stored_spr(e, insn, spr_storage(cpu, insn->immediate));
		return;
	}
	if (!insn->a && spr_is_constant(insn->immediate)) {
		emit_move(e, guest(e, insn->d), imm(cpu_spr(cpu, insn->immediate)));
		return;
	}
	if (insn_writes_tlb(insn)) {
		emit_tlb_write(e, insn);
		return;
	}
	if (insn_reads_timer(insn)) {
		emit_timer_read(e, guest(e, insn->d));
		return;
	}
	if (insn->a != 0) {
		x86_alu(e->hot, CMP, DWORD, guest(e, insn->a), imm(SPR_SR));
		x86_jump(e->hot, IF_NOT_EQUAL, bailout_stub(e));
	}
	if (insn->opcode == OP_mfspr)
		emit_read(e, guest(e, insn->d));
	else
		emit_write(e, operand_b(e));
}
