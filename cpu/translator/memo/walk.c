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

	switch (node->request) {
	case REQUEST_FETCH:
		return respond_to_fetch(memory, paddr);
	case REQUEST_LOAD:
		return respond_to_load(memory, paddr);
	case NODE_SILENT_LOAD:
		return without_promotion(respond_to_load(memory, paddr));
	case REQUEST_L2_WRITE:
		return respond_from_l2(memory, paddr, 4, true);
	case REQUEST_L2_ICACHE_REFILL:
		return respond_from_l2(memory, paddr, 1U << memory->icache.line_bits, false);
	case REQUEST_L2_DCACHE_REFILL:
		return respond_from_l2(memory, paddr, 1U << memory->dcache.line_bits, false);
	case REQUEST_TRANSFER:
		return respond_to_transfer(memory, (int32_t)paddr);
	case REQUEST_LOAD_DURING_REFILL:
		return respond_to_load_during_refill(memory, paddr);
	case REQUEST_WRITE_DELAY:
		return bus_delay(memory, paddr, true);
	case NODE_UNDO + SIDE_FETCH:
	case NODE_UNDO + SIDE_DATA:
		guards_undo(&memo->guards, node->request - NODE_UNDO, block->budget, paddr);
		return 0;
	default:
		return timed_memory_respond(memory, node->request, paddr);
	}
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
