/* Asks a block's remembered questions again. Programs that miss their caches live here. */
#include "cpu/access.h"
#include "cpu/timing/answers.h"
#include "cpu/timing/memo_internal.h"

static ALWAYS_INLINE uint32_t ask_at(struct timed_memory *memory, enum question question,
				     uint32_t location)
{
	if (question == QUESTION_FETCH)
		return answer_fetch(memory, location);
	if (question == QUESTION_USE_LINE_BESIDE)
		return answer_load(memory, memory->beside_refill);
	if (question == QUESTION_FETCH_DURING_REFILL)
		return answer_fetch_during_refill(memory, location);
	return timed_memory_answer(memory, question, location);
}

static ALWAYS_INLINE uint32_t ask_data(struct timed_memory *memory, enum question question,
				       uint32_t location)
{
	if (question == QUESTION_LOAD)
		return answer_load(memory, location);
	if (question == QUESTION_LOAD_DURING_REFILL)
		return answer_load_during_refill(memory, location);
	if (question == QUESTION_WRITE_DELAY)
		return bus_delay(memory, location, true);
	return timed_memory_answer(memory, question, location);
}

static ALWAYS_INLINE struct memo_leaf *walk(struct memo *memo, struct memo_node *node,
					    const uint32_t *addresses)
{
	struct cpu *cpu = memo->cpu;

	for (; node->question != NODE_LEAF; node++) {
		uint32_t answer =
			node->access == NO_ACCESS
				? ask_at(&cpu->timed_memory, node->question, node->location)
				: ask_data(&cpu->timed_memory, node->question,
					   direct_data_location(cpu, addresses[node->access]));

		for (; node->answer != answer; node += node->other_answer)
			if (UNLIKELY(!node->other_answer)) {
				memo->gap = (struct memo_gap){ node, answer };
				return NULL;
			}
	}
	return (struct memo_leaf *)node;
}

struct memo_leaf *memo_walk(struct memo *memo, struct memo_node *root, const uint32_t *addresses)
{
	return walk(memo, root, addresses);
}

struct memo_entry *memo_recall(struct memo *memo, uintptr_t state, uint32_t path,
			       const uint32_t *addresses)
{
	const struct memo_recent_root *recent = memo_recent_root(memo, state, path);
	struct memo_leaf *leaf;

	if (UNLIKELY(recent->key != memo_tree_key(state, path)))
		return NULL;
	leaf = walk(memo, recent->root, addresses);
	return leaf ? &leaf->result : NULL;
}
