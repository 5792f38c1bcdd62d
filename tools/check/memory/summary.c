#include "tools/check/memory/summary.h"

#include <stdlib.h>

#include "support/trace/block.h"
#include "support/trace/values.h"
#include "tools/machine/nop_calls.h"

/* An l.nop that prints or exits reads its argument. */
static uint64_t taint_sources(const struct insn *insn)
{
	uint32_t k = insn->immediate;
	bool takes_argument = insn->opcode == OP_nop && (k == NOP_EXIT || k == NOP_REPORT ||
							 k == NOP_PUTC || k == NOP_SILENT_EXIT);

	return takes_argument ? 1U << FIRST_ARGUMENT : insn_reads(insn);
}

/* l.mtspr rarely names SR, so it leaves the flag's taint alone. */
struct checked_insn checked_insn_of(uint32_t word)
{
	struct insn insn = decode(word);
	bool reaches_below =
		insn_access(&insn) && insn.a == STACK_POINTER && (int32_t)insn.immediate < 0;

	return (struct checked_insn){
		.insn = insn,
		.sources = taint_sources(&insn),
		.targets = insn.opcode == OP_mtspr ? 0 : insn_writes(&insn),
		.sets_sp = insn_sets_sp(&insn),
		.moves_stack = insn_sets_sp(&insn) || word_moves_sp(word) || reaches_below,
		.is_folded = true,
	};
}

/*
 * Only logic with a second register asks for constants (taint.c), and only of its own block. A
 * move, which is l.or of a register with itself, does not.
 */
static void limit_folding(struct checked_insn *insns, uint32_t count)
{
	uint32_t wanted = 0; /* the registers whose constants later instructions may ask for */

	while (count--) {
		struct checked_insn *checked = &insns[count];
		const struct insn *insn = &checked->insn;
		const struct insn_info *info = insn_info(insn);
		bool asks = info->opclass == OPCLASS_LOGIC && info->format & OPERAND_B &&
			    !(insn->opcode == OP_or && insn->a == insn->b);

		checked->is_folded = wanted & checked->targets;
		wanted &= ~(uint32_t)checked->targets;
		if (asks || checked->is_folded)
			wanted |= (uint32_t)checked->sources;
	}
}

static struct block_summary *summarise(const struct trace_block *block)
{
	size_t words = trace_block_access_count(block) + trace_block_value_count(block) + 2;
	size_t size = sizeof(struct block_summary) + (words + words % 2) * sizeof(uint32_t);
	struct block_summary *summary =
		calloc(1, size + block->insn_count * sizeof(*summary->insns));

	if (!summary)
		return NULL;
	*summary = (struct block_summary){ .slow_mask = SLOW_ALLOCATOR,
					   .kept_flags = UINT64_MAX,
					   .effect = block_effect_of(block),
					   .pc = block->pc,
					   .flags = block->flags,
					   .last_pc = block->pc + 4 * (block->insn_count - 1),
					   .insns = (void *)((char *)summary + size) };
	if (block->flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT) || !block->pc)
		summary->slow_mask |= SLOW_ALWAYS;
	if (block->flags & BLOCK_DMMU)
		summary->slow_mask |= SLOW_PAGING;
	for (uint32_t i = 0; i < block->insn_count; i++) {
		const struct insn *insn = &summary->insns[i].insn;

		summary->insns[i] = checked_insn_of(block->words[i]);
		summary->slow_mask |= summary->insns[i].sources & summary->kept_flags;
		summary->kept_flags &= ~summary->insns[i].targets;
		if (block->accesses[i] & ACCESS_WRITE && insn->a != STACK_POINTER)
			summary->stores |= UINT64_C(1) << summary->access_count;
		if (block->accesses[i])
			summary->needs[summary->access_count++] = access_needs(block->accesses[i]);
	}
	limit_folding(summary->insns, block->insn_count);
	return summary;
}

bool summaries_reserve(struct summaries *summaries, uint32_t tag_count)
{
	if (!summaries->unknown)
		summaries->unknown = calloc(1, sizeof(struct block_summary));
	if (!summaries->unknown || !vector_reserve(&summaries->current.by_tag, tag_count))
		return false;
	summaries->unknown->slow_mask = UINT64_MAX;
	summaries->unknown->pc = UNKNOWN_PC;
	while (summaries->current.by_tag.count < tag_count)
		summaries->current.by_tag.items[summaries->current.by_tag.count++] =
			summaries->unknown;
	return true;
}

bool summaries_switch_core(struct summaries *summaries, uint32_t from, uint32_t to)
{
	const uint32_t tag_count = (uint32_t)summaries->current.by_tag.count;

	summaries->paused[from] = summaries->current;
	summaries->current = summaries->paused[to];
	summaries->paused[to] = (struct bindings){ 0 };
	return summaries->current.by_tag.count >= tag_count ||
	       summaries_reserve(summaries, tag_count);
}

/* All variants of a block share one copy of its instruction words, so that address is the key. */
const struct block_summary *summaries_bind(struct summaries *summaries, uint32_t index,
					   const struct trace_block *block)
{
	uint32_t number = intern(&summaries->keys, &block->words, sizeof(block->words));
	struct block_summary **summary;

	if (number == INTERN_FAILED || !vector_extend(&summaries->by_key, (size_t)number + 1) ||
	    (summaries->current.by_tag.items[index] == summaries->unknown &&
	     !vector_push(&summaries->current.bound, index)))
		return NULL;
	summary = &summaries->by_key.items[number];
	if (!*summary)
		*summary = summarise(block);
	if (*summary)
		summaries->current.by_tag.items[index] = *summary;
	return *summary;
}

static void unbind(struct bindings *bindings, struct block_summary *unknown)
{
	for (size_t i = 0; i < bindings->bound.count; i++) {
		struct block_summary **summary = &bindings->by_tag.items[bindings->bound.items[i]];

		path_tree_forget_tags(&(*summary)->paths);
		*summary = unknown;
	}
	bindings->bound.count = 0;
}

void summaries_unbind(struct summaries *summaries)
{
	unbind(&summaries->current, summaries->unknown);
	for (uint32_t core = 0; core < MAX_CORES; core++)
		unbind(&summaries->paused[core], summaries->unknown);
}

static void free_bindings(struct bindings *bindings)
{
	vector_free(&bindings->by_tag);
	vector_free(&bindings->bound);
}

void summaries_clear(struct summaries *summaries)
{
	for (size_t i = 0; i < summaries->by_key.count; i++) {
		if (summaries->by_key.items[i])
			path_tree_free(&summaries->by_key.items[i]->paths);
		free(summaries->by_key.items[i]);
	}
	free(summaries->unknown);
	summaries->unknown = NULL;
	free_bindings(&summaries->current);
	for (uint32_t core = 0; core < MAX_CORES; core++)
		free_bindings(&summaries->paused[core]);
	vector_free(&summaries->by_key);
	intern_clear(&summaries->keys);
}
