/* Writes the notes of block.h. */
#include <string.h>

#include "cpu/translator/portable/block.h"
#include "support/trace/values.h"

static bool init(struct translator *translator, struct error *err)
{
	return code_buffer_open_plain(&translator->buffer, 2 * (size_t)HALF_BUFFER_BYTES, err);
}

/* No block has the position 0. */
static void start(struct translator *translator)
{
	translator->hot.position = _Alignof(struct portable_block);
}

static void patch_jump(struct translator *translator, uint32_t jump, uint32_t target)
{
	memcpy(translator->hot.code + jump, &target, sizeof(target));
}

/* See emit_refill_guards. A store after a line that is not watched is left to cpu_step. */
static uint32_t count_runnable(const struct cpu *cpu, const struct memo_path *path,
			       uint32_t unwatched)
{
	uint32_t first;

	if (!unwatched)
		return path->count;
	first = (guarded_paddr(cpu, path, (uint32_t)__builtin_ctz(unwatched)) - path->paddr) / 4;
	while (first < path->count && !(insn_access(&path->insns[first]) & ACCESS_WRITE))
		first++;
	return first;
}

static void note_timing(struct translator *translator, struct portable_block *block)
{
	struct cpu *cpu = translator->cpu;
	struct memo_path path;

	/* The guards run once the block has, so a bail-out has none to undo. */
	block->runnable =
		count_runnable(cpu, &path, prepare_timing(cpu, block->translation, false, &path));
	block->worst_case = memo_worst_case(translator->memo, &path);
	list_guards(cpu, &path, (struct guard_list *)(block + 1));
	for (uint32_t exit = 0; block->is_complete && exit < EXIT_COUNT; exit++) {
		struct memo_path *copy = &block->path_copies[exit];

		*copy = path;
		copy->taken = exit == EXIT_TAKEN;
		guard_target(cpu, copy, block->jump);
		block->paths[exit] = memo_add_path(translator->memo, copy);
	}
}

static void note_exits(struct portable_block *block, uint32_t position)
{
	struct translation *translation = block->translation;
	const struct insn *jump = &translation->insns[block->jump];
	bool jumps = block->jump < translation->count;

	block->branches = jumps && insn_info(jump)->opclass == OPCLASS_BRANCH;
	block->jumps_by_register = translation->key.mode & MODE_IN_SLOT ||
				   (jumps && insn_info(jump)->format & OPERAND_B);
	for (uint32_t i = 0; i < EXIT_COUNT; i++)
		translation->exits[i] = (struct translation_exit){
			.target_pc = translation->key.pc + 4 * translation->count,
			.jump = position + (uint32_t)offsetof(struct portable_block, links[i]),
		};
	if (jumps && !translation->slot_is_apart)
		translation->exits[EXIT_TAKEN].target_pc =
			translation->key.pc + 4U * block->jump + jump->immediate;
}

static void emit(struct translator *translator, struct translation *translation,
		 const struct block_ir *ir)
{
	struct cpu *cpu = translator->cpu;
	struct portable_block *block = (void *)(translator->hot.code + translation->code);
	size_t size;

	*block = (struct portable_block){
		.translation = translation,
		.runnable = ir->count,
		.jump = (uint8_t)ir->jump,
		.access_count = (uint8_t)count_accesses(ir->insns, ir->count),
		.is_complete = ir->complete,
		.is_hooked = is_hooked(&cpu->function_hooks, translation->key.pc),
		.reports_switch = ir->reports_switch,
	};
	for (uint32_t i = 0; ir->has_values && i < ir->count; i++)
		block->with_values |= (uint64_t)insn_has_value(&ir->insns[i]) << i;
	note_exits(block, translation->code);
	if (translator->memo) {
		note_timing(translator, block);
	} else {
		translation->untimed_cost = untimed_cost(ir->insns, ir->count);
		block->untimed_tag = ir->complete ? untimed_tag(cpu, translation) : 0;
	}
	size = sizeof(*block) + guard_list_size(block->access_count);
	translator->hot.position += (uint32_t)(size + -size % _Alignof(struct portable_block));
}

const struct backend portable_backend = {
	.engine = ENGINE_INTERPRETER,
	.init = init,
	.start = start,
	.emit = emit,
	.patch_jump = patch_jump,
	.enter = run_portable,
};
