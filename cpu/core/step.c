#include "cpu/core/step.h"

#include "cpu/core/access.h"
#include "cpu/core/compute.h"
#include "cpu/core/internal.h"
#include "cpu/core/order.h"
#include "cpu/isa/fpu.h"
#include "support/trace/values.h"

/* Without AECR the exception follows SR[OV], as in the manual's first versions. */
static void check_range(struct cpu *cpu, struct attempt *attempt, uint32_t causes)
{
	uint32_t overflows = RANGE_OVERFLOW_ADD | RANGE_OVERFLOW_MUL | RANGE_OVERFLOW_MAC;

	if (cpu->config.cpucfgr & CPUCFGR_AECSRP) {
		causes &= cpu->aecr;
		cpu->aesr |= causes;
	} else {
		causes &= overflows | (attempt->timed.insn.opcode == OP_div ? RANGE_DIVIDE : 0);
	}
	if (causes)
		raise_exception(attempt, VECTOR_RANGE, 0);
}

static void run_computation(struct cpu *cpu, struct attempt *attempt, enum opclass opclass)
{
	uint32_t causes;

	attempt->timed.shift = (uint8_t)cpu->gpr[attempt->timed.insn.b];
	causes = compute_any(cpu, &attempt->timed.insn, cpu->pc);
	if (!causes)
		return;
	if (is_float(opclass) && cpu->fpcsr & FPCSR_FPEE)
		raise_exception(attempt, VECTOR_FLOATING_POINT, 0);
	else if (!is_float(opclass) && cpu->sr & SR_OVE)
		check_range(cpu, attempt, causes);
}

static void run_jump(struct cpu *cpu, struct attempt *attempt, const struct insn_info *info)
{
	const struct insn *insn = &attempt->timed.insn;

	attempt->target = info->format & OPERAND_B ? cpu->gpr[insn->b] : cpu->pc + insn->immediate;
	if (attempt->target % 4) {
		raise_exception(attempt, VECTOR_ALIGNMENT, cpu->pc);
		return;
	}
	attempt->jumps = true;
	if (info->variant == JUMP_LINK)
		cpu->gpr[LINK_REGISTER] = after_jump(cpu->flags, cpu->pc);
}

static void run_branch(struct cpu *cpu, struct attempt *attempt, enum branch sense)
{
	const struct insn *insn = &attempt->timed.insn;
	bool taken = cpu->flag == (sense == BRANCH_SET);

	attempt->timed.taken = taken;
	attempt->jumps = true;
	attempt->target = taken ? cpu->pc + insn->immediate : after_jump(cpu->flags, cpu->pc);
	NOTIFY(cpu, CPU_EVENT_BRANCH, .branch = { insn, cpu->pc, taken });
}

static uint32_t spr_number(const struct cpu *cpu, const struct insn *insn)
{
	return (cpu->gpr[insn->a] | insn->immediate) & SPR_NUMBER_MASK;
}

static void check_presence(struct cpu *cpu, const struct insn *insn, uint32_t number)
{
	enum spr_presence presence = spr_presence(&cpu->config, number);
	const struct absent_spr use = { cpu->pc, number, cpu->gpr[insn->b],
					insn->opcode == OP_mtspr, presence == SPR_NOT_CONFIGURED };

	if (presence != SPR_PRESENT)
		NOTIFY(cpu, CPU_EVENT_ABSENT_SPR, .absent_spr = &use);
}

/* SPR moves and l.rfe take effect later, once their cycles have passed. */
static void run_system(struct cpu *cpu, struct attempt *attempt, enum system op)
{
	const struct insn *insn = &attempt->timed.insn;

	if (op == SYSTEM_NOP && insn->immediate && cpu->host.nop) {
		disturb_idle(cpu);
		cpu->host.nop(cpu->host.self, cpu, insn->immediate);
	} else if (op == SYSTEM_CALL) {
		raise_exception(attempt, VECTOR_SYSCALL, 0);
	} else if (op == SYSTEM_TRAP) {
		raise_exception(attempt, VECTOR_TRAP, 0);
	} else if (op == SYSTEM_ILLEGAL) {
		raise_exception(attempt, VECTOR_ILLEGAL, cpu->pc);
	} else if (op == SYSTEM_FROM_SPR) {
		attempt->address = attempt->timed.spr = spr_number(cpu, insn);
	} else if (op == SYSTEM_TO_SPR) {
		attempt->address = spr_number(cpu, insn);
		attempt->timed.spr =
			spr_may_write(cpu, attempt->address) ? attempt->address : SPR_VR;
		attempt->timed.spr_value = cpu->gpr[insn->b];
	}
	if (UNLIKELY(is_observed(cpu, CPU_EVENT_ABSENT_SPR)) &&
	    (op == SYSTEM_FROM_SPR || op == SYSTEM_TO_SPR))
		check_presence(cpu, insn, attempt->address);
}

static void run(struct cpu *cpu, struct attempt *attempt)
{
	const struct insn_info *info = insn_info(&attempt->timed.insn);

	if (is_computation(info->opclass))
		run_computation(cpu, attempt, info->opclass);
	else if (info->opclass == OPCLASS_JUMP)
		run_jump(cpu, attempt, info);
	else if (info->opclass == OPCLASS_BRANCH)
		run_branch(cpu, attempt, info->variant);
	else if (info->opclass == OPCLASS_SYSTEM)
		run_system(cpu, attempt, info->variant);
	else
		access_data(cpu, attempt);
}

static void move_from_spr(struct cpu *cpu, const struct timed_insn *timed)
{
	if (timed->spr >> SPR_GROUP_SHIFT == GROUP_TICK)
		disturb_idle(cpu);
	if (timed->spr >> SPR_GROUP_SHIFT == GROUP_COUNTERS)
		counters_settle(cpu);
	cpu->gpr[timed->insn.d] = spr_may_read(cpu, timed->spr) ? cpu_spr(cpu, timed->spr) : 0;
}

/* Cache operations are recorded so that the analysis can apply them to other caches. */
static void record_cache_control(struct cpu *cpu, const struct timed_insn *timed)
{
	bool prefetches = timed->spr == SPR_ICBPR || timed->spr == SPR_DCBPR;
	uint32_t control = (timed->spr >> SPR_GROUP_SHIFT == GROUP_DCACHE ? CONTROL_DATA : 0) |
			   (prefetches ? CONTROL_PREFETCH : 0);

	if (prefetches || timed->spr == SPR_ICBIR || timed->spr == SPR_DCBIR ||
	    timed->spr == SPR_DCBFR)
		RECORD(cpu, TRACE_CACHE, control, timed->spr_value);
}

static void move_to_spr(struct cpu *cpu, const struct timed_insn *timed)
{
	if (timed->spr != SPR_SR)
		disturb_idle(cpu);
	record_cache_control(cpu, timed);
	spr_write(cpu, timed->spr, timed->spr_value);
}

/* Moves the PC on. A jump in a delay slot gets the first jump's target as its own slot. */
static void advance(struct cpu *cpu, const struct attempt *attempt)
{
	bool jumps_at_once = attempt->jumps && cpu->flags & BLOCK_NO_DELAY_SLOT;

	if (cpu->in_delay_slot || jumps_at_once || (cpu->pc + 4) % PAGE_BYTES == 0 ||
	    cpu->block.insn_count == BLOCK_MAX_INSNS)
		end_block(cpu);
	cpu->previous_pc = cpu->pc;
	cpu->pc = cpu->in_delay_slot ? cpu->jump_target : cpu->pc + 4;
	cpu->in_delay_slot = attempt->jumps && !jumps_at_once;
	if (jumps_at_once)
		cpu->pc = attempt->target;
	else if (attempt->jumps)
		cpu->jump_target = attempt->target;
}

/* SR after the attempt, whose write to SR is still to come. */
static uint32_t next_sr(const struct cpu *cpu, const struct timed_insn *timed)
{
	if (timed->exception)
		return cpu->sr;
	if (timed->insn.opcode == OP_rfe)
		return cpu->esr;
	return timed->spr == SPR_SR ? timed->spr_value : cpu->sr;
}

static void record_value(struct cpu *cpu, const struct insn *insn, const struct attempt *attempt)
{
	struct open_block *block = &cpu->block;

	if (insn_sets_mask(insn)) {
		block->values[block->value_count++] = next_sr(cpu, &attempt->timed) & MASK_BITS;
	} else if (insn_sets_sp(insn)) {
		if (!block->value_count)
			block->old_sp = attempt->old_sp;
		block->values[block->value_count++] = block->new_sp = cpu->gpr[STACK_POINTER];
	}
}

static void take_exception(struct cpu *cpu, const struct attempt *attempt)
{
	if (cpu->recorder) {
		/* A reader decodes the word whether or not this processor has the instruction. */
		struct insn insn = decode(attempt->timed.insn.word);

		record_value(cpu, &insn, attempt);
		end_block(cpu);
		/* The debug unit can stop an l.addi before it has moved r1. */
		if (word_moves_sp(insn.word))
			RECORD(cpu, TRACE_STACK, cpu->gpr[STACK_POINTER]);
	}
	exception_enter(cpu, attempt->timed.exception, attempt->fault_address, 0);
}

static void complete(struct cpu *cpu, const struct attempt *attempt)
{
	const struct timed_insn *timed = &attempt->timed;

	if (timed->insn.opcode == OP_mfspr)
		move_from_spr(cpu, timed);
	if (cpu->recorder)
		record_value(cpu, &timed->insn, attempt);
	advance(cpu, attempt);
	if (timed->insn.opcode == OP_mtspr) {
		end_block(cpu);
		move_to_spr(cpu, timed);
	} else if (timed->insn.opcode == OP_rfe) {
		end_block(cpu);
		exception_return(cpu);
	}
}

static void report(struct cpu *cpu, const struct attempt *attempt, uint64_t began)
{
	const struct timed_insn *timed = &attempt->timed;
	const struct step_report step = {
		.insn = timed->insn,
		.pc = timed->pc,
		.physical_pc = timed->paddr & ~3U,
		.fetched = !(timed->flags & BLOCK_FETCH_FAULT),
		.exception = timed->exception,
		.access = attempt->access,
		.address = attempt->address,
		.stored = attempt->stored,
		.physical_address = (attempt->data_paddr & ~3U) | (attempt->address & 3),
	};

	observers_notify_step(cpu, &step, began);
}

void cpu_step(struct cpu *cpu)
{
	const size_t rest = offsetof(struct attempt, fault_address);
	struct attempt attempt;
	uint64_t began = cpu->clock->now;

	/* GCC would clear the whole with `rep stos`, which is slow to start. */
	attempt.timed = (struct timed_insn){ .pc = cpu->pc, .flags = cpu->flags };
	memset((char *)&attempt + rest, 0, sizeof(attempt) - rest);
	attempt.old_sp = cpu->gpr[STACK_POINTER];
	cpu->totals.instructions++;
	if (access_fetch(cpu, &attempt)) {
		if (UNLIKELY(cpu->cluster) && order_defers(cpu, &attempt)) {
			cpu->totals.instructions--;
			return;
		}
		if (cpu->function_hooks.count && (!cpu->block.insn_count || !cpu->recorder) &&
		    !cpu->function_hooks.fired)
			function_hooks_fire(cpu, cpu->pc);
		if (UNLIKELY(cpu->debug_unit.active))
			debug_unit_run(cpu, &attempt, run);
		else
			run(cpu, &attempt);
	}
	cpu->function_hooks.fired = false;
	if (UNLIKELY(cpu->cluster))
		shared_bus_retire(cpu, &attempt);
	else
		retire_attempt(cpu, &attempt);
	if (UNLIKELY(cpu->coherence.own_line.used))
		coherence_keep_own_line(cpu);
	if (attempt.timed.exception)
		take_exception(cpu, &attempt);
	else
		complete(cpu, &attempt);
	if (UNLIKELY(began >= cpu->observers.first_cycle || cpu->observers.last_insn))
		report(cpu, &attempt, began);
	if (UNLIKELY(cpu->debug_unit.active))
		debug_unit_finish(cpu, &attempt);
}
