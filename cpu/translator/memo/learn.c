/*
 * Runs the timing model over a block, and adds its cache requests and its result to the block's
 * decision tree (memo.h). This follows a miss: a walk down the tree, making each node's request,
 * got a response that has no branch yet. Or there is no tree, and this starts one.
 */
#include <assert.h>

#include "cpu/core/access.h"
#include "cpu/translator/memo/internal.h"
#include "cpu/translator/memo/request_filter.h"

struct tree_builder {
	struct probe probe;
	struct memo *memo;
	const struct memo_path *path;
	struct tree_miss miss;
	const uint32_t *history; /* the responses before the walk's miss */
	struct request_filter filter;
	uint32_t position;
	uint8_t access; /* of the current instruction, or NO_ACCESS */
	uint32_t data_paddr;
	uint32_t origin; /* of the current instruction's times, from the moment that timed_memory
			    has */
};

/*
 * Answers a request and adds its node. Requests up to the walk's miss get the responses that the
 * walk saw, since making them twice would change the caches.
 */
static uint32_t ask(struct tree_builder *builder, enum cache_request request, uint8_t access,
		    uint32_t paddr)
{
	struct memo *memo = builder->memo;
	const struct memo_node *miss = builder->miss.node;
	uint32_t position = builder->position++;
	uint32_t response;
	bool keep;

	assert(position < MEMO_MAX_REQUESTS);
	if (miss && position < miss->position)
		response = builder->history[position];
	else if (miss && position == miss->position)
		response = builder->miss.response;
	else
		response = timed_memory_respond(&memo->cpu->timed_memory, request, paddr);
	memo->responses[memo->response_count + position] = response;
	keep = access == NO_ACCESS ? filter_keeps_at(&builder->filter, request, paddr, response)
				   : filter_keeps_data(&builder->filter, request);
	if (keep && (!miss || position >= miss->position))
		memo->nodes[memo->node_count++] = (struct memo_node){
			.request = (uint8_t)request,
			.access = access,
			.position = (uint16_t)position,
			.paddr = paddr,
			.response = response,
		};
	return response;
}

static uint32_t request_data(struct probe *probe, enum cache_request request)
{
	struct tree_builder *builder = (struct tree_builder *)probe;

	return ask(builder, request, builder->access, builder->data_paddr);
}

static uint32_t request_at(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	struct tree_builder *builder = (struct tree_builder *)probe;

	return ask(builder, request, NO_ACCESS,
		   request == REQUEST_TRANSFER ? builder->origin + paddr : paddr);
}

static void add_cost(struct cost *sum, const struct cost *cost)
{
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		sum->cycles[i] += cost->cycles[i];
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		sum->event_counts[i] += cost->event_counts[i];
}

/* Returns the recorder's tag for the block. */
static uint32_t run_model(struct tree_builder *builder, struct pipeline *pipeline,
			  const uint32_t *addresses, struct leaf_stats *stats)
{
	const struct memo_path *path = builder->path;
	struct cpu *cpu = builder->memo->cpu;
	struct open_block block;

	block_start(&block, path->pc, path->paddr & ~3U, path->flags);
	for (uint32_t i = 0; i < path->count; i++) {
		const struct insn *insn = &path->insns[i];
		struct attempt attempt =
			plain_attempt(insn, path->pc + 4 * i, path->paddr + 4 * i, path->flags);
		struct cost cost = { 0 };

		attempt.timed.taken = path->taken && insn_info(insn)->opclass == OPCLASS_BRANCH;
		builder->access = attempt.access ? (uint8_t)block.address_count : NO_ACCESS;
		builder->data_paddr =
			attempt.access ? direct_data_paddr(cpu, addresses[builder->access]) : 0;
		pipeline_step(&cpu->config.timing, pipeline, &attempt.timed, &builder->probe,
			      &cost);
		add_cost(&stats->cost, &cost);
		builder->origin += cost_cycles(&cost);
		stats->reads += (attempt.access & ACCESS_READ) != 0;
		stats->writes += (attempt.access & ACCESS_WRITE) != 0;
		block_add(&block, insn->word, attempt.access, 0);
		if (cpu->recorder)
			block_charge(&block, &cost);
	}
	return cpu->recorder ? block_define(&block, cpu->recorder) : 0;
}

static bool is_nearly_full(const struct memo *memo)
{
	return memo->leaf_count + 1 >= MEMO_MAX_LEAVES ||
	       memo->node_count + MEMO_MAX_REQUESTS + NODES_PER_LEAF >= MEMO_MAX_NODES ||
	       memo->response_count + MEMO_MAX_REQUESTS >= MEMO_MAX_RESPONSES;
}

/* Links the node that missed to the branch about to be added. Returns the responses before it. */
static const uint32_t *link_new_branch(struct memo *memo)
{
	struct memo_node *node = memo->miss.node;

	if (!node)
		return NULL;
	memo->miss.node = NULL;
	node->other_response = (uint32_t)(&memo->nodes[memo->node_count] - node);
	while (node->request != NODE_LEAF)
		node++;
	return &memo->responses[node->response];
}

struct memo_entry *memo_learn(struct memo *memo, uintptr_t state, const struct memo_path *path,
			      const uint32_t *addresses)
{
	struct tree_builder builder = {
		.probe = { request_data, request_at },
		.memo = memo,
		.path = path,
		.miss = memo->miss,
		.filter = filter_start(path, &memo->cpu->timed_memory.icache,
				       state & ANY_GUARD_FAILED),
	};
	struct pipeline pipeline = { 0 };
	struct leaf_stats stats = { 0 };
	struct memo_entry result = { 0 };
	struct memo_leaf *leaf;

	memo_get_pipeline(memo, state, &pipeline);
	result.cost = ((uint64_t)path->count << 32) - memo_backlog(memo, &pipeline);
	builder.origin = -memo_backlog(memo, &pipeline);
	builder.history = link_new_branch(memo);
	result.tag = run_model(&builder, &pipeline, addresses, &stats);
	result.next = memo_number_state(memo, &pipeline);
	result.cost += memo_backlog(memo, &pipeline);
	for (uint32_t cause = 0; cause < CAUSE_COUNT; cause++)
		result.cost += stats.cost.cycles[cause];
	leaf = (struct memo_leaf *)&memo->nodes[memo->node_count];
	*leaf = (struct memo_leaf){
		{ .request = NODE_LEAF,
		  .paddr = memo->leaf_count,
		  .response = memo->response_count },
		result,
	};
	memo->node_count += NODES_PER_LEAF;
	stats.result = &leaf->result;
	memo->stats[memo->leaf_count++] = stats;
	memo->response_count += builder.position;
	memo->crowded |= is_nearly_full(memo) || !result.next;
	return result.next ? &leaf->result : NULL;
}
