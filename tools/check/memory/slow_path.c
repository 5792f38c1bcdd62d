/* Checks instructions one by one: the specification of what fast_path.c does for whole blocks. */
#include "tools/check/memory/checker.h"

bool check_arrival(struct checker *checker, const struct trace_block *block)
{
	struct heap *heap = &checker->heap.tracker;
	bool is_slow = false;

	checker->flags = block->flags;
	checker->pc = block->pc;
	if (checker->is_pending)
		checker->is_pending = is_slow = stacks_arrive(checker, block);
	if (heap_awaits_block(heap))
		heap_see_block(heap, block->pc);
	set_slow_flag(checker, SLOW_ALLOCATOR, heap_running_call(heap));
	checker->out_of_memory |= checker->model.out_of_memory || heap->out_of_memory;
	return is_slow;
}

void check_instructions(struct checker *checker, const struct trace_block *block,
			const struct checked_insn *insns, const uint32_t *addresses,
			const uint32_t *values, uint32_t first)
{
	if (!first)
		taints_start_block(&checker->taints);
	stacks_define_allocator_frames(checker);
	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct executed executed = { .insn = &insns[i].insn,
					     .sources = insns[i].sources,
					     .targets = insns[i].targets,
					     .pc = block->pc + 4 * i,
					     .access = block->accesses[i],
					     .is_folded = insns[i].is_folded };
		uint32_t value = insns[i].sets_sp ? *values++ : 0;

		if (executed.access) {
			executed.address = *addresses++;
			executed.physical_address = physical_address_of(checker, executed.address);
			executed.width = access_width(executed.access);
		}
		if (i < first)
			continue;
		if (i < block_completed(block)) {
			/* While r1 is on no stack, any use of it tells the model that it is one. */
			if (insns[i].moves_stack || !checker->model.stack)
				stacks_see_instruction(checker, block, i, value);
			if (block->accesses[i] || insns[i].is_folded ||
			    insns[i].sources & checker->slow_flags)
				taints_see_instruction(checker, &executed);
			else
				checker->slow_flags &= ~executed.targets;
		} else if (executed.access) {
			check_faulted_access(checker, &executed);
		}
		checker->last_pc = executed.pc;
	}
}
