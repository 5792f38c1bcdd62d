/* Runs the timing model over a block, and adds what it asked and found to the memo. */
#include <assert.h>

#include "cpu/access.h"
#include "cpu/timing/memo_internal.h"

struct lesson {
	struct probe probe;
	struct memo *memo;
	const struct memo_path *path;
	struct memo_gap gap;
	uint32_t dirt; /* enum memo_dirt: the sides whose quiet answers are not certain */
	uint32_t position;
	uint8_t access; /* of the current instruction, or NO_ACCESS */
	uint32_t data_location;
};

static bool is_guarded(const struct lesson *lesson, uint32_t location)
{
	uint32_t line = location >> lesson->memo->cpu->timed_memory.icache.line_bits;

	for (uint32_t i = 0; i < lesson->path->guarded_count; i++)
		if (lesson->path->guarded_lines[i] == line)
			return true;
	return false;
}

/* Once a question that is kept may have changed a cache, the code's checks no longer hold. */
static bool must_keep(struct lesson *lesson, enum question question, uint8_t access,
		      uint32_t location)
{
	enum quiet quiet = question_quietness(question);

	if (access != NO_ACCESS) {
		if (quiet != QUIET_DATA)
			lesson->dirt |= MEMO_DATA_DIRTY;
		return lesson->dirt & MEMO_DATA_DIRTY;
	}
	if (quiet == QUIET_ALWAYS)
		return false;
	if (quiet != QUIET_FETCH)
		lesson->dirt |= MEMO_ANY_DIRT;
	else if (!is_guarded(lesson, location))
		lesson->dirt |= MEMO_FETCH_DIRTY;
	return lesson->dirt & MEMO_FETCH_DIRTY;
}

static void add_node(struct lesson *lesson, struct memo_node node)
{
	struct memo *memo = lesson->memo;

	*lesson->gap.link = memo->node_count;
	memo->nodes[memo->node_count] = node;
	lesson->gap.link = &memo->nodes[memo->node_count++].next;
}

/* The walk has asked everything up to the gap already, and asking twice would change the caches. */
static uint32_t ask(struct lesson *lesson, enum question question, uint8_t access,
		    uint32_t location)
{
	struct memo *memo = lesson->memo;
	const struct memo_node *gap = lesson->gap.node;
	uint32_t position = lesson->position++;
	bool keep = must_keep(lesson, question, access, location);
	uint32_t answer;

	assert(position < MEMO_MAX_QUESTIONS);
	if (gap && position < gap->position)
		answer = memo->answers[gap->history + position];
	else if (gap && position == gap->position)
		answer = lesson->gap.answer;
	else
		answer = timed_memory_answer(&memo->cpu->timed_memory, question, location);
	memo->answers[memo->answer_count + position] = answer;
	if (keep && (!gap || position >= gap->position))
		add_node(lesson, (struct memo_node){ .question = (uint8_t)question,
						     .access = access,
						     .position = (uint16_t)position,
						     .location = location,
						     .answer = answer,
						     .history = memo->answer_count });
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

static void run_model(struct lesson *lesson, struct pipeline *pipeline, const uint32_t *addresses,
		      struct memo_leaf *leaf)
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
		add_cost(&leaf->cost, &cost);
		leaf->reads += (attempt.access & ACCESS_READ) != 0;
		leaf->writes += (attempt.access & ACCESS_WRITE) != 0;
		block_add(&block, insn->word, attempt.access, 0);
		if (cpu->recorder)
			block_charge(&block, &cost);
	}
	if (cpu->recorder)
		leaf->result.tag = block_define(&block, cpu->recorder);
}

static bool is_nearly_full(const struct memo *memo)
{
	return memo->leaf_count + 1 >= MEMO_MAX_LEAVES ||
	       memo->node_count + MEMO_MAX_QUESTIONS + 1 >= MEMO_MAX_NODES ||
	       memo->answer_count + MEMO_MAX_QUESTIONS >= MEMO_MAX_ANSWERS;
}

struct memo_leaf *memo_learn(struct memo *memo, uintptr_t state, const struct memo_path *path,
			     const uint32_t *addresses, struct memo_gap gap)
{
	struct lesson lesson = {
		.probe = { ask_data, ask_at },
		.memo = memo,
		.path = path,
		.gap = gap,
		.dirt = state & MEMO_ANY_DIRT,
	};
	struct pipeline pipeline = *memo_pipeline(memo, state);
	struct memo_leaf *leaf = &memo->leaves[memo->leaf_count];
	uint32_t backlog_before = memo_backlog(memo, &pipeline);

	*leaf = (struct memo_leaf){ 0 };
	run_model(&lesson, &pipeline, addresses, leaf);
	add_node(&lesson,
		 (struct memo_node){ .question = NODE_LEAF, .location = memo->leaf_count++ });
	memo->answer_count += lesson.position;
	leaf->result.cost =
		((uint64_t)path->count << 32) + memo_backlog(memo, &pipeline) - backlog_before;
	for (uint32_t cause = 0; cause < CAUSE_COUNT; cause++)
		leaf->result.cost += leaf->cost.cycles[cause];
	leaf->result.next = memo_number_state(memo, &pipeline);
	memo->crowded |= is_nearly_full(memo) || !leaf->result.next;
	return leaf->result.next ? leaf : NULL;
}
