#include "tools/check/memory/cores.h"

#include "tools/check/memory/checker.h"

bool cores_open(struct checker *checker)
{
	struct checked_cores *cores = &checker->cores;

	cores->count = checker->machine->processor.core_count;
	cores->page_offsets =
		calloc((size_t)cores->count * PAGE_COUNT, sizeof(*cores->page_offsets));
	checker->page_offsets = cores->page_offsets;
	return cores->page_offsets != NULL;
}

void cores_close(struct checked_cores *cores)
{
	free(cores->page_offsets);
}

void cores_start(struct checker *checker)
{
	struct checked_cores *cores = &checker->cores;

	for (uint32_t core = 0; core < cores->count; core++)
		cores->paused[core] = (struct checked_core){ .slow_flags = checker->slow_flags };
	if (cores->current && !checker->out_of_memory)
		model_select_core(&checker->model, cores->current);
}

static void copy_taints(struct taint *to, const struct taint *from, uint64_t slow_flags)
{
	for (uint64_t left = slow_flags % SLOW_TAINT(TAINTED_REGISTERS); left; left &= left - 1)
		to[__builtin_ctzll(left)] = from[__builtin_ctzll(left)];
}

static void pause_core(const struct checker *checker, struct checked_core *core)
{
	core->slow_flags = checker->slow_flags;
	core->flags = checker->flags;
	core->pc = checker->pc;
	core->last_pc = checker->last_pc;
	core->checked_in_block = checker->checked_in_block;
	core->transfer = checker->stacks.transfer;
	core->awaits_slot = checker->stacks.awaits_slot;
	core->is_outside_code = checker->code.is_outside_code;
	core->log = checker->heap.log;
	copy_taints(core->registers, checker->taints.registers, core->slow_flags);
}

static void resume_core(struct checker *checker, const struct checked_core *core)
{
	checker->slow_flags = core->slow_flags;
	checker->flags = core->flags;
	checker->pc = core->pc;
	checker->last_pc = core->last_pc;
	checker->checked_in_block = core->checked_in_block;
	checker->stacks.transfer = core->transfer;
	checker->stacks.awaits_slot = core->awaits_slot;
	checker->code.is_outside_code = core->is_outside_code;
	checker->heap.log = core->log;
	copy_taints(checker->taints.registers, core->registers, core->slow_flags);
	taints_start_block(&checker->taints);
	checker->is_pending = true;
}

void cores_select(struct checker *checker, uint32_t core)
{
	struct checked_cores *cores = &checker->cores;

	if (core == cores->current || checker->out_of_memory)
		return;
	stacks_define_allocator_frames(checker);
	pause_core(checker, &cores->paused[cores->current]);
	resume_core(checker, &cores->paused[core]);
	checker->out_of_memory |= !summaries_switch_core(&checker->summaries, cores->current, core);
	cores->current = core;
	checker->page_offsets = cores->page_offsets + (size_t)core * PAGE_COUNT;
	heap_see_event(&checker->heap.tracker,
		       &(struct trace_event){ TRACE_CORE, .values = { core } });
	model_select_core(&checker->model, core);
	stacks_find_current(checker);
}
