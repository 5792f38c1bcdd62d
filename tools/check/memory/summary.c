#include "tools/check/memory/summary.h"

#include <stdlib.h>

#include "support/trace/block.h"
#include "tools/check/memory/shadow.h"

enum { SP = 1, HOOK_ARGUMENT = 3 };

static uint64_t register_if(uint32_t condition, uint32_t number)
{
	return condition && number < FLAG_REGISTER ? CONCERN_REGISTER(number) : 0;
}

/* Those that exit or print. */
static bool is_hook_with_argument(const struct insn *insn)
{
	uint32_t k = insn->immediate;

	return insn->opcode == OP_nop && (k == 1 || k == 2 || k == 4 || k == 12);
}

uint64_t registers_read(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	bool reads_flag = info->opclass == OPCLASS_BRANCH || insn->opcode == OP_cmov;

	return register_if(info->format & OPERAND_A, insn->a) |
	       register_if(info->format & OPERAND_B, insn->b) |
	       register_if(info->format & OPERAND_A2, insn_a2(insn)) |
	       register_if(info->format & OPERAND_B2, insn_b2(insn)) |
	       register_if(insn->opcode == OP_madd_s || insn->opcode == OP_madd_d, insn->d) |
	       register_if(is_hook_with_argument(insn), HOOK_ARGUMENT) |
	       (reads_flag ? CONCERN_REGISTER(FLAG_REGISTER) : 0);
}

uint64_t registers_written(const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	bool sets_flag = info->opclass == OPCLASS_COMPARE || info->timing == TIMING_FCMP ||
			 insn->opcode == OP_swa || insn->opcode == OP_rfe;

	return insn_registers_written(insn) | (sets_flag ? CONCERN_REGISTER(FLAG_REGISTER) : 0);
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

static void reach(struct summary *summary, uint32_t offset)
{
	int32_t reached = summary->move + (int32_t)offset;

	if (reached < summary->lowest)
		summary->lowest = reached;
	summary->heeds |= CONCERN_LOST_STACK;
}

static void add_stack_use(struct summary *summary, const struct insn *insn, uint8_t access)
{
	if (access && insn->a == SP)
		reach(summary, insn->immediate);

	if (moves_stack_pointer(insn)) {
		reach(summary, insn->immediate);
		summary->move += (int32_t)insn->immediate;
	} else if (registers_written(insn) & CONCERN_REGISTER(SP)) {
		summary->heeds |= CONCERN_ALWAYS;
	}
}

static void add_jump(struct summary *summary, const struct trace_block *block, uint32_t index)
{
	enum jump_kind kind = jump_kind_of(&summary->insns[index], block->flags);
	bool has_slot = !(block->flags & BLOCK_NO_DELAY_SLOT);

	if (kind == JUMP_NONE)
		return;
	summary->jump = (struct transfer){ kind, block->pc + 4 * index };
	if (kind != JUMP_WITHIN)
		summary->heeds |= CONCERN_LOST_STACK;
	if (has_slot && index + 1 == block->insn_count)
		summary->heeds |= CONCERN_ALWAYS;
}

static struct summary *summarise(const struct trace_block *block)
{
	size_t size =
		sizeof(struct summary) + (trace_block_access_count(block) + 2) * sizeof(uint32_t);
	struct summary *summary = calloc(1, size + block->insn_count * sizeof(struct insn));
	uint32_t accesses = 0;

	if (!summary)
		return NULL;
	*summary = (struct summary){ .heeds = CONCERN_DELAY_SLOT | CONCERN_ALLOCATOR,
				     .leaves = UINT64_MAX,
				     .last_pc = block->pc + 4 * (block->insn_count - 1),
				     .insns = (void *)((char *)summary + size) };
	if (block->flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT))
		summary->heeds |= CONCERN_ALWAYS;
	if (block->flags & BLOCK_DMMU)
		summary->heeds |= CONCERN_PAGING;
	for (uint32_t i = 0; i < block->insn_count; i++) {
		const struct insn *insn = &summary->insns[i];

		summary->insns[i] = decode(block->words[i]);
		summary->heeds |= registers_read(insn) & summary->leaves;
		summary->leaves &= ~registers_written(insn);
		if (block->accesses[i])
			summary->needs[accesses++] = needs_of(block->accesses[i]);
		add_stack_use(summary, insn, block->accesses[i]);
		add_jump(summary, block, i);
	}
	summary->uses_stack = summary->move || summary->lowest || summary->jump.kind > JUMP_WITHIN;
	return summary;
}

static struct summary **all_summaries(const struct summaries *summaries)
{
	return (void *)summaries->by_key.data;
}

bool summaries_reserve(struct summaries *summaries, uint32_t tag_count)
{
	struct summary **by_tag;

	if (tag_count <= summaries->tag_count)
		return true;
	if (!summaries->unknown)
		summaries->unknown = calloc(1, sizeof(struct summary));
	if (!summaries->unknown)
		return false;
	summaries->unknown->heeds = UINT64_MAX;
	by_tag = reallocarray(summaries->by_tag, 2 * (size_t)tag_count, sizeof(struct summary *));
	if (!by_tag)
		return false;
	summaries->by_tag = by_tag;
	while (summaries->tag_count < 2 * tag_count)
		by_tag[summaries->tag_count++] = summaries->unknown;
	return true;
}

/* The recorder keeps one copy of the words for all variants of a block. */
const struct summary *summaries_admit(struct summaries *summaries, uint32_t index,
				      const struct trace_block *block)
{
	uint32_t known = summaries->keys.count;
	uint32_t number = intern(&summaries->keys, &block->words, sizeof(block->words));
	struct summary *summary = NULL;

	if (number == known)
		bytes_append(&summaries->by_key, &summary, sizeof(struct summary *));
	bytes_append(&summaries->admitted, &index, sizeof(index));
	if (number == INTERN_FAILED || summaries->by_key.failed || summaries->admitted.failed)
		return NULL;
	if (number == known)
		all_summaries(summaries)[number] = summarise(block);
	summary = all_summaries(summaries)[number];
	if (summary)
		summaries->by_tag[index] = summary;
	return summary;
}

void summaries_dismiss(struct summaries *summaries)
{
	const uint32_t *indexes = (const void *)summaries->admitted.data;

	for (size_t i = 0; i < summaries->admitted.size / sizeof(*indexes); i++)
		summaries->by_tag[indexes[i]] = summaries->unknown;
	summaries->admitted.size = 0;
}

void summaries_clear(struct summaries *summaries)
{
	for (size_t i = 0; i < summaries->by_key.size / sizeof(struct summary *); i++)
		free(all_summaries(summaries)[i]);
	free(summaries->unknown);
	free(summaries->by_tag);
	bytes_free(&summaries->admitted);
	bytes_free(&summaries->by_key);
	intern_clear(&summaries->keys);
	*summaries = (struct summaries){ 0 };
}
