#include "tools/analysis/whatif/pacing.h"

#include "tools/analysis/common/alloc.h"

enum { STUDIED_HANDLERS = 8, KEY_STEPS = 4, MOST_STEPS_TO_TEST = 10 };

/*
 * A flag that a handler sets is not known until then. It has ended a loop if a block reads it only
 * after LEAST_ROUNDS runs without, each time makes a branch go the other way, and last runs so.
 * After more than MOST_LOOPS such reads, that may be chance.
 */
enum { LEAST_ROUNDS = 8, MOST_LOOPS = 4 };

struct paced_code {
	uint64_t first_place, last_place;
	uint32_t last_step;  /* 0 before its first run */
	uint32_t quiet_runs; /* since it read what a handler wrote; up to LEAST_ROUNDS */
	uint8_t loops;
	bool may_read_clock;
	bool ends_loop; /* its latest run did */
	bool is_ruled_out;
};

/* Where the branch lies that tests an input. */
struct test_route {
	uint32_t steps_ahead, code, test; /* the last is 1 more than its number, or 0 for none */
};

/*
 * A branch on an input ends a loop at a deadline if it goes one way several times and then the
 * other. One that goes on being run after that has only started something on the side.
 */
struct deadline_test {
	uint64_t since, work; /* the place of the streak's start; the work in ended streaks */
	uint32_t streak, outcome;
};

void pacing_init(struct pacing *pacing, const struct path_codes *codes, const struct memsys *memsys)
{
	*pacing = (struct pacing){ .flow = { .codes = codes, .memsys = memsys },
				   .finder.flow = { .codes = codes, .memsys = memsys } };
	must_extend(&pacing->written, memsys->context->region_count);
}

void pacing_free(struct pacing *pacing)
{
	dataflow_free(&pacing->flow);
	waits_free(&pacing->finder);
	vector_free(&pacing->written);
	vector_free(&pacing->codes);
	intern_clear(&pacing->test_starts);
	vector_free(&pacing->routes);
	intern_clear(&pacing->test_pcs);
	vector_free(&pacing->tests);
}

static const uint32_t *next_step(const struct pacing *self, const uint32_t *step)
{
	return step + 1 + step_code(self->flow.codes, *step)->operand_count;
}

/* A word that two interrupts of a kind in a row count up is a tick counter. */
static void study_handler(struct pacing *self, const uint32_t *step, const uint32_t *end)
{
	const uint32_t handler_bit = *step & (STEP_IN_TICK | STEP_IN_INTERRUPT);
	struct handler_study *study = &self->studies[handler_bit == STEP_IN_INTERRUPT];
	struct tick_counters counted, *counters = &self->flow.counters;

	if (study->count == STUDIED_HANDLERS)
		return;
	dataflow_restart(&self->flow);
	while (step < end && *step & handler_bit)
		step = dataflow_run_step(&self->flow, step);
	counted = dataflow_counted_words(&self->flow);
	for (uint32_t i = 0; i < counted.count && counters->count < MOST_TICK_COUNTERS; i++)
		if (is_tick_counter(&study->last_counted, counted.paddrs[i]) &&
		    !is_tick_counter(counters, counted.paddrs[i]))
			counters->paddrs[counters->count++] = counted.paddrs[i];
	study->last_counted = counted;
	study->count++;
}

static void close_wait(struct pacing *self)
{
	const struct open_wait *open = &self->open;
	bool is_paced = open->kind == WAIT_FOR_INTERRUPT ? open->saw_interrupt
							 : open->kind != WAIT_FOR_DELAY;

	if (open->kind && is_paced) {
		self->first_paced =
			self->before_waits ? min_u64(self->first_paced, open->since) : open->since;
		self->before_waits = min_u64(open->place - self->first_paced,
					     self->before_waits + open->place - open->since);
	}
	self->open.kind = WAIT_NONE;
}

static uint64_t *last_write(struct pacing *self, uint32_t paddr)
{
	return &self->written.items[memsys_region_number(self->flow.memsys, paddr & ~3U)];
}

/* A device works from when it was last written. The clock runs from the start, and ticks from their
 * enabling. */
static void open_wait(struct pacing *self, enum wait_kind kind, uint32_t device)
{
	if (self->open.kind != WAIT_FOR_INTERRUPT || kind != WAIT_FOR_INTERRUPT)
		close_wait(self);
	self->open = (struct open_wait){ kind, self->work, .since = 0 };
	if (device)
		self->open.since = *last_write(self, device);
	else if (kind == WAIT_FOR_INTERRUPT)
		self->open.since = self->ticks_since;
}

/*
 * The device that a handler turns to first is the one that has ended the wait. What a handler
 * writes only keeps a device going.
 */
static void see_device(struct pacing *self, uint32_t step, uint32_t paddr, bool is_write)
{
	struct open_wait *open = &self->open;

	if (open->kind == WAIT_FOR_INTERRUPT && step & STEP_IN_INTERRUPT && !open->has_device) {
		open->since = min_u64(*last_write(self, paddr), open->place);
		open->has_device = true;
	}
	if (is_write && !(step & (STEP_IN_TICK | STEP_IN_INTERRUPT)))
		*last_write(self, paddr) = self->work;
	self->reads_devices |= !is_write;
}

static struct test_route find_test(struct pacing *self, const uint32_t *step, const uint32_t *end)
{
	const struct flow_summary *summary = &self->flow.summary;

	dataflow_restart(&self->flow);
	for (uint32_t ahead = 0; ahead < MOST_STEPS_TO_TEST && step < end; ahead++) {
		uint32_t code = *step >> STEP_SHIFT;

		step = dataflow_run_step(&self->flow, step);
		if (summary->test_inputs & 1)
			return (struct test_route){ ahead, code,
						    1 + must_intern(&self->test_pcs,
								    &summary->test_pc,
								    sizeof(summary->test_pc)) };
	}
	return (struct test_route){ 0 };
}

static void see_outcome(struct pacing *self, struct deadline_test *test, uint32_t outcome)
{
	if (test->streak > 1 && outcome != test->outcome) {
		test->work += self->work - test->since;
		test->streak = 0;
		return;
	}
	if (!test->streak || outcome != test->outcome)
		*test = (struct deadline_test){ self->work, test->work, 0, outcome };
	test->streak++;
}

static void see_input(struct pacing *self, const uint32_t *step, const uint32_t *end)
{
	uint32_t key[KEY_STEPS] = { 0 }, number;
	const uint32_t *at = step;
	struct test_route route;

	for (uint32_t i = 0; i < KEY_STEPS && at < end; i++, at = next_step(self, at))
		key[i] = 1 + (*at >> STEP_SHIFT);
	number = must_intern(&self->test_starts, key, sizeof(key));
	if (number == self->routes.count)
		must_push(&self->routes, find_test(self, step, end));
	route = self->routes.items[number];
	for (uint32_t i = 0; i < route.steps_ahead && step < end; i++)
		step = next_step(self, step);
	if (route.test && step < end && *step >> STEP_SHIFT == route.code)
		see_outcome(self, must_at(&self->tests, route.test - 1), *step & STEP_TAKEN);
}

/* Whether a branch tests the word that this step reads, and goes another way than last time. */
static bool turns_on_word(struct pacing *self, const uint32_t *step, const uint32_t *end,
			  uint32_t paddr)
{
	const struct tick_counters counters = self->flow.counters;
	struct test_route route;

	self->flow.counters = (struct tick_counters){ { paddr }, 1 };
	route = find_test(self, step, end);
	self->flow.counters = counters;
	for (uint32_t i = 0; i < route.steps_ahead; i++)
		step = next_step(self, step);
	return route.test && (self->codes.items[route.code].last_step ^ *step) == STEP_TAKEN;
}

static uint32_t *signal_slot(struct pacing *self, uint32_t paddr)
{
	return &self->signalled[paddr / 4 % SIGNALLED_WORDS];
}

/* For an access in a handler, or to a word that one has written. */
static void see_signal(struct pacing *self, const uint32_t *step, const uint32_t *end,
		       uint32_t operand)
{
	struct paced_code *paced = &self->codes.items[*step >> STEP_SHIFT];
	const bool in_handler = *step & (STEP_IN_TICK | STEP_IN_INTERRUPT);
	const uint32_t paddr = step[1 + operand];

	if (path_code_access(step_code(self->flow.codes, *step), operand) & ACCESS_WRITE) {
		*signal_slot(self, paddr) = in_handler ? paddr : 0;
	} else if (!in_handler) {
		paced->ends_loop = !paced->is_ruled_out && paced->quiet_runs == LEAST_ROUNDS &&
				   turns_on_word(self, step, end, paddr);
		paced->is_ruled_out = !paced->ends_loop || ++paced->loops == MOST_LOOPS;
		paced->quiet_runs = 0;
	}
}

static void see_work(struct pacing *self, const uint32_t *step, const uint32_t *end)
{
	const struct path_code *code = step_code(self->flow.codes, *step);
	const bool in_handler = *step & (STEP_IN_TICK | STEP_IN_INTERRUPT);
	struct paced_code *paced = &self->codes.items[*step >> STEP_SHIFT];
	bool has_input = paced->may_read_clock;

	paced->first_place = paced->last_step ? paced->first_place : self->work;
	paced->last_place = self->work;
	paced->quiet_runs += paced->quiet_runs < LEAST_ROUNDS;
	paced->ends_loop = false;
	for (uint32_t i = 0; i < code->operand_count - !!code->spr; i++) {
		uint32_t paddr = step[1 + i];

		if (UNLIKELY(memsys_is_device(self->flow.memsys, paddr & ~3U))) {
			bool is_write = path_code_access(code, i) & ACCESS_WRITE;

			see_device(self, *step, paddr, is_write);
			has_input |= !is_write;
		}
		if (UNLIKELY(in_handler || *signal_slot(self, paddr) == paddr))
			see_signal(self, step, end, i);
		has_input |= is_tick_counter(&self->flow.counters, paddr);
	}
	if (has_input && !in_handler)
		see_input(self, step, end);
	paced->last_step = *step;
	self->work += code->insn_count;
	if (self->open.kind && !in_handler &&
	    (self->open.work_after += code->insn_count) >= LEAST_WORK)
		close_wait(self);
}

static bool may_read_clock(const struct path_code *code)
{
	for (uint32_t i = 0; i < code->insn_count; i++) {
		const struct insn *insn = &code->insns[i].decoded;

		if (insn_may_read_clock(insn, (struct known){ .is_known = !insn->a }))
			return true;
	}
	return false;
}

void pacing_see_window(struct pacing *pacing, struct path_window window)
{
	const struct path_codes *codes = pacing->flow.codes;
	const uint32_t *end = window.words + window.count;
	const struct wait *wait;

	for (size_t i = pacing->codes.count; i < codes->all.count; i++)
		must_push(&pacing->codes, (struct paced_code){ .may_read_clock = may_read_clock(
								       codes->all.items[i]) });
	waits_mark(&pacing->finder, window);
	wait = pacing->finder.waits.items;
	for (const uint32_t *step = window.words; step < end; step = next_step(pacing, step)) {
		const struct path_code *code = step_code(codes, *step);

		if (UNLIKELY(*step & STEP_WAITS)) {
			for (; wait < vector_end(&pacing->finder.waits) &&
			       window.words + wait->first <= step;
			     wait++)
				open_wait(pacing, wait->kind, wait->device);
			pacing->waiting += code->insn_count;
		} else if (LIKELY(code->kind == CODE_BLOCK)) {
			see_work(pacing, step, end);
		} else if (code->kind == CODE_SLEEP) {
			open_wait(pacing, WAIT_FOR_INTERRUPT, 0);
		} else if (code->kind == CODE_INTERRUPT) {
			pacing->open.saw_interrupt = true;
			study_handler(pacing, step, end);
		}
	}
}

void pacing_skip(struct pacing *pacing, uint64_t instructions)
{
	pacing->work += instructions;
}

void pacing_finish(struct pacing *pacing)
{
	close_wait(pacing);
	for (size_t i = 0; i < pacing->tests.count; i++)
		if (!pacing->tests.items[i].streak)
			pacing->until_deadlines += pacing->tests.items[i].work;
	for (const struct paced_code *at = pacing->codes.items; at < vector_end(&pacing->codes);
	     at++)
		if (at->ends_loop)
			pacing->until_deadlines =
				max_u64(pacing->until_deadlines, at->last_place - at->first_place);
	pacing->until_deadlines = min_u64(pacing->until_deadlines, pacing->work);
}
