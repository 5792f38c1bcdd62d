/* The hash table of cells (flow.h): the registers and memory words that the loop writes. */
#include <string.h>

#include "cpu/isa/spr.h"
#include "tools/check/hangs/flow.h"

struct flow_cell *flow_find_cell(struct flow *flow, uint32_t address, bool is_spr, bool adds)
{
	uint32_t slot = address * 0x9e3779b1U >> 22;

	for (; flow->slots[slot]; slot = (slot + 1) % FLOW_SLOTS) {
		struct flow_cell *cell = &flow->cells[flow->slots[slot] - 1];

		if (cell->address == address && cell->is_spr == is_spr)
			return cell;
	}
	if (!adds)
		return NULL;
	if (flow->cell_count == FLOW_CELLS) {
		flow->failed = true;
		return NULL;
	}
	flow->cells[flow->cell_count] = (struct flow_cell){ .address = address, .is_spr = is_spr };
	flow->slots[slot] = (uint16_t)++flow->cell_count;
	return &flow->cells[flow->cell_count - 1];
}

void flow_start(struct flow *flow, const struct machine *machine)
{
	static const uint32_t specials[] = { SPR_SR, SPR_EPCR, SPR_EEAR, SPR_ESR };

	memset(flow, 0, offsetof(struct flow, cells));
	flow->machine = machine;
	for (uint32_t i = 0; i < GPR_COUNT; i++) {
		flow->gpr[i] = cpu_gpr(machine->cpu, i);
		flow_find_cell(flow, SPR_GPR0 + i, true, true);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(specials); i++)
		flow_find_cell(flow, specials[i], true, true);
}

uint32_t flow_value(const struct flow *flow, const struct flow_cell *cell)
{
	if (cell < flow->cells + GPR_COUNT)
		return flow->gpr[cell - flow->cells];
	return cell->is_spr ? cpu_spr(flow->machine->cpu, cell->address)
			    : bus_peek(&flow->machine->bus, cell->address, WIDTH_32);
}

void flow_mark(struct flow *flow)
{
	for (struct flow_cell *cell = flow->cells; cell < flow->cells + flow->cell_count; cell++) {
		cell->marked = true;
		cell->value_at_mark = flow_value(flow, cell);
		cell->tag.varying = cell->assumed;
	}
}

uint32_t flow_changes(const struct flow *flow, const struct flow_cell *cell)
{
	return cell->marked ? flow_value(flow, cell) ^ cell->value_at_mark : ALL_BITS;
}
