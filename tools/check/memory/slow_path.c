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
	set_allocator_call(checker, heap_awaits_block(heap) ? heap_see_block(heap, block->pc)
							    : heap_running_call(heap));
	checker->out_of_memory |= checker->model.out_of_memory || heap->out_of_memory;
	return is_slow;
}

/* Applies an instruction that meets nothing undefined or off limits, as the fast path would. */
static ALWAYS_INLINE bool pass_instruction(struct checker *checker, const struct checked_insn *insn,
					   uint8_t access, uint32_t address)
{
	if (insn->is_folded || insn->sources & checker->slow_flags)
		return false;
	if (access &&
	    (checker->slow_flags & SLOW_ALLOCATOR ||
	     !shadow_pass_access(checker->shadow.bytes, physical_address_of(checker, address),
				 access_needs(access), false)))
		return false;
	checker->slow_flags &= ~insn->targets;
	return true;
}

static struct executed executed_of(const struct checker *checker, const struct checked_insn *insn,
				   uint32_t pc, uint8_t access, uint32_t address)
{
	return (struct executed){
		.insn = &insn->insn,
		.sources = insn->sources,
		.targets = insn->targets,
		.pc = pc,
		.access = access,
		.is_folded = insn->is_folded,
		.address = address,
		.physical_address = access ? physical_address_of(checker, address) : 0,
		.width = access_width(access),
	};
}

static bool pauses_after(struct pause *pause, const struct trace_block *block, uint32_t index)
{
	uint32_t named = (pause->pc - block->pc) / 4;

	if (named <= index || named >= block->insn_count)
		pause->state = PAUSE_REACHED;
	return pause->state == PAUSE_REACHED;
}

uint32_t check_instructions(struct checker *checker, const struct trace_block *block,
			    const struct checked_insn *insns, const uint32_t *addresses,
			    const uint32_t *values, uint32_t first)
{
	uint32_t completed = block_completed(block);

	if (!first)
		taints_start_block(&checker->taints);
	stacks_define_allocator_frames(checker);
	for (uint32_t i = 0; i < block->insn_count; i++) {
		const struct checked_insn *insn = &insns[i];
		uint8_t access = block->accesses[i];
		uint32_t address = access ? *addresses++ : 0;
		uint32_t value = insn->sets_sp ? *values++ : 0;
		uint32_t pc = block->pc + 4 * i;
		struct executed executed;

		if (i < first)
			continue;
		/* While r1 is on no stack, any use of it tells the model that it is one. */
		if (i < completed && (insn->moves_stack || !checker->model.stack))
			stacks_see_instruction(checker, block, i, value);
		if (i >= completed || !pass_instruction(checker, insn, access, address)) {
			executed = executed_of(checker, insn, pc, access, address);
			if (i < completed)
				taints_see_instruction(checker, &executed);
			else if (access)
				check_faulted_access(checker, &executed);
		}
		checker->last_pc = pc;
		if (UNLIKELY(checker->pause.state) && pauses_after(&checker->pause, block, i))
			return i + 1;
	}
	return block->insn_count;
}
