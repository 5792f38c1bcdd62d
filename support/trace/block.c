#include "support/trace/block.h"

#include "cpu/isa/decode.h"

uint32_t trace_block_access_count(const struct trace_block *block)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < block->insn_count; i++)
		count += block->accesses[i] != 0;
	return count;
}

bool trace_block_marks_phase(const struct trace_block *block, uint32_t *phase)
{
	for (uint32_t i = block->insn_count; i--;) {
		*phase = block->words[i] - NOP_WORD - FIRST_PHASE_NOP;
		if (*phase < PHASE_NOPS)
			return true;
	}
	return false;
}

struct totals trace_block_totals(const struct trace_block *block, uint32_t first, uint32_t end)
{
	struct totals totals = { .instructions = end - first, .cycles[CAUSE_ISSUE] = end - first };

	for (uint32_t i = first; i < end; i++) {
		totals.reads += (block->accesses[i] & ACCESS_READ) != 0;
		totals.writes += (block->accesses[i] & ACCESS_WRITE) != 0;
		totals.data_bytes += block->accesses[i] / ACCESS_8;
	}
	for (uint32_t i = 0; i < block->charge_count; i++) {
		const struct charge *charge = &block->charges[i];

		if (charge->insn < first || charge->insn >= end)
			continue;
		if (charge->what < CAUSE_COUNT)
			totals.cycles[charge->what] += charge->amount;
		else
			totals.event_counts[charge->what - CAUSE_COUNT] += charge->amount;
	}
	return totals;
}
