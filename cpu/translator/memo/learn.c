/*
 * Runs the timing model over a block, and adds its requests and its result to the block's decision
 * tree (memo.h). This follows a miss: a walk down the tree, making each node's request, got a
 * response that has no branch yet. Or there is no tree, and this starts one.
 */
#include <assert.h>

#include "cpu/core/access.h"
#include "cpu/translator/memo/internal.h"

enum { MOST_CHARGE_WORDS = 1 + BLOCK_MAX_CHARGES * sizeof(struct charge) / sizeof(uint32_t) };

struct tree_builder {
	struct probe probe;
	struct memo *memo;
	const struct memo_block *block;
	struct tree_miss miss;
	const uint32_t *history; /* the responses before the walk's miss */
	struct request_filter filter;
	uint32_t position;
	uint8_t access; /* the current instruction's index among the data accesses */
	const struct insn *insn;
	uint8_t left;	 /* as filter_answers_data takes it */
	uint32_t origin; /* of its times, from the moment that timed_memory has */
};

/*
 * Adds a node, and returns its response. Nodes up to the walk's miss get the responses that the
 * walk saw, since making their requests twice would change the caches.
 */
static uint32_t add_node(struct tree_builder *builder, uint32_t request, uint8_t access,
			 uint32_t paddr)
{
	struct memo *memo = builder->memo;
	const struct memo_node *miss = builder->miss.node;
	struct memo_node node = { .request = (uint8_t)request,
				  .access = access,
				  .position = (uint16_t)builder->position++,
				  .paddr = paddr };

	assert(node.position < MEMO_MAX_REQUESTS);
	if (builder->history && node.position < miss->position)
		node.response = builder->history[node.position];
	else if (miss && node.position == miss->position)
		node.response = builder->miss.response;
	else
		node.response = memo_respond(memo, &node, builder->block);
	memo->words[memo->word_count + node.position] = node.response;
	if (!miss || node.position >= miss->position)
		memo->nodes[memo->node_count++] = node;
	return node.response;
}

static void undo_unconfirmed(struct tree_builder *builder, enum cache_side side)
{
	uint32_t count = builder->filter.unconfirmed[side];

	if (count && !builder->filter.is_undone[side])
		add_node(builder, NODE_UNDO + side, NO_ACCESS, count);
	builder->filter.is_undone[side] = true;
}

/* A load that follows could undo the promotion, so the model must hear of it. */
static bool is_silent_load(const struct tree_builder *builder, enum cache_request request)
{
	const struct memo_path *path = builder->filter.path;
	const struct insn *next = builder->insn + 1;

	return request == REQUEST_LOAD && builder->left && next < path->insns + path->count &&
	       !insn_access(next) &&
	       guard_of_access(builder->memo->cpu, path, builder->insn, builder->left).is_silent;
}

static uint32_t keep(struct tree_builder *builder, enum cache_request request, uint8_t access,
		     uint32_t paddr)
{
	enum cache_side side = filter_side_to_undo(&builder->filter, request, builder->left);
	uint32_t response;

	if (side != SIDE_COUNT)
		undo_unconfirmed(builder, side);
	response = add_node(builder, is_silent_load(builder, request) ? NODE_SILENT_LOAD : request,
			    access, paddr);
	filter_note(&builder->filter, request, paddr, response);
	return response;
}

static uint32_t request_data(struct probe *probe, enum cache_request request)
{
	struct tree_builder *builder = (struct tree_builder *)probe;
	uint32_t response;

	if (filter_answers_data(&builder->filter, request, builder->left, &response))
		return response;
	return keep(builder, request, builder->access, 0);
}

static uint32_t request_at(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	struct tree_builder *builder = (struct tree_builder *)probe;
	uint32_t response;

	if (filter_answers_at(&builder->filter, request, paddr, &response))
		return response;
	return keep(builder, request, NO_ACCESS,
		    request == REQUEST_TRANSFER ? builder->origin + paddr : paddr);
}

static void add_cost(struct cost *sum, const struct cost *cost)
{
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		sum->cycles[i] += cost->cycles[i];
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		sum->event_counts[i] += cost->event_counts[i];
}

/* `block` gets the instructions, and their charges if the run is recorded. */
static void run_model(struct tree_builder *builder, struct pipeline *pipeline,
		      struct open_block *block, struct leaf_totals *totals)
{
	const struct memo_path *path = builder->filter.path;
	struct cpu *cpu = builder->memo->cpu;
	uint8_t left = path->guard_counts[SIDE_DATA];

	block_start(block, path->pc, path->paddr & ~3U, path->flags);
	for (uint32_t i = 0; i < path->count; i++) {
		const struct insn *insn = &path->insns[i];
		struct timed_insn timed =
			plain_timed_insn(insn, path->pc + 4 * i, path->paddr + 4 * i, path->flags);
		uint8_t access = insn_access(insn);
		struct cost cost;

		timed.taken = path->taken && insn_info(insn)->opclass == OPCLASS_BRANCH;
		builder->left = left && has_data_guard(cpu, path->flags, insn) ? left-- : 0;
		builder->insn = insn;
		builder->access = (uint8_t)block->address_count;
		pipeline_step(&cpu->config.timing, pipeline, &timed, &builder->probe, &cost);
		add_cost(&totals->cost, &cost);
		builder->origin += cost_cycles(&cost);
		totals->reads += (access & ACCESS_READ) != 0;
		totals->writes += (access & ACCESS_WRITE) != 0;
		block_add(block, insn->word, access, 0);
		if (cpu->recorder)
			block_charge(block, &cost);
	}
	undo_unconfirmed(builder, SIDE_FETCH);
	undo_unconfirmed(builder, SIDE_DATA);
}

/* cpu_step completes a prefix's block, so in place of a tag it gets the index of its charges. */
static uint32_t tag_of(struct memo *memo, const struct memo_path *path,
		       const struct open_block *block)
{
	uint32_t index = memo->word_count;
	size_t size = block->charge_count * sizeof(*block->charges);

	if (!memo->cpu->recorder)
		return 0;
	if (!path->is_prefix)
		return block_define(block, memo->cpu->recorder);
	memo->words[index] = block->charge_count;
	memcpy(&memo->words[index + 1], block->charges, size);
	memo->word_count += 1 + (uint32_t)(size / sizeof(*memo->words));
	return index;
}

static bool is_nearly_full(const struct memo *memo)
{
	return memo->leaf_count + 2 >= MEMO_MAX_LEAVES ||
	       memo->node_count + 2 * (MEMO_MAX_REQUESTS + NODES_PER_LEAF) >= MEMO_MAX_NODES ||
	       memo->word_count + 2 * (MEMO_MAX_REQUESTS + MOST_CHARGE_WORDS) >= MEMO_MAX_WORDS;
}

/* Links the node that missed to the branch about to be added. Returns the responses before it. */
static const uint32_t *link_new_branch(struct memo *memo, struct memo_node *node)
{
	if (!node)
		return NULL;
	node->other_response = (uint32_t)(&memo->nodes[memo->node_count] - node);
	while (node->request != NODE_LEAF)
		node++;
	return &memo->words[node->response];
}

struct memo_leaf *memo_learn(struct memo *memo, const struct memo_block *block,
			     struct tree_miss miss)
{
	const struct memo_path *path = memo_path(memo, block->path);
	const uint32_t backlog = memo_backlog(memo, block->key);
	struct tree_builder builder = {
		.probe = { request_data, request_at },
		.memo = memo,
		.block = block,
		.miss = miss,
		.history = link_new_branch(memo, miss.node),
		.origin = -backlog,
	};
	struct leaf_stats *stats = &memo->stats[memo->leaf_count];
	struct leaf_totals totals = { 0 };
	struct memo_state state;
	struct open_block recorded;
	struct memo_leaf *leaf;

	memo_read_state(memo, block->key, &state);
	builder.filter = filter_start(memo->cpu, path, block->key, state.facts);
	run_model(&builder, &state.pipeline, &recorded, &totals);
	state.facts = builder.filter.facts;

	leaf = (struct memo_leaf *)&memo->nodes[memo->node_count];
	*leaf = (struct memo_leaf){
		{ .request = NODE_LEAF, .paddr = memo->leaf_count++, .response = memo->word_count },
		{ .next = memo_number_state(memo, &state) },
	};
	*stats = (struct leaf_stats){ .result = &leaf->result,
				      .totals = intern(&memo->totals, &totals, sizeof(totals)) };
	memo->node_count += NODES_PER_LEAF;
	memo->word_count += builder.position;
	if (!leaf->result.next || stats->totals == INTERN_FAILED) {
		memo->crowded = true;
		return NULL;
	}
	leaf->result.tag = tag_of(memo, path, &recorded);
	leaf->result.cost = ((uint64_t)path->count << 32) + cost_cycles(&totals.cost) +
			    memo_backlog(memo, leaf->result.next) - backlog;
	memo->crowded |= is_nearly_full(memo);
	return leaf;
}
