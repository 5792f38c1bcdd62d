#include "tools/check/hangs/prover.h"

#include "cpu/core/interrupts.h"
#include "cpu/core/tick.h"
#include "cpu/isa/spr.h"
#include "tools/check/hangs/devices.h"
#include "tools/check/hangs/races.h"

enum { MOST_REVISIONS = 24 };
enum { TICKS_TO_MEASURE = 4, PROOFS_UNDER_TICK = 12, TICKS_A_VISIT = 8 };

/* The step limit between two visits, for a guest that sleeps when it has nothing to do. */
enum { DOZER_STEP_LIMIT = 1 << 14 };

static void enter(struct loop_prover *prover, enum proof_stage stage)
{
	prover->stage = stage;
	prover->steps = prover->visits = 0;
}

void prover_start(struct loop_prover *prover, struct machine *machine, uint64_t step_limit)
{
	prover->machine = machine;
	prover->step_limit = step_limit;
	prover->started_at = machine->clock.now;
	prover->deadline = NEVER;
	prover->loop = (struct endless_loop){ 0 };
	flow_start(&prover->flow, machine);
	enter(prover, PROOF_WARMING);
}

static void await_next_visit(struct loop_prover *prover)
{
	const struct machine *machine = prover->machine;
	uint64_t period = (cpu_spr(machine->cpu, SPR_TTMR) & TTMR_PERIOD) + 1;

	prover->ticked = false;
	prover->deadline = machine->clock.now + TICKS_A_VISIT * period;
	prover->steps = 0;
}

/*
 * The proof fails at once with an MMU on, with a timer that does not restart by itself, or with a
 * busy device: such a guest has work to come.
 */
void prover_start_under_tick(struct loop_prover *prover, uint32_t head, bool dozes)
{
	const struct cpu *cpu = prover->machine->cpu;
	uint32_t ttmr = cpu_spr(cpu, SPR_TTMR);

	prover_start(prover, prover->machine, dozes ? DOZER_STEP_LIMIT : NEVER);
	prover->head = head;
	prover->loop.under_tick = true;
	await_next_visit(prover);
	if (ttmr >> TTMR_MODE_SHIFT != TICK_RESTART || cpu_spr(cpu, SPR_SR) & (SR_DME | SR_IME) ||
	    devices_are_busy(prover->machine))
		prover->stage = PROOF_FAILED;
}

static void start_measuring(struct loop_prover *prover)
{
	prover->fewest_changes = UINT32_MAX;
	flow_mark(&prover->flow);
	races_start(&prover->flow);
	enter(prover, PROOF_MEASURING);
}

/* Starts an iteration of the proof. Only what that iteration reads counts as an input. */
static void start_proving(struct loop_prover *prover)
{
	struct flow *flow = &prover->flow;

	flow->input_count = 0;
	prover->loop.sr = 0;
	prover->loop.branches = prover->loop.takes_exceptions = false;
	prover->loop.timer_runs = cpu_timer_is_armed(prover->machine->cpu);
	for (uint32_t i = 0; i < flow->cell_count; i++)
		flow->cells[i].tag.origin.bits = 0;
	prover->devices_digest = devices_digest(prover->machine);
	prover->proofs = prover->revisions = 0;
	flow_mark(flow);
	enter(prover, prover->fewest_changes == UINT32_MAX ? PROOF_FAILED : PROOF_PROVING);
}

/*
 * Takes the visit with the fewest changed cells as the end of an iteration. The last wins a tie:
 * before it, an inner loop may not have come round.
 */
static void measure(struct loop_prover *prover)
{
	struct flow *flow = &prover->flow;
	uint32_t changes = 0;

	for (uint32_t i = 0; i < flow->cell_count; i++)
		changes += flow_changes(flow, &flow->cells[i]) != 0;
	if (changes <= prover->fewest_changes) {
		prover->fewest_changes = changes;
		prover->visits_per_iteration = prover->visits;
		for (uint32_t i = 0; i < flow->cell_count; i++)
			flow->cells[i].assumed = flow_changes(flow, &flow->cells[i]);
	}
	if (!changes || (prover->loop.under_tick && prover->visits == TICKS_TO_MEASURE))
		start_proving(prover);
}

/* Widens to whole bytes, so that few revisions reach every bit of a saved context. */
static uint32_t widen(const struct flow_cell *cell, uint32_t bits)
{
	if (cell->is_spr && (cell->address == SPR_SR || cell->address == SPR_ESR))
		return bits;
	for (uint32_t byte = 0xff; byte; byte <<= 8)
		bits |= bits & byte ? byte : 0;
	return bits;
}

/* False if bits varied that were assumed constant. Such bits count as varying from now on. */
static bool assumptions_held(struct loop_prover *prover)
{
	struct flow *flow = &prover->flow;
	bool held = true;

	for (struct flow_cell *cell = flow->cells; cell < flow->cells + flow->cell_count; cell++) {
		uint32_t changes = flow_changes(flow, cell);

		prover->loop.counts |= changes != 0;
		if ((changes | cell->tag.varying) & ~cell->assumed) {
			cell->assumed |= widen(cell, changes) | cell->tag.varying;
			held = false;
		}
	}
	return held;
}

/* Picks the input to name in the finding: a device before an SPR, and that before a variable. */
static void find_awaited(struct loop_prover *prover)
{
	struct endless_loop *loop = &prover->loop;
	const struct flow *flow = &prover->flow;

	for (const struct loop_input *at = flow->inputs; at < flow->inputs + flow->input_count;
	     at++) {
		if (at->tested && !at->in_interrupt &&
		    (!loop->waits || at->kind > loop->awaited.kind)) {
			loop->waits = true;
			loop->awaited = *at;
		}
	}
}

static bool reads_timer(const struct flow *flow)
{
	for (uint32_t i = 0; i < flow->input_count; i++)
		if (flow->inputs[i].kind == INPUT_SPR && flow->inputs[i].address == SPR_TTMR)
			return true;
	for (uint32_t i = 0; i < flow->cell_count; i++)
		if (flow->cells[i].is_spr &&
		    flow->cells[i].address >> SPR_GROUP_SHIFT == GROUP_TICK)
			return true;
	return false;
}

static bool reads_outside(const struct loop_prover *prover)
{
	const struct flow *flow = &prover->flow;

	for (uint32_t i = 0; i < flow->input_count; i++)
		if (flow->inputs[i].kind == INPUT_DEVICE &&
		    !device_digest_at(prover->machine, flow->inputs[i].physical_address))
			return true;
	return false;
}

/* Whether to take a task's backtrace. That loads debugging information, so idle tasks get none. */
static bool is_worth_locating(const struct loop_prover *prover)
{
	const struct endless_loop *loop = &prover->loop;

	return !(loop->sr & (SR_DME | SR_IME)) &&
	       (loop->waits ? loop->awaited.kind == INPUT_DEVICE : prover->locates_any_task);
}

static void conclude(struct loop_prover *prover)
{
	bool tick_matters = !prover->loop.under_tick && prover->loop.timer_runs &&
			    (prover->loop.sr & SR_TEE || reads_timer(&prover->flow));

	/* The debug unit's counters may raise a trap after any number of iterations. */
	if (reads_outside(prover) || cpu_spr(prover->machine->cpu, SPR_DMR2)) {
		prover->stage = PROOF_FAILED;
		return;
	}
	find_awaited(prover);
	prover->tick_preempts = tick_matters && prover->loop.sr & SR_TEE;
	if (prover->tick_preempts)
		enter(prover, is_worth_locating(prover) ? PROOF_LOCATING : PROOF_TASK_PROVED);
	else
		enter(prover, tick_matters ? PROOF_FAILED : PROOF_LOCATING);
}

void prover_widen(struct loop_prover *prover)
{
	prover_start_under_tick(prover, prover->head, false);
}

static void finish_iteration(struct loop_prover *prover)
{
	bool held = assumptions_held(prover);

	prover->proofs = held ? prover->proofs + 1 : 0;
	prover->steps = prover->visits = 0;
	flow_mark(&prover->flow);
	if (prover->proofs == (prover->loop.under_tick ? PROOFS_UNDER_TICK : 2))
		conclude(prover);
	else if (!held && ++prover->revisions == MOST_REVISIONS)
		prover->stage = PROOF_FAILED;
}

static void visit(struct loop_prover *prover)
{
	prover->visits++;
	if (prover->loop.under_tick)
		await_next_visit(prover);
	if (prover->stage == PROOF_WARMING)
		start_measuring(prover);
	else if (prover->stage == PROOF_MEASURING)
		measure(prover);
	else if (prover->visits == prover->visits_per_iteration)
		finish_iteration(prover);
}

static void locate(struct loop_prover *prover, const struct step_report *step)
{
	struct endless_loop *loop = &prover->loop;

	if (cpu_pc(prover->machine->cpu) != (loop->waits ? loop->awaited.pc : prover->head))
		return;
	loop->backtrace = findings_backtrace(prover->machine);
	/* Empty memory is a loop of two words, which was entered at the first. */
	if (!step->insn.word && step->pc + 4 == loop->backtrace.pcs[0])
		loop->backtrace.pcs[0] = step->pc;
	loop->stack_pointer = cpu_gpr(prover->machine->cpu, STACK_POINTER);
	prover->stage = prover->tick_preempts ? PROOF_TASK_PROVED : PROOF_PROVED;
}

/* Whether a delay slot follows. Zero words do not count: each is a jump in another's slot. */
static bool has_slot_to_come(const struct step_report *step)
{
	return insn_is_jump(&step->insn) && step->insn.word;
}

static bool is_doze(const struct step_report *step, const struct cpu *cpu)
{
	return step->insn.opcode == OP_mtspr && step->address == SPR_PMR &&
	       cpu_spr(cpu, SPR_PMR) & (PMR_DOZE | PMR_SLEEP);
}

static void note_doze(struct loop_prover *prover, const struct step_report *step)
{
	if (prover->loop.under_tick || !cpu_timer_is_armed(prover->machine->cpu))
		prover->loop.dozes = true;
	else
		prover_start_under_tick(prover, step->pc, true);
}

static void reach_step_limit(struct loop_prover *prover)
{
	if (prover->stage == PROOF_MEASURING && !prover->loop.under_tick)
		start_proving(prover);
	else
		prover->stage = PROOF_FAILED;
}

static bool tracks_races(const struct loop_prover *prover)
{
	return prover->loop.under_tick &&
	       (prover->stage == PROOF_MEASURING || prover->stage == PROOF_PROVING);
}

/*
 * Tracks one step. Under the tick a zero word fails the proof, since ticks move a task up through
 * empty memory until it comes to code.
 */
static bool track(struct loop_prover *prover, const struct step_report *step)
{
	return flow_track(&prover->flow, step) &&
	       (!tracks_races(prover) || (step->insn.word && races_track(&prover->flow, step)));
}

void prover_step(struct loop_prover *prover, const struct step_report *step)
{
	const struct machine *machine = prover->machine;
	bool under_tick = prover->loop.under_tick;

	prover->steps++;
	prover->loop.sr |= cpu_spr(machine->cpu, SPR_SR);
	prover->loop.timer_runs |= cpu_timer_is_armed(machine->cpu);
	prover->loop.branches |= insn_info(&step->insn)->timing == TIMING_BRANCH ||
				 insn_info(&step->insn)->timing == TIMING_JR;
	if (step->insn.opcode == OP_rfe)
		prover->flow.in_interrupt = false;
	if (!track(prover, step) || machine->clock.now > prover->deadline) {
		prover->stage = PROOF_FAILED;
	} else if (prover->steps > prover->step_limit) {
		reach_step_limit(prover);
	} else if (prover->stage == PROOF_LOCATING) {
		locate(prover, step);
	} else if (prover->stage == PROOF_WARMING && !under_tick) {
		prover->head = step->pc;
		if (prover->steps > prover->step_limit / 2 && !has_slot_to_come(step))
			start_measuring(prover);
	} else if (step->pc == prover->head && (prover->ticked || !under_tick)) {
		visit(prover);
	}
	if (prover_is_running(prover) && prover->stage != PROOF_TASK_PROVED &&
	    is_doze(step, machine->cpu))
		note_doze(prover, step);
}

void prover_exception(struct loop_prover *prover, const struct exception_entry *entry)
{
	bool is_tick = entry->vector == VECTOR_TICK;
	bool is_interrupt = is_tick || entry->vector == VECTOR_INTERRUPT;
	bool is_new_request = is_interrupt && entry->requested_at >= prover->started_at;

	if (is_new_request && !(is_tick && prover->loop.under_tick))
		prover->stage = PROOF_FAILED;
	prover->loop.takes_exceptions = true;
	prover->ticked |= is_tick;
	prover->flow.in_interrupt |= is_interrupt;
	flow_track_exception(&prover->flow);
	if (tracks_races(prover))
		races_track_exception(&prover->flow, is_interrupt);
}
