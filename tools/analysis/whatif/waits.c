#include "tools/analysis/whatif/waits.h"

#include "tools/analysis/common/alloc.h"

/* A loop with a longer round than MOST_ROUND_STEPS is taken for work. */
enum { MOST_ROUND_STEPS = 2048, SHORT_ROUND_INSTRUCTIONS = 64, STEPS_BEFORE_DELAY = 12 };

/* The search compares each word of a window at most so many times, on average. */
enum { MOST_COMPARISONS = 8 };

struct round_verdict {
	bool waits, has_test;
	uint32_t device, test_pc;
};

/* Steps from `first` to `end`, by number, each equal to the one that is `period` before it. */
struct loop {
	uint32_t first, end, period;
};

static const uint32_t *step_at(const struct wait_finder *self, struct path_window window,
			       uint32_t number)
{
	return window.words + self->starts.items[number];
}

static struct flow_summary run_steps(struct wait_finder *self, struct path_window window,
				     uint32_t first, uint32_t count)
{
	for (uint32_t i = first; i < first + count; i++)
		dataflow_run_step(&self->flow, step_at(self, window, i));
	return dataflow_take_summary(&self->flow);
}

/*
 * The first round may still use values from before the loop, so the next two are compared. A short
 * round may also count, as for a timeout or to measure idle time.
 */
static struct round_verdict judge_round(struct wait_finder *self, struct path_window window,
					struct loop loop)
{
	struct flow_summary rounds[3], *second = &rounds[1], *third = &rounds[2];
	bool is_short, is_endless, has_effect;

	dataflow_restart(&self->flow);
	for (uint32_t i = 0; i < ARRAY_LENGTH(rounds); i++)
		rounds[i] = run_steps(self, window, loop.first, loop.period);
	is_short = third->instructions <= SHORT_ROUND_INSTRUCTIONS;
	is_endless = second->branches == third->branches;
	has_effect = second->stores != third->stores || third->writes_device;
	return (struct round_verdict){ second->addresses == third->addresses &&
					       (is_endless ? is_short || !has_effect
							   : is_short && third->test_inputs &&
								     !third->writes_device),
				       third->test_inputs != 0, third->device, third->test_pc };
}

static struct round_verdict verdict_on(struct wait_finder *self, struct path_window window,
				       struct loop loop)
{
	uint64_t hash = 0;
	uint32_t number;

	for (uint32_t i = loop.first; i < loop.first + loop.period; i++) {
		const uint32_t *step = step_at(self, window, i);
		const struct path_code *code = step_code(self->flow.codes, *step);

		if (code->kind == CODE_INTERRUPT || code->kind == CODE_SLEEP)
			return (struct round_verdict){ 0 };
		hash = hash * UINT64_C(0x9e3779b97f4a7c15) + *step;
		for (uint32_t j = 1; j <= code->operand_count; j++)
			if (memsys_is_device(self->flow.memsys, step[j] & ~3U))
				hash += (uint64_t)step[j] << 32;
	}
	number = must_intern(&self->rounds, &hash, sizeof(hash));
	if (number == self->verdicts.count)
		must_push(&self->verdicts, judge_round(self, window, loop));
	return self->verdicts.items[number];
}

/* After an interrupt a delay goes on without its start in view, so its test is remembered. */
static bool is_delay(struct wait_finder *self, struct path_window window, struct loop loop,
		     uint32_t test_pc)
{
	uint32_t before = (uint32_t)min_u64(loop.first, STEPS_BEFORE_DELAY);
	struct flow_summary summary;

	if (intern_find(&self->delay_tests, &test_pc, sizeof(test_pc)) != INTERN_FAILED)
		return true;
	dataflow_restart(&self->flow);
	summary = run_steps(self, window, loop.first - before, before + 2 * loop.period);
	if (summary.test_pc != test_pc || !(summary.test_inputs & (summary.test_inputs - 1)))
		return false;
	must_intern(&self->delay_tests, &test_pc, sizeof(test_pc));
	return true;
}

static void mark_if_waiting(struct wait_finder *self, struct path_window window, struct loop loop)
{
	struct round_verdict verdict = verdict_on(self, window, loop);
	enum wait_kind kind = WAIT_FOR_INTERRUPT;

	if (!verdict.waits)
		return;
	if (verdict.has_test && is_delay(self, window, loop, verdict.test_pc))
		kind = WAIT_FOR_DELAY;
	else if (verdict.has_test)
		kind = verdict.device ? WAIT_FOR_DEVICE : WAIT_FOR_TIME;
	must_push(&self->waits,
		  (struct wait){ self->starts.items[loop.first], kind, verdict.device });
	for (uint32_t i = loop.first; i < loop.end; i++)
		window.words[self->starts.items[i]] |= STEP_WAITS;
}

static bool steps_are_equal(const struct wait_finder *self, struct path_window window, uint32_t a,
			    uint32_t b)
{
	const uint32_t *left = step_at(self, window, a), *right = step_at(self, window, b);

	for (const uint32_t *end = step_at(self, window, a + 1); left < end;)
		if (*left++ != *right++)
			return false;
	return true;
}

/* Steps that are marked already differ from any that are not, so waits neither nest nor overlap. */
static struct loop loop_around(const struct wait_finder *self, struct path_window window,
			       uint32_t step, uint32_t period)
{
	struct loop loop = { step - period, step, period };

	while (loop.end + 1 < self->starts.count &&
	       steps_are_equal(self, window, loop.end, loop.end - period))
		loop.end++;
	while (loop.first && loop.end > step &&
	       !(*step_at(self, window, loop.first - 1) & STEP_WAITS) &&
	       steps_are_equal(self, window, loop.first - 1, loop.first - 1 + period))
		loop.first--;
	return loop;
}

/* A step that comes once in each round of a loop tells its period. */
void waits_mark(struct wait_finder *finder, struct path_window window)
{
	int64_t comparisons = (int64_t)MOST_COMPARISONS * window.count;
	struct loop failed = { 0 };

	finder->waits.count = finder->starts.count = 0;
	must_reserve(&finder->starts, (size_t)window.count + 1);
	for (uint32_t at = 0; at < window.count;
	     at += 1 + step_code(finder->flow.codes, window.words[at])->operand_count)
		finder->starts.items[finder->starts.count++] = at;
	finder->starts.items[finder->starts.count++] = window.count;
	memset(finder->last_seen, 0, sizeof(finder->last_seen));

	for (uint32_t i = 0; i + 1 < finder->starts.count && comparisons > 0; i++) {
		const uint32_t *step = step_at(finder, window, i);
		uint32_t hash =
			*step * 0x9e3779b1U + step_at(finder, window, i + 1)[-1] * 0x85ebca6bU;
		uint32_t *seen = &finder->last_seen[hash >> (32 - WAIT_HASH_BITS)];
		uint32_t period = *seen ? i + 1 - *seen : UINT32_MAX;
		struct loop loop;

		*seen = i + 1;
		if (period > MOST_ROUND_STEPS || (period == failed.period && i <= failed.end))
			continue;
		loop = loop_around(finder, window, i, period);
		comparisons -= loop.end - loop.first - period;
		if (loop.end - loop.first < 2 * period) {
			failed = loop.end > failed.end ? loop : failed;
			continue;
		}
		mark_if_waiting(finder, window, loop);
		i = loop.end - 1;
	}
}

void waits_free(struct wait_finder *finder)
{
	dataflow_free(&finder->flow);
	vector_free(&finder->waits);
	vector_free(&finder->starts);
	intern_clear(&finder->rounds);
	vector_free(&finder->verdicts);
	intern_clear(&finder->delay_tests);
}
