#include "cpu/core/debug_unit.h"

#include "cpu/core/compute.h"
#include "cpu/core/internal.h"
#include "cpu/core/step.h"

enum dcr_fields {
	DCR_PRESENT = 1 << 0,
	DCR_CONDITION_SHIFT = 1,
	DCR_SIGNED = 1 << 4,
	DCR_SUBJECT_SHIFT = 5,
	DCR_WRITABLE = 0xfe,
};

enum dmr1_fields { DMR1_STEP = 1 << 22, DMR1_BRANCH = 1 << 23, DMR1_WRITABLE = 0xcfffff };
enum dmr2_fields { DMR2_ASSIGN_SHIFT = 2, DMR2_BREAK_SHIFT = 12, DMR2_STATUS_SHIFT = 22 };
enum { WATCHPOINT_MASK = 0x3ff, COUNTER_ENABLES = 3, COUNT_MASK = 0xffff, VECTOR_BITS = 0x3fff };
enum chain_mode { CHAIN_NONE, CHAIN_AND, CHAIN_OR };

enum dcr_condition { IF_EQUAL = 1, IF_LESS, IF_NOT_GREATER, IF_GREATER, IF_NOT_LESS, IF_UNEQUAL };

enum dcr_subject {
	FETCH_ADDRESS = 1,
	LOAD_ADDRESS,
	STORE_ADDRESS,
	LOAD_DATA,
	STORE_DATA,
	ANY_ADDRESS,
	ANY_DATA,
	SUBJECT_COUNT,
};

/* The addresses and data of one instruction that a DCR can select for comparison. */
struct comparands {
	bool offered[SUBJECT_COUNT];
	uint32_t values[SUBJECT_COUNT];
};

struct match_result {
	uint32_t breakpoints; /* a bit for each watchpoint that asks for a trap */
	uint32_t dwcr[DEBUG_COUNTERS];
};

void debug_unit_attach(struct cpu *cpu)
{
	FOR_EACH_CORE (core, cpu)
		core->debug_unit.present = true;
}

uint32_t debug_unit_held_vector(const struct cpu *cpu)
{
	return cpu->debug_unit.held_vector;
}

void debug_unit_update(struct debug_unit *unit)
{
	bool watching = unit->dmr2 & (WATCHPOINT_MASK << DMR2_BREAK_SHIFT | COUNTER_ENABLES);
	bool tracing = unit->dmr1 & (DMR1_STEP | DMR1_BRANCH);

	if (!tracing) {
		unit->handler_depth = 0;
		unit->trace_due = false;
	}
	unit->active = watching || tracing || unit->held_vector;
}

uint32_t debug_unit_read(const struct debug_unit *unit, uint32_t number)
{
	if (!unit->present)
		return 0;
	if (number - SPR_DVR0 < DEBUG_PAIRS)
		return unit->dvr[number - SPR_DVR0];
	if (number - SPR_DCR0 < DEBUG_PAIRS)
		return unit->dcr[number - SPR_DCR0] | DCR_PRESENT;
	if (number - SPR_DWCR0 < DEBUG_COUNTERS)
		return unit->dwcr[number - SPR_DWCR0];
	if (number == SPR_DMR1 || number == SPR_DMR2)
		return number == SPR_DMR1 ? unit->dmr1 : unit->dmr2;
	if (number == SPR_DSR || number == SPR_DRR)
		return number == SPR_DSR ? unit->dsr : unit->drr;
	return 0;
}

void debug_unit_write(struct debug_unit *unit, uint32_t number, uint32_t value)
{
	if (!unit->present)
		return;
	if (number - SPR_DVR0 < DEBUG_PAIRS) {
		unit->dvr[number - SPR_DVR0] = value;
	} else if (number - SPR_DCR0 < DEBUG_PAIRS) {
		unit->dcr[number - SPR_DCR0] = value & DCR_WRITABLE;
	} else if (number - SPR_DWCR0 < DEBUG_COUNTERS) {
		unit->dwcr[number - SPR_DWCR0] = value;
	} else if (number == SPR_DMR1) {
		unit->dmr1 = value & DMR1_WRITABLE;
		unit->guest_traces = false;
	} else if (number == SPR_DMR2) {
		unit->dmr2 = value & (unit->dmr2 | ((1U << DMR2_STATUS_SHIFT) - 1));
	} else if (number == SPR_DSR) {
		unit->dsr = value & VECTOR_BITS;
	} else if (number == SPR_DRR) {
		unit->drr = value & VECTOR_BITS;
	}
	debug_unit_update(unit);
}

static void offer(struct comparands *inputs, enum dcr_subject subject, uint32_t value)
{
	inputs->offered[subject] = true;
	inputs->values[subject] = value;
}

/* The values that are known before the instruction runs. */
static struct comparands comparands_of(const struct cpu *cpu, const struct insn *insn)
{
	struct comparands inputs = { 0 };
	uint8_t access = insn_access(insn);
	uint32_t address = cpu->gpr[insn->a] + insn->immediate;

	offer(&inputs, FETCH_ADDRESS, cpu->pc);
	if (access) {
		offer(&inputs, access & ACCESS_WRITE ? STORE_ADDRESS : LOAD_ADDRESS, address);
		offer(&inputs, ANY_ADDRESS, address);
	}
	if (access & ACCESS_WRITE) {
		offer(&inputs, STORE_DATA, alu_extend(insn_datum(insn), cpu->gpr[insn->b]));
		offer(&inputs, ANY_DATA, inputs.values[STORE_DATA]);
	}
	return inputs;
}

static bool matches(uint32_t dcr, uint32_t dvr, const struct comparands *inputs)
{
	enum dcr_subject subject = dcr >> DCR_SUBJECT_SHIFT & 7;
	uint32_t bias = dcr & DCR_SIGNED ? 1U << 31 : 0;
	uint32_t value = inputs->values[subject] ^ bias;
	uint32_t bound = dvr ^ bias;
	const bool results[8] = {
		[IF_EQUAL] = value == bound,	   [IF_LESS] = (value < bound),
		[IF_NOT_GREATER] = value <= bound, [IF_GREATER] = (value > bound),
		[IF_NOT_LESS] = value >= bound,	   [IF_UNEQUAL] = value != bound,
	};

	return inputs->offered[subject] && results[dcr >> DCR_CONDITION_SHIFT & 7];
}

/* The bit of watchpoint `index` if it fires, chained to `other` as DMR1 says. */
static uint32_t chain(uint32_t dmr1, uint32_t index, bool match, bool other)
{
	enum chain_mode how = dmr1 >> 2 * index & 3;

	if (how == CHAIN_AND)
		match = match && other;
	else if (how == CHAIN_OR)
		match = match || other;
	return (uint32_t)match << index;
}

/* Counts the instruction once if any of the counter's watchpoints fired. True at the match. */
static bool count(uint32_t dmr2, uint32_t counter, uint32_t watchpoints, uint32_t *dwcr)
{
	uint32_t assigned = counter ? dmr2 >> DMR2_ASSIGN_SHIFT : ~dmr2 >> DMR2_ASSIGN_SHIFT;

	if (!(dmr2 >> counter & 1) || !(watchpoints & assigned))
		return false;
	*dwcr = (*dwcr & ~COUNT_MASK) | ((*dwcr + 1) & COUNT_MASK);
	return (*dwcr & COUNT_MASK) == *dwcr >> 16;
}

/* Finds the watchpoints that fire. Pairs 0 and 4 chain to the external one, which never fires. */
static struct match_result evaluate(const struct debug_unit *unit, const struct comparands *inputs)
{
	enum { HALF = DEBUG_PAIRS / 2 };
	struct match_result result = { .dwcr = { unit->dwcr[0], unit->dwcr[1] } };
	uint32_t fired = 0;

	for (uint32_t i = 0; i < DEBUG_PAIRS; i++)
		fired |= chain(unit->dmr1, i, matches(unit->dcr[i], unit->dvr[i], inputs),
			       i % HALF && fired >> (i - 1) & 1);
	for (uint32_t i = 0; i < DEBUG_COUNTERS; i++)
		fired |= chain(unit->dmr1, DEBUG_PAIRS + i,
			       count(unit->dmr2, i, fired, &result.dwcr[i]),
			       fired >> (HALF * i + HALF - 1) & 1);
	result.breakpoints = fired & unit->dmr2 >> DMR2_BREAK_SHIFT & WATCHPOINT_MASK;
	return result;
}

static void commit(struct cpu *cpu, struct attempt *attempt, const struct match_result *result)
{
	struct debug_unit *unit = &cpu->debug_unit;

	for (uint32_t i = 0; i < DEBUG_COUNTERS; i++) {
		if (unit->dwcr[i] != result->dwcr[i])
			disturb_idle(cpu);
		unit->dwcr[i] = result->dwcr[i];
	}
	unit->dmr2 |= result->breakpoints << DMR2_STATUS_SHIFT;
	if (result->breakpoints)
		raise_exception(attempt, VECTOR_TRAP, 0);
}

static bool resumes_after(const struct cpu *cpu, enum vector vector)
{
	return cpu->debug_unit.held_vector == vector && cpu->debug_unit.held_pc == cpu->pc;
}

bool debug_unit_holds_instruction(const struct cpu *cpu)
{
	enum vector held = cpu->debug_unit.held_vector;

	return held && !vector_is_interrupt(held) && resumes_after(cpu, held);
}

/* Runs an instruction under the watchpoints. One that faults counts only when it is run again. */
static void run_watched(struct cpu *cpu, struct attempt *attempt,
			void (*run)(struct cpu *cpu, struct attempt *attempt))
{
	struct insn *insn = &attempt->timed.insn;
	struct comparands inputs = comparands_of(cpu, insn);
	struct match_result result = evaluate(&cpu->debug_unit, &inputs);
	uint32_t destination = cpu->gpr[insn->d];

	if (result.breakpoints) {
		insn->opcode = OP_trap;
		commit(cpu, attempt, &result);
		return;
	}
	run(cpu, attempt);
	if (attempt->timed.flags & BLOCK_DATA_FAULT)
		return;
	if (attempt->access & ACCESS_READ) {
		offer(&inputs, LOAD_DATA, cpu->gpr[insn->d]);
		offer(&inputs, ANY_DATA, cpu->gpr[insn->d]);
		result = evaluate(&cpu->debug_unit, &inputs);
	}
	if (result.breakpoints) {
		cpu->gpr[insn->d] = destination;
		attempt->timed.accessed = false;
		attempt->timed.flags |= BLOCK_DATA_FAULT;
	}
	commit(cpu, attempt, &result);
}

void debug_unit_run(struct cpu *cpu, struct attempt *attempt,
		    void (*run)(struct cpu *cpu, struct attempt *attempt))
{
	enum vector held = cpu->debug_unit.held_vector;

	/* Range and FP exceptions come after the result is written, which must not happen twice. */
	if ((held == VECTOR_RANGE || held == VECTOR_FLOATING_POINT) && resumes_after(cpu, held))
		raise_exception(attempt, held, 0);
	else if (!resumes_after(cpu, VECTOR_TRAP))
		run_watched(cpu, attempt, run);
	else if (attempt->timed.insn.opcode == OP_trap)
		attempt->timed.insn.opcode = OP_nop;
	else
		run(cpu, attempt);
}

static void stall(struct cpu *cpu, enum vector vector)
{
	cpu->debug_unit.drr |= vector_bit(vector);
	cpu->debug_unit.stalled = true;
	disturb_idle(cpu);
	cpu_halt(cpu);
}

bool debug_unit_holds(struct cpu *cpu, enum vector vector)
{
	struct debug_unit *unit = &cpu->debug_unit;
	bool holds = unit->dsr & vector_bit(vector) && !resumes_after(cpu, vector);

	unit->held_vector = holds ? vector : 0;
	unit->held_pc = cpu->pc;
	if (holds)
		stall(cpu, vector);
	else if (unit->handler_depth || (vector == VECTOR_TRAP && unit->guest_traces))
		unit->handler_depth++;
	debug_unit_update(unit);
	return holds;
}

/*
 * Stalls or traps after a traced instruction. A trap waits until the delay slot has run, or it
 * would return to the jump and repeat for ever.
 */
static void trace(struct cpu *cpu, const struct insn *insn)
{
	struct debug_unit *unit = &cpu->debug_unit;
	bool due = unit->trace_due || unit->dmr1 & DMR1_STEP ||
		   (unit->dmr1 & DMR1_BRANCH && insn_is_jump(insn));
	bool stalls = !unit->guest_traces || unit->dsr & vector_bit(VECTOR_TRAP);

	unit->trace_due = due && !stalls && cpu->in_delay_slot;
	if (!due || unit->trace_due)
		return;
	if (stalls) {
		stall(cpu, VECTOR_TRAP);
	} else {
		disturb_idle(cpu);
		exception_enter(cpu, VECTOR_TRAP, 0, 0);
	}
}

void debug_unit_finish(struct cpu *cpu, const struct attempt *attempt)
{
	struct debug_unit *unit = &cpu->debug_unit;
	const struct timed_insn *timed = &attempt->timed;

	if (unit->stalled)
		return;
	unit->held_vector = 0;
	if (timed->insn.opcode == OP_mtspr && timed->spr == SPR_DMR1)
		unit->guest_traces = true;
	else if (unit->handler_depth)
		unit->handler_depth -= timed->insn.opcode == OP_rfe;
	else if (!timed->exception || !unit->guest_traces)
		trace(cpu, &timed->insn);
	debug_unit_update(unit);
}
