#include "tools/check/memory/summary.h"

#include <stdlib.h>

#include "support/trace/block.h"
#include "tools/check/memory/shadow.h"
#include "tools/machine/nop_calls.h"

uint64_t taint_sources(const struct insn *insn)
{
	uint32_t k = insn->immediate;
	bool takes_argument = insn->opcode == OP_nop && (k == NOP_EXIT || k == NOP_REPORT ||
							 k == NOP_PUTC || k == NOP_SILENT_EXIT);

	return takes_argument ? 1U << FIRST_ARGUMENT : insn_reads(insn);
}

enum jump_kind jump_kind_of(const struct insn *insn, uint32_t block_flags)
{
	uint32_t next = block_flags & BLOCK_NO_DELAY_SLOT ? 4 : 8;

	/* Position-independent code calls the next instruction to learn its address. */
	if (insn->opcode == OP_jalr || (insn->opcode == OP_jal && insn->immediate != next))
		return JUMP_CALL;
	if (insn->opcode == OP_jr && insn->b == LINK_REGISTER)
		return JUMP_RETURN;
	return insn_is_jump(insn) ? JUMP_WITHIN : JUMP_NONE;
}

static uint32_t needs_of(uint8_t access)
{
	uint8_t bytes[4] = { 0 };

	memset(bytes, access & ACCESS_WRITE ? SHADOW_OPEN : SHADOW_READABLE, access_width(access));
	return load_le32(bytes);
}

static void reach(struct block_summary *summary, uint32_t offset)
{
	int32_t reached = summary->move + (int32_t)offset;

	if (reached < summary->lowest)
		summary->lowest = reached;
	summary->slow_mask |= SLOW_LOST_STACK;
}

static void add_stack_use(struct block_summary *summary, const struct insn *insn, uint8_t access)
{
	if (access && insn->a == STACK_POINTER)
		reach(summary, insn->immediate);

	if (moves_stack_pointer(insn)) {
		reach(summary, insn->immediate);
		summary->move += (int32_t)insn->immediate;
	} else if (taint_targets(insn) & SLOW_TAINT(STACK_POINTER)) {
		summary->slow_mask |= SLOW_ALWAYS;
	}
}

static void add_jump(struct block_summary *summary, const struct trace_block *block, uint32_t index)
{
	enum jump_kind kind = jump_kind_of(&summary->insns[index], block->flags);
	bool has_slot = !(block->flags & BLOCK_NO_DELAY_SLOT);

	if (kind == JUMP_NONE)
		return;
	summary->jump = (struct jump_site){ kind, block->pc + 4 * index };
	if (kind != JUMP_WITHIN)
		summary->slow_mask |= SLOW_LOST_STACK;
	if (has_slot && index + 1 == block->insn_count)
		summary->slow_mask |= SLOW_ALWAYS;
}

static struct block_summary *summarise(const struct trace_block *block)
{
	size_t size = sizeof(struct block_summary) +
		      (trace_block_access_count(block) + 2) * sizeof(uint32_t);
	struct block_summary *summary = calloc(1, size + block->insn_count * sizeof(struct insn));
	uint32_t accesses = 0;

	if (!summary)
		return NULL;
	*summary = (struct block_summary){ .slow_mask = SLOW_DELAY_SLOT | SLOW_ALLOCATOR,
					   .kept_flags = UINT64_MAX,
					   .last_pc = block->pc + 4 * (block->insn_count - 1),
					   .insns = (void *)((char *)summary + size) };
	if (block->flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT))
		summary->slow_mask |= SLOW_ALWAYS;
	if (block->flags & BLOCK_DMMU)
		summary->slow_mask |= SLOW_PAGING;
	for (uint32_t i = 0; i < block->insn_count; i++) {
		const struct insn *insn = &summary->insns[i];

		summary->insns[i] = decode(block->words[i]);
		summary->slow_mask |= taint_sources(insn) & summary->kept_flags;
		summary->kept_flags &= ~taint_targets(insn);
		if (block->accesses[i])
			summary->needs[accesses++] = needs_of(block->accesses[i]);
		add_stack_use(summary, insn, block->accesses[i]);
		add_jump(summary, block, i);
	}
	summary->uses_stack = summary->move || summary->lowest || summary->jump.kind > JUMP_WITHIN;
	return summary;
}

bool summaries_reserve(struct summaries *summaries, uint32_t tag_count)
{
	if (!summaries->unknown)
		summaries->unknown = calloc(1, sizeof(struct block_summary));
	if (!summaries->unknown || !vector_reserve(&summaries->by_tag, tag_count))
		return false;
	summaries->unknown->slow_mask = UINT64_MAX;
	while (summaries->by_tag.count < tag_count)
		summaries->by_tag.items[summaries->by_tag.count++] = summaries->unknown;
	return true;
}

/* All variants of a block share one copy of its instruction words, so that address is the key. */
const struct block_summary *summaries_bind(struct summaries *summaries, uint32_t index,
					   const struct trace_block *block)
{
	uint32_t number = intern(&summaries->keys, &block->words, sizeof(block->words));
	struct block_summary **summary;

	if (number == INTERN_FAILED || !vector_extend(&summaries->by_key, (size_t)number + 1) ||
	    !vector_push(&summaries->bound, index))
		return NULL;
	summary = &summaries->by_key.items[number];
	if (!*summary)
		*summary = summarise(block);
	if (*summary)
		summaries->by_tag.items[index] = *summary;
	return *summary;
}

void summaries_unbind(struct summaries *summaries)
{
	for (size_t i = 0; i < summaries->bound.count; i++)
		summaries->by_tag.items[summaries->bound.items[i]] = summaries->unknown;
	summaries->bound.count = 0;
}

void summaries_clear(struct summaries *summaries)
{
	for (size_t i = 0; i < summaries->by_key.count; i++)
		free(summaries->by_key.items[i]);
	free(summaries->unknown);
	summaries->unknown = NULL;
	vector_free(&summaries->by_tag);
	vector_free(&summaries->bound);
	vector_free(&summaries->by_key);
	intern_clear(&summaries->keys);
}
