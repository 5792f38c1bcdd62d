#include "tools/check/hangs/races.h"

#include "cpu/isa/spr.h"

/* The bits of flow_cell.races: for whom the cell's value races with the tick (races.h). */
enum {
	RACES_HANDLER = 1, /* only for a handler: a copy of the interrupted code's state */
	RACES_ALL = 2,
};

void races_start(struct flow *flow)
{
	for (struct flow_cell *cell = flow->cells; cell < flow->cells + flow->cell_count; cell++) {
		cell->last_value = flow_value(flow, cell);
		cell->has_last_value = true;
	}
}

static bool is_in_handler(const struct flow *flow)
{
	return flow->in_interrupt && !(cpu_spr(flow->machine->cpu, SPR_SR) & SR_TEE);
}

static void write_cell(struct flow *flow, struct flow_cell *cell, uint8_t races)
{
	uint32_t value = flow_value(flow, cell);

	if (cell->has_last_value && value != cell->last_value) {
		cell->changes = true;
		cell->task_changes |= !is_in_handler(flow);
	}
	cell->last_value = value;
	cell->has_last_value = true;
	cell->races = races;
}

static bool is_relied_on(const struct flow *flow, uint8_t races)
{
	return !(races & (is_in_handler(flow) ? RACES_HANDLER | RACES_ALL : RACES_ALL));
}

/* The races of a value that is computed from others, and so is no longer a copy. */
static uint8_t derive(const struct flow *flow, uint8_t races)
{
	return is_relied_on(flow, races) ? 0 : RACES_ALL;
}

static void track_access(struct flow *flow, const struct step_report *step)
{
	const struct insn *insn = &step->insn;
	struct flow_cell *word = flow_find_cell(flow, step->physical_address & ~3U, false, false);
	bool on_stack = insn->a == STACK_POINTER || insn->a == FRAME_POINTER;
	uint8_t races = derive(flow, flow->cells[insn->a].races);

	if (step->access & ACCESS_READ) {
		if (word && !on_stack && !is_in_handler(flow) && (word->changes || word->races))
			races = RACES_ALL;
		write_cell(flow, &flow->cells[insn->d], races | (word ? word->races : 0));
	} else if (word) {
		races |= step->access & ACCESS_32 ? 0 : word->races;
		write_cell(flow, word, races | flow->cells[insn->b].races);
	}
}

static bool track_system(struct flow *flow, const struct step_report *step, enum system kind)
{
	const struct insn *insn = &step->insn;
	struct flow_cell *spr = flow_find_cell(flow, step->address, true, false);

	if (kind == SYSTEM_FROM_SPR) {
		bool sees_tick_come = step->address == SPR_TTMR && !is_in_handler(flow);

		write_cell(flow, &flow->cells[insn->d],
			   (spr ? spr->races : 0) | (sees_tick_come ? RACES_ALL : 0));
	} else if (kind == SYSTEM_TO_SPR && spr) {
		spr->races = flow->cells[insn->b].races;
		return step->address >> SPR_GROUP_SHIFT != GROUP_TICK ||
		       is_relied_on(flow, spr->races);
	} else if (kind == SYSTEM_RETURN) {
		flow->cells[CELL_SR].races = flow->cells[CELL_ESR].races;
		return !(flow->cells[CELL_EPCR].races & RACES_ALL);
	}
	return true;
}

static bool is_move(const struct insn *insn)
{
	return (insn->opcode == OP_or && (insn->b == insn->a || !insn->b)) ||
	       ((insn->opcode == OP_ori || insn->opcode == OP_addi) && !insn->immediate);
}

bool races_track(struct flow *flow, const struct step_report *step)
{
	const struct insn *insn = &step->insn;
	const struct insn_info *info = insn_info(insn);
	struct flow_cell *flag = &flow->cells[CELL_SR];
	uint8_t operands = 0;

	_Static_assert((int)CELL_SR == FLAG_REGISTER, "a register set's bits number the cells");
	for (uint64_t read = insn_reads(insn); read; read &= read - 1)
		operands |= flow->cells[__builtin_ctzll(read)].races;
	if (step->exception)
		return true;
	if (info->opclass == OPCLASS_SYSTEM)
		return track_system(flow, step, info->variant);
	if (insn_is_jump(insn)) {
		if (insn_registers_written(insn))
			write_cell(flow, &flow->cells[LINK_REGISTER], 0);
		return is_relied_on(flow, operands);
	}
	if (step->access)
		track_access(flow, step);
	else if (info->opclass == OPCLASS_COMPARE)
		flag->races = derive(flow, operands);
	else if (info->format & OPERAND_D)
		write_cell(flow, &flow->cells[insn->d],
			   is_move(insn) ? operands : derive(flow, operands));
	/* The flag of l.swa races with the tick, since an exception drops the reservation. */
	if (insn->opcode == OP_swa)
		flag->races = RACES_ALL;
	return true;
}

void races_track_exception(struct flow *flow, bool is_interrupt)
{
	flow->cells[CELL_ESR].races = flow->cells[CELL_SR].races;
	flow->cells[CELL_EPCR].races = 0;
	for (uint32_t i = 0; is_interrupt && i < flow->cell_count; i++)
		if (i == CELL_EPCR || i == CELL_ESR || flow->cells[i].task_changes)
			flow->cells[i].races |= RACES_HANDLER;
	flow->cells[STACK_POINTER].races = 0;
}
