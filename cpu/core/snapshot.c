/* The processor's part of a snapshot. cpu/timing/ saves the pipeline and the caches. */
#include <stdio.h>

#include "cpu/core/access.h"
#include "cpu/core/compute.h"
#include "cpu/core/internal.h"
#include "cpu/core/snoop_filter.h"
#include "cpu/core/state.h"

static const struct field register_fields[] = {
	ARRAY_FIELD(struct cpu, gpr),
	FIELD(struct cpu, pc),
	FIELD(struct cpu, previous_pc),
	FIELD(struct cpu, redirected_at),
	FLAG_FIELD(struct cpu, in_delay_slot),
	FIELD(struct cpu, epcr),
	FIELD(struct cpu, eear),
	FIELD(struct cpu, esr),
	FIELD(struct cpu, evbar),
	FIELD(struct cpu, aecr),
	FIELD(struct cpu, aesr),
	BOUNDED_FIELD(struct cpu, last_exception, VECTOR_TRAP),
	FIELD(struct cpu, mac),
	ARRAY_FIELD(struct cpu, shadow_gpr),
	{ 0 },
};

static const struct field unit_fields[] = {
	FIELD(struct cpu, tick.ttmr),
	FIELD(struct cpu, tick.count),
	FIELD(struct cpu, tick.counted_at),
	FIELD(struct cpu, tick.pending_from),
	FLAG_FIELD(struct cpu, tick.paused),
	EVENT_FIELD(struct cpu, tick.match),
	FIELD(struct cpu, pic.lines),
	FIELD(struct cpu, pic.status),
	FIELD(struct cpu, pic.mask),
	FIELD(struct cpu, pic.latched),
	ARRAY_FIELD(struct cpu, pic.raised_at),
	BOUNDED_FIELD(struct cpu, power.pmr, PMR_WRITABLE),
	FIELD(struct cpu, power.slept),
	FIELD(struct cpu, power.woke_before),
	ARRAY_FIELD(struct cpu, counters.count),
	ARRAY_FIELD(struct cpu, counters.mode),
	FLAG_FIELD(struct cpu, counters.counting),
	ARRAY_FIELD(struct cpu, debug_unit.dvr),
	ARRAY_FIELD(struct cpu, debug_unit.dcr),
	ARRAY_FIELD(struct cpu, debug_unit.dwcr),
	FIELD(struct cpu, debug_unit.dmr1),
	FIELD(struct cpu, debug_unit.dmr2),
	FIELD(struct cpu, debug_unit.dsr),
	FIELD(struct cpu, debug_unit.drr),
	BOUNDED_FIELD(struct cpu, debug_unit.held_vector, VECTOR_TRAP),
	FIELD(struct cpu, debug_unit.held_pc),
	FLAG_FIELD(struct cpu, debug_unit.guest_traces),
	FLAG_FIELD(struct cpu, debug_unit.trace_due),
	FIELD(struct cpu, debug_unit.handler_depth),
	{ 0 },
};

static void visit_reservation(struct cpu *cpu, struct snapshot *snapshot)
{
	uint32_t reservation = cpu->reservation;

	SNAPSHOT_NUMBER(snapshot, "reservation", reservation, UINT32_MAX);
	snapshot_require(snapshot, reservation % 4 == 0 || reservation == NO_RESERVATION,
			 "reservation");
	if (snapshot_loaded(snapshot))
		set_reservation(cpu, reservation);
}

/* SR, FPCSR and the jump target are saved in a form that does not depend on the engine. */
static void visit_registers(struct cpu *cpu, struct snapshot *snapshot)
{
	uint32_t sr = sr_read(cpu);
	uint32_t fpcsr = fpcsr_read(cpu);
	uint32_t jump_target = cpu->in_delay_slot ? cpu->jump_target : 0;

	counters_settle(cpu);
	snapshot_part(snapshot, "cpu");
	snapshot_fields(snapshot, register_fields, cpu);
	SNAPSHOT_NUMBER(snapshot, "sr", sr, UINT32_MAX);
	SNAPSHOT_NUMBER(snapshot, "fpcsr", fpcsr, UINT32_MAX);
	SNAPSHOT_NUMBER(snapshot, "jump_target", jump_target, UINT32_MAX);
	snapshot_require(snapshot, jump_target % 4 == 0, "jump_target");
	snapshot_require(snapshot, cpu->evbar % VECTORS_BYTES == 0, "evbar");
	snapshot_require(snapshot, cpu->last_exception % VECTOR_RESET == 0, "last_exception");
	visit_reservation(cpu, snapshot);
	snapshot_fields(snapshot, unit_fields, cpu);
	snapshot_require(snapshot, cpu->debug_unit.held_vector % VECTOR_RESET == 0,
			 "debug_unit.held_vector");
	if (!snapshot_loaded(snapshot))
		return;
	cpu->sr = sr; /* to the counters this is no change of mode */
	sr_write(cpu, sr);
	fpcsr_write(cpu, fpcsr);
	cpu->jump_target = jump_target;
	debug_unit_update(&cpu->debug_unit);
}

static void visit_handlers(struct open_handlers *handlers, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		FIELD(struct open_handler, depth),     FIELD(struct open_handler, vector),
		FIELD(struct open_handler, address),   FIELD(struct open_handler, epcr),
		ARRAY_FIELD(struct open_handler, gpr), { 0 },
	};

	snapshot_part(snapshot, "handlers");
	SNAPSHOT_NUMBER(snapshot, "depth", handlers->depth, UINT32_MAX);
	for (int i = 0; i < NOTED_HANDLERS; i++) {
		snapshot_part(snapshot, "handler%d", i);
		snapshot_fields(snapshot, fields, &handlers->noted[i]);
	}
}

static void visit_totals(struct cpu *cpu, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		BOUNDED_FIELD(struct totals, instructions, INT64_MAX),
		FIELD(struct totals, reads),
		FIELD(struct totals, writes),
		{ 0 },
	};

	cpu_settle_totals(cpu);
	cpu->totals.cycles[CAUSE_ISSUE] = cpu->totals.instructions;
	snapshot_part(snapshot, "totals");
	snapshot_fields(snapshot, fields, &cpu->totals);
	snapshot_counters(snapshot, "cycles", cpu->totals.cycles, CAUSE_COUNT);
	snapshot_counters(snapshot, "incidents", cpu->totals.event_counts, EVENT_COUNTER_COUNT);
}

/* Refills the soft TLB by searching, then undoes the ageing that this causes in the TLB. */
static void fill_soft_tlb(struct mmu *mmu, const struct bus *bus, const uint32_t *pages_plus_one)
{
	uint32_t match[TLB_MAX_SETS][TLB_MAX_WAYS];

	memcpy(match, mmu->match, sizeof(match));
	for (uint32_t set = 0; set < mmu->config.sets; set++)
		if (pages_plus_one[set])
			mmu_search(mmu, bus, (pages_plus_one[set] - 1) << PAGE_BITS);
	memcpy(mmu->match, match, sizeof(match));
}

static void visit_mmu(struct mmu *mmu, const struct bus *bus, struct snapshot *snapshot)
{
	size_t sets = mmu->config.sets;
	uint32_t in_use[TLB_MAX_SETS];

	if (!mmu->config.enabled)
		return;
	for (uint32_t set = 0; set < sets; set++) {
		uint32_t page = mmu->mirrored[set];

		in_use[set] = mmu->soft[page] && (page || !set) ? page + 1 : 0;
	}
	snapshot_part(snapshot, mmu->for_instructions ? "immu" : "dmmu");
	SNAPSHOT_NUMBER(snapshot, "control", mmu->control, UINT32_MAX);
	snapshot_require(snapshot, mmu->control % 4 == 0, "control");
	snapshot_numbers(snapshot, "match", mmu->match, 4, sets * TLB_MAX_WAYS, UINT32_MAX);
	snapshot_numbers(snapshot, "translate", mmu->translate, 4, sets * TLB_MAX_WAYS, UINT32_MAX);
	snapshot_numbers(snapshot, "in_use", in_use, 4, sets, PAGE_COUNT);
	if (!snapshot_loaded(snapshot))
		return;
	mmu_forget_memory_map(mmu);
	fill_soft_tlb(mmu, bus, in_use);
}

/* Drops what is not the guest's state, but was derived from the state that a restore replaced. */
static void forget_derived_state(struct cpu *cpu)
{
	disturb_idle(cpu);
	cpu->idle.checking = cpu->idle.settled = false;
	cpu->idle.next_check = cpu->clock->now + cpu->idle.interval;
	cpu->stops.passed_instruction = 0;
	cpu->function_hooks.fired = cpu->halted = false;
	coherence_restored(cpu);
	mark_watched_pages(cpu);
	counters_rebase(cpu);
}

static void visit_core(struct cpu *cpu, struct snapshot *snapshot)
{
	visit_registers(cpu, snapshot);
	visit_handlers(&cpu->handlers, snapshot);
	visit_totals(cpu, snapshot);
	visit_mmu(&cpu->dmmu, cpu->bus, snapshot);
	visit_mmu(&cpu->immu, cpu->bus, snapshot);
	if (is_timed(cpu)) {
		pipeline_snapshot(&cpu->pipeline, &cpu->config.timing, snapshot);
		timed_memory_snapshot(&cpu->timed_memory, snapshot);
	}
	if (snapshot->loading)
		forget_derived_state(cpu);
}

static void visit_member(struct cpu *cpu, struct snapshot *snapshot)
{
	snprintf(snapshot->prefix, sizeof(snapshot->prefix), "core%c.", (char)('0' + cpu->number));
	snapshot->clock = cpu->clock;
	snapshot_part(snapshot, "turns");
	SNAPSHOT_NUMBER(snapshot, "now", cpu->clock->now, INT64_MAX);
	SNAPSHOT_NUMBER(snapshot, "spin_digest", cpu->member.spin_digest, UINT64_MAX);
	SNAPSHOT_NUMBER(snapshot, "next_look", cpu->member.next_look, UINT64_MAX);
	SNAPSHOT_NUMBER(snapshot, "spins_in_cache", cpu->member.spins_in_cache, 1);
	SNAPSHOT_NUMBER(snapshot, "last_store", cpu->member.last_store, UINT32_MAX);
	snapshot_numbers(snapshot, "bus_stalls", cpu->member.bus_stalls, 4, 2, INT32_MAX);
	SNAPSHOT_NUMBER(snapshot, "instructions", cpu->member.instructions, INT64_MAX);
	SNAPSHOT_NUMBER(snapshot, "position", cpu->member.position, INT64_MAX);
	visit_core(cpu, snapshot);
}

void cpu_snapshot(struct cpu *cpu, struct snapshot *snapshot)
{
	if (!cpu->cluster) {
		visit_core(cpu, snapshot);
		return;
	}
	FOR_EACH_CORE (core, cpu)
		if (snapshot->loading)
			snoop_filter_withdraw(core);
	FOR_EACH_CORE (core, cpu)
		visit_member(core, snapshot);
	snapshot->prefix[0] = '\0';
	snapshot->clock = cpu->cluster->clock;
	cluster_snapshot(cpu->cluster, snapshot);
}

/* A core that has run ahead keeps its time, as its totals have those cycles. */
void cpu_reset(struct cpu *cpu, struct snapshot *power_on)
{
	const bool halted = running_core(cpu)->halted;
	struct {
		struct debug_unit debug_unit;
		struct totals totals;
		uint64_t now, position;
	} kept[MAX_CORES];

	cpu_settle_totals(cpu);
	FOR_EACH_CORE (core, cpu) {
		kept[core->number].debug_unit = core->debug_unit;
		kept[core->number].totals = core->totals;
		kept[core->number].now = core->clock->now;
		kept[core->number].position = cpu_position_of_core(core);
	}
	cpu_snapshot(cpu, power_on);
	FOR_EACH_CORE (core, cpu) {
		core->debug_unit = kept[core->number].debug_unit;
		core->totals = kept[core->number].totals;
		counters_rebase(core);
		core->clock->now = kept[core->number].now;
		core->member.position = kept[core->number].position;
		core->member.instructions = core->totals.instructions;
	}
	if (cpu->cluster)
		cluster_start(cpu->cluster);
	running_core(cpu)->halted = halted;
}
