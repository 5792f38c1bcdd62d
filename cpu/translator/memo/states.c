/* Turns the pipeline's states into keys (key.h), and back. */
#include "cpu/core/internal.h"
#include "cpu/translator/memo/internal.h"

/* Multiplying by SCATTER spreads state numbers over the table; GATHER is its modular inverse. */
enum { SCATTER = 0x278dd, GATHER = 0x1f75 };
_Static_assert(1ULL * SCATTER * GATHER % MEMO_STATE_SLOTS == 1, "not inverse");

/* Facts that the model will not ask about would only multiply the states. */
static void forget_unasked(const struct cpu *cpu, const struct pipeline *pipeline,
			   struct cache_facts *facts)
{
	const struct timing_model *model = timing_model(&cpu->config.timing);
	uint32_t asks = model->open_questions ? model->open_questions(pipeline) : 0;

	facts->is_refilling[SIDE_FETCH] &= (asks & ASKS_FETCH_REFILL) != 0;
	facts->is_refilling[SIDE_DATA] &= (asks & ASKS_DATA_REFILL) != 0;
	if (!facts->is_refilling[SIDE_FETCH])
		facts->fetch_missed = 0;
	if (!facts->is_refilling[SIDE_FETCH] || cpu->timed_memory.icache.ways <= 2)
		facts->has_own_order = false;
	if (!(asks & ASKS_FETCH_PROMOTION))
		facts->promoted_line = CACHE_NO_LINE;
}

/* Offsets start from 1, so that no key is the 0 of an empty entry. */
static uint64_t key_of(uint32_t number, const struct cache_facts *facts)
{
	return (uint64_t)((number + 1) * SCATTER % MEMO_STATE_SLOTS) * MEMO_BUCKET_BYTES |
	       (facts->is_refilling[SIDE_FETCH] ? key_flag(KEY_REFILLING + SIDE_FETCH) : 0) |
	       (facts->is_refilling[SIDE_DATA] ? key_flag(KEY_REFILLING + SIDE_DATA) : 0);
}

static uint32_t intern_state(struct memo *memo, const struct memo_state *state)
{
	uint32_t count = memo->states.count;
	uint32_t number = intern(&memo->states, state, memo->state_size);

	if (number != count)
		return number;
	memo->notes[number] = (struct state_notes){
		.key = key_of(number, &state->facts),
		.backlog = pipeline_backlog(&memo->cpu->config.timing, &state->pipeline,
					    memo->slowest_delay),
	};
	memo->crowded |= number + 4 >= MEMO_MAX_STATES;
	return number;
}

uint64_t memo_number_state(struct memo *memo, struct memo_state *state)
{
	uint32_t number;

	forget_unasked(memo->cpu, &state->pipeline, &state->facts);
	number = intern_state(memo, state);
	return number == INTERN_FAILED ? 0 : memo->notes[number].key;
}

static size_t pipeline_size(const struct memo *memo)
{
	return memo->state_size - offsetof(struct memo_state, pipeline);
}

static bool is_present_state(const struct memo *memo, uint32_t number,
			     const struct cache_facts *facts)
{
	const uint8_t *state = intern_data(&memo->states, number);

	return !memcmp(state, facts, sizeof(*facts)) &&
	       !memcmp(state + offsetof(struct memo_state, pipeline), &memo->cpu->pipeline,
		       pipeline_size(memo));
}

/* What is stepped between two runs usually does the same as last time, which saves hashing. */
uint64_t memo_number_present_state(struct memo *memo, struct cache_facts facts)
{
	uint32_t *successor = &memo->notes[memo->last_left].successor;
	struct memo_state state;
	uint32_t number;

	forget_unasked(memo->cpu, &memo->cpu->pipeline, &facts);
	if (memo->states.count && is_present_state(memo, *successor, &facts))
		return memo->notes[*successor].key;
	state.facts = facts;
	memcpy(&state.pipeline, &memo->cpu->pipeline, pipeline_size(memo));
	number = intern_state(memo, &state);
	if (number == INTERN_FAILED)
		return 0;
	*successor = number;
	return memo->notes[number].key;
}

static uint32_t state_number(uint64_t key)
{
	return (uint32_t)key_without(key, 0, NO_SLOT) / MEMO_BUCKET_BYTES * GATHER %
		       MEMO_STATE_SLOTS -
	       1;
}

void memo_read_state(const struct memo *memo, uint64_t key, struct memo_state *state)
{
	*state = (struct memo_state){ 0 };
	memcpy(state, intern_data(&memo->states, state_number(key)), memo->state_size);
}

uint32_t memo_backlog(const struct memo *memo, uint64_t key)
{
	return memo->notes[state_number(key)].backlog;
}

uint64_t memo_abandon(struct memo *memo, uint64_t key, uint64_t budget, const uint8_t *guard_counts)
{
	guards_reveal(&memo->guards);
	for (uint32_t side = 0; side < SIDE_COUNT; side++)
		guards_undo(&memo->guards, side, budget, guard_counts[side]);
	key = memo->notes[state_number(key)].key;
	guards_hide(&memo->guards, &memo->cpu->timed_memory, key);
	return key;
}

void memo_leave(struct memo *memo, uint64_t key)
{
	const uint32_t number = state_number(key);
	const uint8_t *state = intern_data(&memo->states, number);

	memo->last_left = number;
	guards_reveal(&memo->guards);
	memcpy(&memo->cpu->pipeline, state + offsetof(struct memo_state, pipeline),
	       pipeline_size(memo));
}
