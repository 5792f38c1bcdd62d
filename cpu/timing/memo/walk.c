/* Asks a block's remembered questions again. Programs that miss their caches live here. */
#include "cpu/core/access.h"
#include "cpu/timing/answers.h"
#include "cpu/timing/memo/internal.h"

enum { NODES_PER_HOST_LINE = 64 / sizeof(struct memo_node) };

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

struct memo_leaf *memo_walk(struct memo *memo, struct memo_node *node, const uint32_t *addresses)
{
	struct cpu *cpu = memo->cpu;

	/* The trees of a large program are not in the host's cache. */
	__builtin_prefetch(node + NODES_PER_HOST_LINE);
	__builtin_prefetch(node + NODES_PER_HOST_LINE + NODES_PER_HOST_LINE);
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

struct memo_entry *memo_resume(struct memo *memo, struct memo_node *from, const uint32_t *addresses)
{
	struct memo_leaf *leaf = memo_walk(memo, from, addresses);

	return leaf ? &leaf->result : NULL;
}

struct memo_entry *memo_recall(struct memo *memo, uintptr_t state, uint32_t path,
			       const uint32_t *addresses)
{
	const struct memo_recent_root *recent = memo_recent_root(memo, state, path);

	if (UNLIKELY(recent->key != memo_tree_key(state, path)))
		return NULL;
	return memo_resume(memo, recent->root, addresses);
}

uint32_t memo_route(struct memo *memo, uintptr_t state, uint32_t path, struct memo_node *from,
		    const struct memo_entry *result, struct memo_step *steps, uint32_t room)
{
	const struct memo_leaf *leaf =
		(const void *)((const uint8_t *)result - offsetof(struct memo_leaf, result));
	struct memo_node *node = from ? from : memo_recent_root(memo, state, path)->root;
	uint32_t count = 0;

	for (; node->question != NODE_LEAF; node++, count++) {
		uint32_t answer = memo->answers[leaf->node.answer + node->position];

		if (count < room)
			steps[count] = (struct memo_step){ .node = node,
							   .question = node->question,
							   .access = node->access,
							   .location = node->location,
							   .flags = memo_path_at(memo, path)->flags,
							   .answer = answer };
		while (node->answer != answer)
			node += node->other_answer;
	}
	return count;
}
