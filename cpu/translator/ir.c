#include "cpu/translator/ir.h"

#include "cpu/core/compute.h"
#include "cpu/translator/memo/memo.h"

bool insn_writes_tlb(const struct insn *insn)
{
	uint32_t group = insn->immediate >> SPR_GROUP_SHIFT;

	return insn->opcode == OP_mtspr && (group == GROUP_DMMU || group == GROUP_IMMU) &&
	       (insn->immediate & SPR_INDEX_MASK) >= MMU_FIRST_TLB_REGISTER;
}

/* An SPR named by a register alone, as in newlib, is assumed to be SR; the code tests that. */
static enum run_method spr_method(const struct cpu *cpu, const struct insn *insn, uint32_t mode)
{
	uint32_t spr = insn->immediate;
	bool needs_time_or_path = spr == SPR_NPC || spr == SPR_PPC ||
				  spr >> SPR_GROUP_SHIFT == GROUP_TICK ||
				  spr >> SPR_GROUP_SHIFT == GROUP_COUNTERS;

	if (mode & MODE_R0_IN_USE || !(mode & BLOCK_SUPERVISOR))
		return BY_STEP;
	/* Translate TLB writes only with the MMUs off, as in a miss handler. */
	if (insn_writes_tlb(insn))
		return mode & (BLOCK_DMMU | BLOCK_IMMU) ? BY_STEP : BY_CODE_OR_STEP;
	if (insn->a != 0)
		return spr == 0 ? BY_CODE_OR_STEP : BY_STEP;
	if (insn_reads_timer(insn))
		return BY_CODE_OR_STEP;
	if (spr == SPR_SR)
		return insn->opcode == OP_mfspr ? BY_CODE : BY_CODE_OR_STEP;
	if (spr_storage(cpu, spr) || (insn->opcode == OP_mfspr && spr_is_constant(spr)))
		return BY_CODE;
	return insn->opcode == OP_mfspr && !needs_time_or_path ? BY_CALL : BY_STEP;
}

static enum run_method system_method(const struct cpu *cpu, const struct insn *insn, uint32_t mode)
{
	switch (insn_info(insn)->variant) {
	case SYSTEM_NOP:
		return insn->immediate ? BY_STEP : BY_CODE;
	case SYSTEM_SYNC:
		return BY_CODE;
	case SYSTEM_RETURN:
		return cpu->cluster || mode & MODE_IN_SLOT ? BY_STEP : BY_CODE_OR_STEP;
	case SYSTEM_FROM_SPR:
	case SYSTEM_TO_SPR:
		return spr_method(cpu, insn, mode);
	default:
		return BY_STEP;
	}
}

static enum run_method float_method(const struct insn_info *info, uint32_t mode)
{
	if (mode & MODE_FP_TRAPS)
		return BY_STEP;
	if (mode & MODE_FP_ROUNDS || info->variant == FP_MADD)
		return BY_CALL;
	return BY_CODE_OR_STEP;
}

static enum run_method method_for(const struct cpu *cpu, const struct insn *insn, uint32_t mode)
{
	const struct insn_info *info = insn_info(insn);

	switch (info->opclass) {
	case OPCLASS_ARITH:
		if (mode & MODE_RANGE_TRAPS)
			return BY_STEP;
		return info->timing == TIMING_DIV ? BY_CODE_OR_STEP : BY_CODE;
	case OPCLASS_MAC:
		return mode & MODE_RANGE_TRAPS ? BY_STEP : BY_CALL;
	case OPCLASS_READ:
	case OPCLASS_WRITE:
	case OPCLASS_ATOMIC:
		return BY_CODE_OR_STEP;
	case OPCLASS_JUMP:
		return info->format & OPERAND_B ? BY_CODE_OR_STEP : BY_CODE;
	case OPCLASS_SINGLE:
	case OPCLASS_DOUBLE:
		return float_method(info, mode);
	case OPCLASS_SYSTEM:
		return system_method(cpu, insn, mode);
	default:
		return BY_CODE;
	}
}

/* Whether instruction `later` depends on `writer` having stored its side effects. */
static bool observes(const struct block_ir *ir, uint32_t writer, uint32_t later)
{
	const struct insn *insn = &ir->insns[later];
	const struct insn_info *info = insn_info(insn);

	if (insn->opcode == OP_mfspr)
		return true;
	if (ir->methods[later] == BY_CODE_OR_STEP) {
		/* A later FP instruction overwrites the flags even if it bails out. */
		if (side_effects(&ir->insns[writer]) == SETS_FP_FLAGS)
			return !is_float(info->opclass);
		return !is_recoverable(ir->insns, writer, ir_restart_point(ir, later));
	}
	return info->opclass == OPCLASS_ARITH && info->variant == ARITH_ADDC;
}

static uint8_t needed_effects(const struct block_ir *ir, uint32_t writer)
{
	uint32_t standing = side_effects(&ir->insns[writer]);

	for (uint32_t i = writer + 1; standing && i < ir->count; i++) {
		if (observes(ir, writer, i))
			break;
		standing &= ~side_effects(&ir->insns[i]);
	}
	return (uint8_t)standing;
}

uint32_t count_accesses(const struct insn *insns, uint32_t count)
{
	uint32_t accesses = 0;

	for (uint32_t i = 0; i < count; i++)
		accesses += insn_access(&insns[i]) != 0;
	return accesses;
}

static bool reports_switch(const struct block_ir *ir, const struct cpu *cpu)
{
	uint32_t words[BLOCK_MAX_INSNS];

	if (!cpu->recorder || !is_observed(cpu, CPU_EVENT_STACK_SWITCH))
		return false;
	for (uint32_t i = 0; i < ir->count; i++)
		words[i] = ir->insns[i].word;
	return may_switch_stack(words, ir->count);
}

/* cpu_step tells observers of absent SPRs. Translated code tests the rA of a write to a TLB. */
static bool uses_absent_spr(const struct cpu *cpu, const struct insn *insn)
{
	return is_observed(cpu, CPU_EVENT_ABSENT_SPR) &&
	       (insn->opcode == OP_mfspr || insn_writes_tlb(insn)) &&
	       spr_presence(&cpu->config, insn->immediate) != SPR_PRESENT;
}

/*
 * A translation has room for one read of TTCR. The time of a delay slot depends on its branch, and
 * with several cores cpu_step must first let the others catch up.
 */
static bool may_read_timer(const struct block_ir *ir, const struct cpu *cpu)
{
	for (uint32_t i = 0; i < ir->count; i++)
		if (insn_reads_timer(&ir->insns[i]))
			return false;
	return ir->jump >= ir->count && !cpu->cluster;
}

static bool add_insn(struct block_ir *ir, struct cpu *cpu, uint32_t physical_pc, uint32_t mode)
{
	const struct insn *insn = code_at(cpu, &cpu->code, physical_pc + 4 * ir->count);

	if (!insn || (insn_is_jump(insn) && (ir->jump < ir->count || mode & MODE_IN_SLOT)))
		return false;
	/* This l.mfspr might read PPC, which is unknown when another translation jumps here. */
	if (!ir->count && insn->opcode == OP_mfspr && insn->a != 0)
		return false;
	/* cpu_step reports a switch of stacks before the SPR is written. */
	if (insn->opcode == OP_mtspr && reports_switch(ir, cpu))
		return false;
	if (insn->opcode == OP_rfe && ir->jump < ir->count)
		return false;
	if (insn_reads_timer(insn) && !may_read_timer(ir, cpu))
		return false;
	ir->writes[ir->count] = insn_writes(insn);
	/* A write to r0 changes MODE_R0_IN_USE. */
	ir->methods[ir->count] = ir->writes[ir->count] & 1 ? BY_STEP : method_for(cpu, insn, mode);
	if (ir->methods[ir->count] == BY_STEP || uses_absent_spr(cpu, insn) ||
	    timing_needs_operand(&cpu->config.timing, insn) ||
	    (cpu->cluster && insn->opcode == OP_swa))
		return false;
	if (insn_is_jump(insn))
		ir->jump = ir->count;
	ir->count++;
	return true;
}

/*
 * The memo learns each pattern of misses in a block, and its keys tell of only so many loads and
 * lines. So a timed block ends before it has more, unless the recording needs it whole. Returns
 * where, or 0.
 */
static uint32_t find_excess(const struct block_ir *ir, const struct cpu *cpu, uint32_t pc,
			    uint32_t mode)
{
	uint32_t end = is_timed(cpu) && !cpu->recorder ? (uint32_t)min_u64(ir->count, ir->jump) : 0;
	uint32_t line_bits = cpu->timed_memory.icache.line_bits;

	for (uint32_t i = 0, loads = 0; i < end; i++) {
		/* The jump and its slot may yet take one line more. */
		uint32_t lines = ((pc + 4 * i) >> line_bits) - (pc >> line_bits) + 2;

		loads += has_data_guard(cpu, mode, &ir->insns[i]);
		if (loads > LOAD_SLOTS || (mode & BLOCK_ICACHE && lines > LINE_SLOTS))
			return i;
	}
	return 0;
}

/* Follows the rule in cpu/core/block.h. A jump needs its slot, unless the rule parts them. */
void ir_build(struct block_ir *ir, struct cpu *cpu, uint32_t pc, uint32_t physical_pc,
	      uint32_t mode)
{
	uint32_t longest = cpu->recorder || is_timed(cpu) ? BLOCK_MAX_INSNS : IR_MAX_INSNS;
	uint32_t room = min_u64(longest, PAGE_INSNS - physical_pc / 4 % PAGE_INSNS);
	uint32_t jump_length = after_jump(cpu->flags, 0) / 4;
	uint32_t excess;

	if (mode & MODE_IN_SLOT)
		room = 1;
	ir->insns = code_at(cpu, &cpu->code, physical_pc);
	ir->count = 0;
	ir->jump = IR_MAX_INSNS;
	while (ir->count < min_u64(room, ir->jump + jump_length) &&
	       !has_breakpoint(&cpu->stops, pc + 4 * ir->count) &&
	       add_insn(ir, cpu, physical_pc, mode))
		if (ir->insns[ir->count - 1].opcode == OP_mtspr || ir_returns(ir))
			room = ir->count;
	excess = find_excess(ir, cpu, pc, mode);
	if (excess) {
		room = ir->count = excess;
		ir->jump = IR_MAX_INSNS;
	}
	ir->slot_is_apart = ir->jump + 1 == room && ir->jump + jump_length > room &&
			    !is_observed(cpu, CPU_EVENT_BRANCH);
	if (ir->jump < ir->count) {
		ir->complete = ir->slot_is_apart || ir->count == ir->jump + jump_length;
		ir->count = ir->complete ? ir->count : ir->jump;
	} else {
		ir->complete = ir->count == room;
		ir->jump = ir->count;
	}
	for (uint32_t i = 0; i < ir->count; i++)
		ir->needed[i] = needed_effects(ir, i);
	ir->has_values = cpu->recorder != NULL;
	ir->reports_switch = reports_switch(ir, cpu);
	ir_find_values(ir, pc, !(mode & MODE_R0_IN_USE));
}
