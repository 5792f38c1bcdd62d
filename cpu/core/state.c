/* Changes that a debugger makes to the processor. cpu/core/snapshot.c has the snapshots. */
#include "cpu/core/state.h"

#include "cpu/core/internal.h"
#include "support/trace/values.h"

void record_as_core(struct cpu *cpu)
{
	if (cpu->cluster->recorded != cpu)
		recorder_event(cpu->recorder,
			       &(struct trace_event){ TRACE_CORE, .values = { cpu->number } });
	cpu->cluster->recorded = cpu;
}

void record_open_block(struct cpu *cpu)
{
	struct open_block *block = &cpu->block;
	uint32_t count = block->insn_count;

	if (cpu->cluster)
		record_as_core(cpu);
	block_record(block, cpu->recorder);
	block->insn_count = 0;
	if (block->value_count && is_observed(cpu, CPU_EVENT_STACK_SWITCH) &&
	    (block->value_count > 1 || !word_sets_mask(block->words[count - 1])) &&
	    may_switch_stack(block->words, count))
		NOTIFY(cpu, CPU_EVENT_STACK_SWITCH,
		       .stack_switch = { block->old_sp, block->new_sp });
}

void cut_block(struct cpu *cpu)
{
	struct cpu *before = cluster_make_current(cpu);

	end_block(cpu);
	cluster_make_current(before);
}

void write_gpr(struct cpu *cpu, uint32_t number, uint32_t value)
{
	if (number == STACK_POINTER && value != cpu->gpr[number] && cpu->recorder) {
		end_block(cpu);
		RECORD(cpu, TRACE_STACK, value);
	}
	cpu->gpr[number] = value;
}

/* Ends any idle check, which would otherwise count the moved totals as part of its loop. */
void cpu_settle_totals(struct cpu *cpu)
{
	FOR_EACH_CORE (core, cpu) {
		if (core->idle.checking)
			disturb_idle(core);
		if (core->translator)
			core->translator_ops->settle_totals(core->translator);
	}
}

void cpu_set_spr(struct cpu *cpu, uint32_t number, uint32_t value)
{
	disturb_idle(cpu);
	if (number == SPR_SR || number == SPR_NPC)
		end_block(cpu);
	/* In a delay slot PPC is where an exception returns to, so it must stay. */
	if (number == SPR_PPC && !cpu->in_delay_slot)
		cpu->previous_pc = value;
	spr_write(cpu, number & SPR_NUMBER_MASK, value);
	if (number == SPR_SR)
		RECORD(cpu, TRACE_MASK, cpu->sr & MASK_BITS);
}

void cpu_set_pc(struct cpu *cpu, uint32_t pc)
{
	cpu_set_spr(cpu, SPR_NPC, pc);
}

bool cpu_is_entering_interrupt(const struct cpu *cpu)
{
	return vector_is_interrupt(cpu->debug_unit.held_vector) ||
	       (vector_is_interrupt(cpu->last_exception) &&
		cpu->pc % VECTORS_BYTES == cpu->last_exception);
}

void cpu_enter_interrupt(struct cpu *cpu)
{
	cpu = running_core(cpu);
	cluster_make_current(cpu);
	take_interrupt(cpu);
	cpu->halted = cpu->debug_unit.stalled = false;
}

void cpu_forget_code(struct cpu *cpu)
{
	FOR_EACH_CORE (core, cpu) {
		if (core->translator)
			core->translator_ops->flush(core->translator);
		code_clear(core);
	}
}

void cpu_pause_recording(struct cpu *cpu)
{
	if (!cpu->recorder)
		return;
	FOR_EACH_CORE (core, cpu)
		core->paused_block = core->block;
	if (cpu->cluster)
		cpu->cluster->recorded_at_pause = cpu->cluster->recorded;
	recorder_set_muted(cpu->recorder, true);
}

/* Records the page table and the soft TLB, whose mappings are otherwise recorded only on entry. */
static void record_address_space(struct cpu *cpu)
{
	const struct mmu *mmu = &cpu->dmmu;

	if (mmu->control)
		RECORD(cpu, TRACE_SPACE, mmu->control);
	for (uint32_t set = 0; set < mmu->config.sets; set++) {
		uint32_t page = mmu->mirrored[set] << PAGE_BITS;
		uint32_t mapping = mmu->soft[mmu->mirrored[set]];

		if (mapping && (page || !set))
			RECORD(cpu, TRACE_MAP, page, mapped_address(mapping, page),
			       (mapping & MAPPING_UNCACHED) != 0);
	}
}

static void announce_core(struct cpu *cpu)
{
	struct cpu *before = cluster_make_current(cpu);

	end_block(cpu);
	cpu->power.slept_earlier = cpu->power.slept;
	RECORD(cpu, TRACE_RESTORED, (uint32_t)cpu->clock->now, (uint32_t)(cpu->clock->now >> 32));
	record_address_space(cpu);
	RECORD(cpu, TRACE_STACK, cpu->gpr[STACK_POINTER]);
	RECORD(cpu, TRACE_MASK, cpu->sr & MASK_BITS);
	notify_plain(cpu, CPU_EVENT_STATE_REPLACED);
	notify_plain(cpu, CPU_EVENT_STATE_RESUMED);
	cluster_make_current(before);
}

void cpu_announce_new_state(struct cpu *cpu)
{
	FOR_EACH_CORE (core, cpu)
		if (core->recorder)
			announce_core(core);
}

void cpu_end_block(struct cpu *cpu)
{
	end_block(cpu);
}

void cpu_adopt_open_block(struct cpu *cpu)
{
	cpu->paused_block = cpu->block;
}

void cpu_resume_recording(struct cpu *cpu, bool in_place)
{
	if (!cpu->recorder)
		return;
	recorder_set_muted(cpu->recorder, false);
	FOR_EACH_CORE (core, cpu)
		core->block = core->paused_block;
	if (cpu->cluster)
		cpu->cluster->recorded = cpu->cluster->recorded_at_pause;
	if (!in_place)
		cpu_announce_new_state(cpu);
}
