#include "tools/check/hangs/survey.h"

#include "cpu/core/interrupts.h"
#include "cpu/core/spr.h"
#include "cpu/core/tick.h"
#include "tools/check/hangs/devices.h"
#include "tools/check/hangs/races.h"

enum { MOST_REVISIONS = 24 };
enum { TICKS_TO_MEASURE = 4, PROOFS_UNDER_TICK = 12, TICKS_A_VISIT = 8 };

/* Between two visits, for a guest that sleeps when it has nothing to do. */
enum { DOZER_PATIENCE = 1 << 14 };

static void enter(struct survey *survey, enum survey_stage stage)
{
	survey->stage = stage;
	survey->steps = survey->visits = 0;
}

void survey_start(struct survey *survey, struct machine *machine, uint64_t patience)
{
	survey->machine = machine;
	survey->patience = patience;
	survey->started_at = machine->clock.now;
	survey->deadline = NEVER;
	survey->loop = (struct endless_loop){ 0 };
	flow_start(&survey->flow, machine);
	enter(survey, SURVEY_WARMING);
}

static bool timer_is_armed(const struct machine *machine)
{
	for (const struct event *event = machine->clock.first; event; event = event->next)
		if (cpu_owns_event(machine->cpu, event))
			return true;
	return false;
}

static void await_next_visit(struct survey *survey)
{
	const struct machine *machine = survey->machine;
	uint64_t period = (cpu_spr(machine->cpu, SPR_TTMR) & TTMR_PERIOD) + 1;

	survey->ticked = false;
	survey->deadline = machine->clock.now + TICKS_A_VISIT * period;
	survey->steps = 0;
}

/* A kernel with virtual memory, or a timer that it sets anew each time, always has plans. */
void survey_start_under_tick(struct survey *survey, uint32_t anchor, bool dozes)
{
	const struct cpu *cpu = survey->machine->cpu;
	uint32_t ttmr = cpu_spr(cpu, SPR_TTMR);

	survey_start(survey, survey->machine, dozes ? DOZER_PATIENCE : NEVER);
	survey->anchor = anchor;
	survey->loop.under_tick = true;
	await_next_visit(survey);
	if (ttmr >> TTMR_MODE_SHIFT != TICK_RESTART || cpu_spr(cpu, SPR_SR) & (SR_DME | SR_IME) ||
	    devices_are_busy(survey->machine))
		survey->stage = SURVEY_FAILED;
}

static void start_measuring(struct survey *survey)
{
	survey->fewest_changes = UINT32_MAX;
	flow_mark(&survey->flow);
	races_start(&survey->flow);
	enter(survey, SURVEY_MEASURING);
}

/* Starts a lap of the proof. Only what that lap reads counts as a source. */
static void start_proving(struct survey *survey)
{
	struct flow *flow = &survey->flow;

	flow->source_count = 0;
	survey->loop.sr = 0;
	survey->loop.branches = survey->loop.takes_exceptions = false;
	survey->loop.timer_runs = timer_is_armed(survey->machine);
	for (uint32_t i = 0; i < flow->cell_count; i++)
		flow->cells[i].tag.origin.bits = 0;
	survey->devices_digest = devices_digest(survey->machine);
	survey->proofs = survey->revisions = 0;
	flow_mark(flow);
	enter(survey, survey->fewest_changes == UINT32_MAX ? SURVEY_FAILED : SURVEY_PROVING);
}

/* Of equally good visits the last is taken: before it, an inner loop may not have come round. */
static void measure(struct survey *survey)
{
	struct flow *flow = &survey->flow;
	uint32_t changes = 0;

	for (uint32_t i = 0; i < flow->cell_count; i++)
		changes += flow_changes(flow, &flow->cells[i]) != 0;
	if (changes <= survey->fewest_changes) {
		survey->fewest_changes = changes;
		survey->visits_a_lap = survey->visits;
		for (uint32_t i = 0; i < flow->cell_count; i++)
			flow->cells[i].assumed = flow_changes(flow, &flow->cells[i]);
	}
	if (!changes || (survey->loop.under_tick && survey->visits == TICKS_TO_MEASURE))
		start_proving(survey);
}

/* Whole bytes, so that few revisions reach every bit of a saved context. */
static uint32_t widen(const struct cell *cell, uint32_t bits)
{
	if (cell->is_spr && (cell->address == SPR_SR || cell->address == SPR_ESR))
		return bits;
	for (uint32_t byte = 0xff; byte; byte <<= 8)
		bits |= bits & byte ? byte : 0;
	return bits;
}

/* False if more has changed than was assumed. It is assumed from now on. */
static bool assumptions_held(struct survey *survey)
{
	struct flow *flow = &survey->flow;
	bool held = true;

	for (struct cell *cell = flow->cells; cell < flow->cells + flow->cell_count; cell++) {
		uint32_t changes = flow_changes(flow, cell);

		survey->loop.counts |= changes != 0;
		if ((changes | cell->tag.unsteady) & ~cell->assumed) {
			cell->assumed |= widen(cell, changes) | cell->tag.unsteady;
			held = false;
		}
	}
	return held;
}

/* A device says more than an SPR, and that more than a variable. */
static void find_awaited(struct survey *survey)
{
	struct endless_loop *loop = &survey->loop;
	const struct flow *flow = &survey->flow;

	for (const struct source *at = flow->sources; at < flow->sources + flow->source_count;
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
	for (uint32_t i = 0; i < flow->source_count; i++)
		if (flow->sources[i].kind == SOURCE_SPR && flow->sources[i].address == SPR_TTMR)
			return true;
	for (uint32_t i = 0; i < flow->cell_count; i++)
		if (flow->cells[i].is_spr &&
		    flow->cells[i].address >> SPR_GROUP_SHIFT == GROUP_TICK)
			return true;
	return false;
}

static bool reads_outside(const struct survey *survey)
{
	const struct flow *flow = &survey->flow;

	for (uint32_t i = 0; i < flow->source_count; i++)
		if (flow->sources[i].kind == SOURCE_DEVICE &&
		    !device_digest_at(survey->machine, flow->sources[i].physical_address))
			return true;
	return false;
}

/* A backtrace needs the debugging information, which an idle task should not cause to be read. */
static bool is_worth_locating(const struct survey *survey)
{
	const struct endless_loop *loop = &survey->loop;

	return !(loop->sr & (SR_DME | SR_IME)) &&
	       (loop->waits ? loop->awaited.kind == SOURCE_DEVICE : survey->locates_any_task);
}

static void conclude(struct survey *survey)
{
	bool tick_matters = !survey->loop.under_tick && survey->loop.timer_runs &&
			    (survey->loop.sr & SR_TEE || reads_timer(&survey->flow));

	/* The debug unit's counters may raise a trap after any number of laps. */
	if (reads_outside(survey) || cpu_spr(survey->machine->cpu, SPR_DMR2)) {
		survey->stage = SURVEY_FAILED;
		return;
	}
	find_awaited(survey);
	survey->tick_preempts = tick_matters && survey->loop.sr & SR_TEE;
	if (survey->tick_preempts)
		enter(survey, is_worth_locating(survey) ? SURVEY_LOCATING : SURVEY_TASK_PROVED);
	else
		enter(survey, tick_matters ? SURVEY_FAILED : SURVEY_LOCATING);
}

void survey_widen(struct survey *survey)
{
	survey_start_under_tick(survey, survey->anchor, false);
}

static void finish_lap(struct survey *survey)
{
	bool held = assumptions_held(survey);

	survey->proofs = held ? survey->proofs + 1 : 0;
	survey->steps = survey->visits = 0;
	flow_mark(&survey->flow);
	if (survey->proofs == (survey->loop.under_tick ? PROOFS_UNDER_TICK : 2))
		conclude(survey);
	else if (!held && ++survey->revisions == MOST_REVISIONS)
		survey->stage = SURVEY_FAILED;
}

static void visit(struct survey *survey)
{
	survey->visits++;
	if (survey->loop.under_tick)
		await_next_visit(survey);
	if (survey->stage == SURVEY_WARMING)
		start_measuring(survey);
	else if (survey->stage == SURVEY_MEASURING)
		measure(survey);
	else if (survey->visits == survey->visits_a_lap)
		finish_lap(survey);
}

static void locate(struct survey *survey, const struct step_report *step)
{
	struct endless_loop *loop = &survey->loop;

	if (cpu_pc(survey->machine->cpu) != (loop->waits ? loop->awaited.pc : survey->anchor))
		return;
	loop->trail = findings_trail(survey->machine, NULL);
	/* Empty memory is a loop of two words, which was entered at the first. */
	if (!step->insn.word && step->pc + 4 == loop->trail.pcs[0])
		loop->trail.pcs[0] = step->pc;
	loop->stack_pointer = cpu_gpr(survey->machine->cpu, 1);
	survey->stage = survey->tick_preempts ? SURVEY_TASK_PROVED : SURVEY_PROVED;
}

/* In empty memory every word is a jump, and lies in the slot of another. */
static bool has_slot_to_come(const struct step_report *step)
{
	return insn_is_jump(&step->insn) && step->insn.word;
}

static bool is_doze(const struct step_report *step, const struct cpu *cpu)
{
	return step->insn.opcode == OP_mtspr && step->address == SPR_PMR &&
	       cpu_spr(cpu, SPR_PMR) & (PMR_DOZE | PMR_SLEEP);
}

static void note_doze(struct survey *survey, const struct step_report *step)
{
	if (survey->loop.under_tick || !timer_is_armed(survey->machine))
		survey->loop.dozes = true;
	else
		survey_start_under_tick(survey, step->pc, true);
}

static void run_out_of_patience(struct survey *survey)
{
	if (survey->stage == SURVEY_MEASURING && !survey->loop.under_tick)
		start_proving(survey);
	else
		survey->stage = SURVEY_FAILED;
}

static bool minds_races(const struct survey *survey)
{
	return survey->loop.under_tick &&
	       (survey->stage == SURVEY_MEASURING || survey->stage == SURVEY_PROVING);
}

/* Ticks move a task up through empty memory, until it comes to code. */
static bool follow(struct survey *survey, const struct step_report *step)
{
	return flow_follow(&survey->flow, step) &&
	       (!minds_races(survey) || (step->insn.word && races_follow(&survey->flow, step)));
}

void survey_step(struct survey *survey, const struct step_report *step)
{
	const struct machine *machine = survey->machine;
	bool under_tick = survey->loop.under_tick;

	survey->steps++;
	survey->loop.sr |= cpu_spr(machine->cpu, SPR_SR);
	survey->loop.timer_runs |= timer_is_armed(machine);
	survey->loop.branches |= insn_info(&step->insn)->timing == TIMING_BRANCH ||
				 insn_info(&step->insn)->timing == TIMING_JR;
	if (step->insn.opcode == OP_rfe)
		survey->flow.in_interrupt = false;
	if (!follow(survey, step) || machine->clock.now > survey->deadline) {
		survey->stage = SURVEY_FAILED;
	} else if (survey->steps > survey->patience) {
		run_out_of_patience(survey);
	} else if (survey->stage == SURVEY_LOCATING) {
		locate(survey, step);
	} else if (survey->stage == SURVEY_WARMING && !under_tick) {
		survey->anchor = step->pc;
		if (survey->steps > survey->patience / 2 && !has_slot_to_come(step))
			start_measuring(survey);
	} else if (step->pc == survey->anchor && (survey->ticked || !under_tick)) {
		visit(survey);
	}
	if (survey_is_running(survey) && survey->stage != SURVEY_TASK_PROVED &&
	    is_doze(step, machine->cpu))
		note_doze(survey, step);
}

void survey_exception(struct survey *survey, const struct exception_entry *entry)
{
	bool is_tick = entry->vector == VECTOR_TICK;
	bool is_interrupt = is_tick || entry->vector == VECTOR_INTERRUPT;
	bool is_new_request = is_interrupt && entry->requested_at >= survey->started_at;

	if (is_new_request && !(is_tick && survey->loop.under_tick))
		survey->stage = SURVEY_FAILED;
	survey->loop.takes_exceptions = true;
	survey->ticked |= is_tick;
	survey->flow.in_interrupt |= is_interrupt;
	flow_follow_exception(&survey->flow);
	if (minds_races(survey))
		races_follow_exception(&survey->flow, is_interrupt);
}
