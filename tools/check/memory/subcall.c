#include "tools/check/memory/subcall.h"

#include <stdlib.h>

/* Appends a block's effect on r1. */
static void add_effect(struct block_effect *whole, const struct block_effect *next)
{
	int64_t lowest = (int64_t)whole->move + next->lowest;
	int64_t highest = whole->lowest + whole->reach;

	if (lowest + next->reach > highest)
		highest = lowest + next->reach;
	if (lowest < whole->lowest)
		whole->lowest = (int32_t)lowest;
	whole->reach = highest - whole->lowest;
	whole->move += next->move;
}

static bool add_block(struct subcall *subcall, struct block_summary *summary, size_t length)
{
	const struct block_effect *effect = &summary->effect;

	if (summary->slow_mask & SLOW_ALWAYS || effect->reach == REACH_UNKNOWN ||
	    effect->transfer > TRANSFER_RETURN ||
	    (subcall->last && summary->flags != subcall->last->flags))
		return false;
	for (uint64_t left = summary->stores; left; left &= left - 1) {
		uint32_t i = (uint32_t)__builtin_ctzll(left);

		if (subcall->store_count == SUBCALL_STORES)
			return false;
		subcall->stores[subcall->store_count].offset = subcall->words + 1 + i;
		subcall->stores[subcall->store_count++].needs = summary->needs[i];
	}
	if (effect->matters)
		add_effect(&subcall->effect, effect);
	subcall->slow_mask |= summary->slow_mask & subcall->kept_flags;
	subcall->kept_flags &= summary->kept_flags;
	subcall->words += (uint32_t)length;
	subcall->last = summary;
	return true;
}

static bool follow(struct subcall *subcall, struct block_summary *const *by_tag,
		   const uint32_t *raw, const uint32_t *end)
{
	uint32_t return_addresses[SUBCALL_BLOCKS];
	uint32_t depth = 0;

	do {
		struct block_summary *summary = by_tag[tag_index(*raw)];
		const struct block_summary *next;

		if (subcall->block_count == SUBCALL_BLOCKS ||
		    !add_block(subcall, summary, tag_length(*raw)))
			return false;
		raw += tag_length(*raw);
		if (raw >= end)
			return false;
		next = by_tag[tag_index(*raw)];
		subcall->blocks[subcall->block_count].summary = next;
		subcall->blocks[subcall->block_count++].offset = subcall->words;
		if (summary->effect.transfer == TRANSFER_CALL)
			return_addresses[depth++] = summary->effect.return_address;
		if (summary->effect.transfer == TRANSFER_RETURN &&
		    (!depth || return_addresses[--depth] != next->pc))
			return false;
	} while (depth);
	return true;
}

void subcall_learn(struct block_summary *const *by_tag, const uint32_t *raw, const uint32_t *end)
{
	struct block_summary *first = by_tag[tag_index(*raw)];
	struct subcall subcall = { .kept_flags = UINT64_MAX };

	free(first->subcall);
	first->subcall = follow(&subcall, by_tag, raw, end) ? malloc(sizeof(subcall)) : NULL;
	if (first->subcall)
		*first->subcall = subcall;
}
