#include "cpu/core/block.h"

#include <string.h>

#include "support/trace/values.h"

static void add_charge(struct open_block *block, uint32_t what, uint32_t amount)
{
	if (amount)
		block->charges[block->charge_count++] = (struct charge){
			.insn = (uint16_t)(block->insn_count - 1),
			.what = (uint16_t)what,
			.amount = amount,
		};
}

void block_charge(struct open_block *block, const struct cost *cost)
{
#pragma GCC unroll CAUSE_COUNT
	for (uint32_t cause = CAUSE_ISSUE + 1; cause < CAUSE_COUNT; cause++)
		add_charge(block, cause, cost->cycles[cause]);
#pragma GCC unroll EVENT_COUNTER_COUNT
	for (uint32_t counter = 0; counter < EVENT_COUNTER_COUNT; counter++)
		add_charge(block, CAUSE_COUNT + counter, cost->event_counts[counter]);
}

struct trace_block block_view(const struct open_block *block)
{
	return (struct trace_block){
		.pc = block->pc,
		.physical_pc = block->physical_pc,
		.flags = block->flags,
		.insn_count = block->insn_count,
		.charge_count = block->charge_count,
		.words = block->words,
		.accesses = block->accesses,
		.charges = block->charges,
	};
}

uint32_t block_define(const struct open_block *block, struct recorder *recorder)
{
	const struct trace_block definition = block_view(block);

	return recorder_define(recorder, &definition);
}

void block_record(const struct open_block *block, struct recorder *recorder)
{
	struct trace_window *window = recorder_window(recorder);

	if (window->end - window->cursor <= block->address_count + block->value_count)
		recorder_next_buffer(recorder);
	*window->cursor++ = block_define(block, recorder);
	memcpy(window->cursor, block->addresses, block->address_count * sizeof(*window->cursor));
	window->cursor += block->address_count;
	for (uint32_t i = 0; i < block->value_count; i++)
		*window->cursor++ = block->values[i];
}

bool may_switch_stack(const uint32_t *words, uint32_t count)
{
	uint32_t on_stack = 1U << STACK_POINTER | 1U << FRAME_POINTER;

	for (uint32_t i = 0; i < count; i++) {
		struct insn insn = decode(words[i]);
		uint32_t written = insn_registers_written(&insn);
		bool from_stack = !insn_access(&insn) && insn_reads(&insn) & on_stack;

		if (written & 1U << STACK_POINTER && !from_stack)
			return true;
		on_stack = from_stack ? on_stack | written : on_stack & ~written;
	}
	return false;
}
