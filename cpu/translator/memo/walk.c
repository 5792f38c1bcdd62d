/* Walks the timing memo's trees (memo.h). */
#include "cpu/core/access.h"
#include "cpu/timing/responses.h"
#include "cpu/translator/memo/internal.h"

static ALWAYS_INLINE uint32_t without_promotion(uint32_t response)
{
	return response == OUTCOME_PROMOTED ? OUTCOME_HIT : response;
}

static ALWAYS_INLINE uint32_t respond(struct memo *memo, const struct memo_node *node,
				      const struct memo_block *block)
{
	struct timed_memory *memory = &memo->cpu->timed_memory;
	uint32_t paddr = node->access == NO_ACCESS
				 ? node->paddr
				 : direct_data_paddr(memo->cpu, block->addresses[node->access]);

	if (LIKELY(node->request < REQUEST_COUNT))
		return respond_to_request(memory, node->request, paddr);
	if (node->request == NODE_SILENT_LOAD)
		return without_promotion(respond_to_load(memory, paddr));
	guards_undo(&memo->guards, node->request - NODE_UNDO, block->budget, paddr);
	return 0;
}

uint32_t memo_respond(struct memo *memo, const struct memo_node *node,
		      const struct memo_block *block)
{
	return respond(memo, node, block);
}

struct memo_leaf *memo_walk(struct memo *memo, struct memo_node *node,
			    const struct memo_block *block, struct tree_miss *miss)
{
	enum { NODES_PER_HOST_LINE = 64 / sizeof(struct memo_node) };

	/* The trees of a large program are not in the host's cache. */
	__builtin_prefetch(node + NODES_PER_HOST_LINE);
	for (; node->request != NODE_LEAF; node++) {
		uint32_t response = respond(memo, node, block);

		for (; node->response != response; node += node->other_response)
			if (UNLIKELY(!node->other_response)) {
				*miss = (struct tree_miss){ node, response };
				return NULL;
			}
	}
	return (struct memo_leaf *)node;
}
