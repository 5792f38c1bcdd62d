/* Runs the timing model over a block, and adds what it asked and found to the memo. */
#include <assert.h>

#include "cpu/core/access.h"
#include "cpu/timing/memo/internal.h"
#include "cpu/timing/memo/request_filter.h"

struct lesson {
	struct probe probe;
	struct memo *memo;
	const struct memo_path *path;
	struct memo_gap gap;
	const uint32_t *history; /* the answers before the gap */
	struct sieve sieve;
	uint32_t position;
	uint8_t access; /* of the current instruction, or NO_ACCESS */
	uint32_t data_location;
};

/* The walk has asked everything up to the gap already, and asking twice would change the caches. */
static uint32_t ask(struct lesson *lesson, enum question question, uint8_t access,
		    uint32_t location)
{
	struct memo *memo = lesson->memo;
	const struct memo_node *gap = lesson->gap.node;
	uint32_t position = lesson->position++;
	uint32_t answer;
	bool keep;

	assert(position < MEMO_MAX_QUESTIONS);
	if (gap && position < gap->position)
		answer = lesson->history[position];
	else if (gap && position == gap->position)
		answer = lesson->gap.answer;
	else
		answer = timed_memory_answer(&memo->cpu->timed_memory, question, location);
	memo->answers[memo->answer_count + position] = answer;
	keep = access == NO_ACCESS ? sieve_keeps_at(&lesson->sieve, question, location, answer)
				   : sieve_keeps_data(&lesson->sieve, question);
	if (keep && (!gap || position >= gap->position))
		memo->nodes[memo->node_count++] = (struct memo_node){
			.question = (uint8_t)question,
			.access = access,
			.position = (uint16_t)position,
			.location = location,
			.answer = answer,
		};
	return answer;
}

static uint32_t ask_data(struct probe *probe, enum question question)
{
	struct lesson *lesson = (struct lesson *)probe;

	return ask(lesson, question, lesson->access, lesson->data_location);
}

static uint32_t ask_at(struct probe *probe, enum question question, uint32_t location)
{
	return ask((struct lesson *)probe, question, NO_ACCESS, location);
}

static void add_cost(struct cost *sum, const struct cost *cost)
{
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		sum->cycles[i] += cost->cycles[i];
	for (uint32_t i = 0; i < INCIDENT_COUNT; i++)
		sum->incidents[i] += cost->incidents[i];
}

/* Returns the recorder's tag for the block. */
static uint32_t run_model(struct lesson *lesson, struct pipeline *pipeline,
			  const uint32_t *addresses, struct memo_account *account)
{
	const struct memo_path *path = lesson->path;
	struct cpu *cpu = lesson->memo->cpu;
	struct open_block block;

	block_start(&block, path->pc, path->location & ~3U, path->flags);
	for (uint32_t i = 0; i < path->count; i++) {
		const struct insn *insn = &path->insns[i];
		struct attempt attempt =
			plain_attempt(insn, path->pc + 4 * i, path->location + 4 * i, path->flags);
		struct cost cost = { 0 };

		attempt.timed.taken = path->taken && insn_info(insn)->meaning == MEANING_BRANCH;
		lesson->access = attempt.access ? (uint8_t)block.address_count : NO_ACCESS;
		lesson->data_location =
			attempt.access ? direct_data_location(cpu, addresses[lesson->access]) : 0;
		pipeline_step(&cpu->config.timing, pipeline, &attempt.timed, &lesson->probe, &cost);
		add_cost(&account->cost, &cost);
		account->reads += (attempt.access & ACCESS_READ) != 0;
		account->writes += (attempt.access & ACCESS_WRITE) != 0;
		block_add(&block, insn->word, attempt.access, 0);
		if (cpu->recorder)
			block_charge(&block, &cost);
	}
	return cpu->recorder ? block_define(&block, cpu->recorder) : 0;
}

static bool is_nearly_full(const struct memo *memo)
{
	return memo->leaf_count + 1 >= MEMO_MAX_LEAVES ||
	       memo->node_count + MEMO_MAX_QUESTIONS + NODES_PER_LEAF >= MEMO_MAX_NODES ||
	       memo->answer_count + MEMO_MAX_QUESTIONS >= MEMO_MAX_ANSWERS;
}

/* Leads the gap to the branch that is about to be added, and gives the answers before it. */
static const uint32_t *close_gap(struct memo *memo)
{
	struct memo_node *node = memo->gap.node;

	if (!node)
		return NULL;
	memo->gap.node = NULL;
	node->other_answer = (uint32_t)(&memo->nodes[memo->node_count] - node);
	while (node->question != NODE_LEAF)
		node++;
	return &memo->answers[node->answer];
}

struct memo_leaf *memo_learn(struct memo *memo, uintptr_t state, const struct memo_path *path,
			     const uint32_t *addresses)
{
	struct lesson lesson = {
		.probe = { ask_data, ask_at },
		.memo = memo,
		.path = path,
		.gap = memo->gap,
		.sieve = sieve_start(path, &memo->cpu->timed_memory.icache, state & MEMO_ANY_DIRT),
	};
	struct pipeline pipeline = *memo_pipeline(memo, state);
	struct memo_account account = { 0 };
	struct memo_entry result = { .cost = ((uint64_t)path->count << 32) -
					     memo_backlog(memo, &pipeline) };
	struct memo_leaf *leaf;

	lesson.history = close_gap(memo);
	result.tag = run_model(&lesson, &pipeline, addresses, &account);
	result.next = memo_number_state(memo, &pipeline);
	result.cost += memo_backlog(memo, &pipeline);
	for (uint32_t cause = 0; cause < CAUSE_COUNT; cause++)
		result.cost += account.cost.cycles[cause];
	leaf = (struct memo_leaf *)&memo->nodes[memo->node_count];
	*leaf = (struct memo_leaf){
		{ .question = NODE_LEAF,
		  .location = memo->leaf_count,
		  .answer = memo->answer_count },
		result,
	};
	memo->node_count += NODES_PER_LEAF;
	account.result = &leaf->result;
	memo->accounts[memo->leaf_count++] = account;
	memo->answer_count += lesson.position;
	memo->crowded |= is_nearly_full(memo) || !result.next;
	return result.next ? leaf : NULL;
}
