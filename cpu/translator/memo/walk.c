/* Walks the timing memo's trees (memo.h). A guest with many cache misses spends its time here. */
#include "cpu/core/access.h"
#include "cpu/timing/responses.h"
#include "cpu/translator/memo/internal.h"

enum { NODES_PER_HOST_LINE = 64 / sizeof(struct memo_node) };

static ALWAYS_INLINE uint32_t request_at(struct timed_memory *memory, enum cache_request request,
					 uint32_t paddr)
{
	if (request == REQUEST_FETCH)
		return respond_to_fetch(memory, paddr);
	if (request == REQUEST_USE_LINE_BESIDE)
		return respond_to_load(memory, memory->beside_refill);
	if (request == REQUEST_FETCH_DURING_REFILL)
		return respond_to_fetch_during_refill(memory, paddr);
	if (request == REQUEST_TRANSFER)
		return respond_to_transfer(memory, (int32_t)paddr);
	return timed_memory_respond(memory, request, paddr);
}

static ALWAYS_INLINE uint32_t request_data(struct timed_memory *memory, enum cache_request request,
					   uint32_t paddr)
{
	if (request == REQUEST_LOAD)
		return respond_to_load(memory, paddr);
	if (request == REQUEST_LOAD_DURING_REFILL)
		return respond_to_load_during_refill(memory, paddr);
	if (request == REQUEST_WRITE_DELAY)
		return bus_delay(memory, paddr, true);
	return timed_memory_respond(memory, request, paddr);
}

struct memo_entry *memo_walk(struct memo *memo, struct memo_node *node, const uint32_t *addresses)
{
	struct cpu *cpu = memo->cpu;

	/* The trees of a large program are not in the host's cache. */
	__builtin_prefetch(node + NODES_PER_HOST_LINE);
	__builtin_prefetch(node + NODES_PER_HOST_LINE + NODES_PER_HOST_LINE);
	for (; node->request != NODE_LEAF; node++) {
		uint32_t response =
			node->access == NO_ACCESS
				? request_at(&cpu->timed_memory, node->request, node->paddr)
				: request_data(&cpu->timed_memory, node->request,
					       direct_data_paddr(cpu, addresses[node->access]));

		for (; node->response != response; node += node->other_response)
			if (UNLIKELY(!node->other_response)) {
				memo->miss = (struct tree_miss){ node, response };
				return NULL;
			}
	}
	return &((struct memo_leaf *)node)->result;
}

struct memo_entry *memo_recall(struct memo *memo, uintptr_t state, uint32_t path,
			       const uint32_t *addresses)
{
	const struct memo_recent_root *recent = memo_recent_root(memo, state, path);

	if (UNLIKELY(recent->key != memo_tree_key(state, path)))
		return NULL;
	return memo_walk(memo, recent->root, addresses);
}

uint32_t memo_route(struct memo *memo, uintptr_t state, uint32_t path, struct memo_node *from,
		    const struct memo_entry *result, struct memo_step *steps, uint32_t room)
{
	const struct memo_leaf *leaf =
		(const void *)((const uint8_t *)result - offsetof(struct memo_leaf, result));
	struct memo_node *node = from ? from : memo_recent_root(memo, state, path)->root;
	uint32_t count = 0;

	for (; node->request != NODE_LEAF; node++, count++) {
		uint32_t response = memo->responses[leaf->node.response + node->position];

		if (count < room)
			steps[count] = (struct memo_step){ .node = node,
							   .request = node->request,
							   .access = node->access,
							   .paddr = node->paddr,
							   .flags = memo_path_at(memo, path)->flags,
							   .response = response };
		while (node->response != response)
			node += node->other_response;
	}
	return count;
}
