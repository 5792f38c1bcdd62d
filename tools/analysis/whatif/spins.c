#include "tools/analysis/whatif/spins.h"

#include "tools/analysis/common/alloc.h"

/* A lap's length is in instructions. Each failure doubles the repeats that are skipped. */
enum { MOST_LAP_LENGTH = 1 << 12, MOST_FAILURES = 12 };

static bool has_code(const struct lap *lap, struct range code)
{
	for (const struct range *at = lap->ranges; at < lap->ranges + lap->range_count; at++)
		if (code.start >= at->start && code.end <= at->end)
			return true;
	return false;
}

static struct lap_word *find_word(struct lap *lap, uint32_t paddr)
{
	for (struct lap_word *at = lap->words; at < lap->words + lap->word_count; at++)
		if (at->paddr == paddr)
			return at;
	return NULL;
}

static struct range range_of(const struct path_code *code)
{
	return range_at(code->pc, UINT64_C(4) * code->insn_count);
}

static bool is_in_lap(struct lap *lap, const struct path_code *code, const uint32_t *paddrs)
{
	if (!has_code(lap, range_of(code)))
		return false;
	FOR_ACCESSES (insn, code) {
		const struct lap_word *word = find_word(lap, *paddrs++);

		if (!word || (insn->access & ACCESS_WRITE && !word->is_written))
			return false;
	}
	return true;
}

bool spin_goes_on(struct spin_finder *finder, const uint32_t *step)
{
	if (finder->state != SPIN_PROVED)
		return false;
	if (!is_in_lap(&finder->lap, step_code(finder->flow.codes, *step), step + 1))
		finder->state = SPIN_NONE;
	return finder->state == SPIN_PROVED;
}

/* A much shorter loop is tried first, as it may be a spin inside the longer one. */
static void suspect(struct spin_finder *self, struct poll_site *site, uint32_t length)
{
	if (site->skips && 2 * length > site->failed_length) {
		site->skips--;
		return;
	}
	if (self->state != SPIN_NONE && 2 * length > self->lap.expected_length)
		return;
	self->state = SPIN_SUSPECTED;
	self->lap = (struct lap){ site, .expected_length = length };
	self->steps.count = 0;
}

struct poll_site *spin_see_load(struct spin_finder *finder, uint32_t pc, uint32_t paddr,
				uint64_t cycle)
{
	struct poll_site *site = &finder->sites[pc / 4 % POLL_SITES];
	const uint64_t distance = finder->instructions - site->instructions;
	const bool repeats = spin_repeated_site(finder, pc, paddr) != NULL;

	if (!repeats)
		finder->progress = finder->instructions;
	if (site->pc != pc)
		*site = (struct poll_site){ .pc = pc };
	site->polls++;
	if (site->instructions <= finder->progress) {
		site->polls = 0;
		site->since = cycle;
	}
	site->paddr = paddr;
	site->instructions = finder->instructions;
	if (repeats && distance <= MOST_LAP_LENGTH)
		suspect(finder, site, (uint32_t)distance);
	return site;
}

/* An exchange with a lock is no progress, as it may be one of many tries with pauses between. */
void spin_see_shared_store(struct spin_finder *finder, const struct insn *insn, bool is_lock)
{
	*(insn->opcode == OP_swa ? &finder->lap.exchanges_shared : &finder->lap.writes_shared) |=
		finder->state == SPIN_ON_TRIAL;
	if (insn->opcode != OP_swa || !is_lock)
		finder->progress = finder->instructions;
}

static bool add_code(struct lap *lap, struct range code)
{
	for (uint32_t i = lap->range_count; i--;) {
		const struct range other = lap->ranges[i];

		if (other.start > code.end || code.start > other.end)
			continue;
		code = (struct range){ min_u64(code.start, other.start),
				       max_u64(code.end, other.end) };
		lap->ranges[i] = lap->ranges[--lap->range_count];
	}
	if (lap->range_count == MOST_LAP_RANGES)
		return false;
	lap->ranges[lap->range_count++] = code;
	return true;
}

static bool add_word(struct lap *lap, uint32_t paddr, bool is_write)
{
	struct lap_word *word = find_word(lap, paddr);

	if (!word && lap->word_count == MOST_LAP_WORDS)
		return false;
	if (!word)
		word = &lap->words[lap->word_count++];
	*word = (struct lap_word){ paddr, word->is_written || is_write };
	lap->uses_bus |= is_write || paddr & PADDR_UNCACHED;
	return true;
}

/* False if the lap has become too large for a spin. */
static bool add_block(struct spin_finder *self, const uint32_t *step)
{
	const uint32_t cached = BLOCK_ICACHE | BLOCK_DCACHE;
	const struct path_code *code = step_code(self->flow.codes, *step);
	const uint32_t *paddr = step + 1;
	struct lap *lap = &self->lap;

	FOR_ACCESSES (insn, code)
		if (!add_word(lap, *paddr++, insn->access & ACCESS_WRITE))
			return false;
	while (step < paddr)
		must_push(&self->steps, *step++);
	lap->length += code->insn_count;
	lap->uses_bus |= (code->flags & cached) != cached;
	return add_code(lap, range_of(code)) && !lap->writes_shared;
}

/*
 * The first round may still use values from before the loop, so the next two are compared. A spin
 * may count, and may store what is there already to a lock.
 */
static bool judge_lap(struct spin_finder *self)
{
	struct flow_summary rounds[3], *second = &rounds[1], *third = &rounds[2];

	dataflow_restart(&self->flow);
	for (uint32_t i = 0; i < ARRAY_LENGTH(rounds); i++) {
		for (const uint32_t *step = self->steps.items; step < vector_end(&self->steps);)
			step = dataflow_run_step(&self->flow, step);
		rounds[i] = dataflow_take_summary(&self->flow);
	}
	return second->branches == third->branches && second->addresses == third->addresses &&
	       !third->writes_device &&
	       (!self->lap.exchanges_shared || second->stores == third->stores);
}

static bool lap_is_spin(struct spin_finder *self)
{
	uint64_t hash = self->lap.exchanges_shared;
	uint32_t number;

	FOR_STEPS (step, &self->steps, self->flow.codes)
		hash = hash * UINT64_C(0x9e3779b97f4a7c15) + (*step >> STEP_SHIFT);
	number = must_intern(&self->judged, &hash, sizeof(hash));
	if (number == self->verdicts.count)
		must_push(&self->verdicts, judge_lap(self));
	return self->verdicts.items[number];
}

static void end_trial(struct spin_finder *self, bool is_spin)
{
	struct poll_site *site = self->lap.site;

	self->state = is_spin ? SPIN_PROVED : SPIN_NONE;
	site->failed_length = self->lap.expected_length;
	site->failures = is_spin ? 0 : (uint32_t)min_u64(site->failures + 1, MOST_FAILURES);
	site->skips = (1U << site->failures) / 4;
}

/* A lap starts and ends after a jump, where a block starts however the others are cut. */
static bool ends_after_jump(const struct path_code *code)
{
	const uint32_t length = code->flags & BLOCK_NO_DELAY_SLOT ? 1 : 2;

	return code->insn_count >= length &&
	       insn_is_jump(&code->insns[code->insn_count - length].decoded);
}

void spin_see_block(struct spin_finder *finder, const uint32_t *step)
{
	const struct path_code *code = step_code(finder->flow.codes, *step);
	struct lap *lap = &finder->lap;

	if (code->pc == finder->last_pc && !code->operand_count)
		spin_see_load(finder, code->pc, 0, 0);
	finder->last_pc = code->pc;
	finder->instructions += code->insn_count;
	if (finder->state == SPIN_SUSPECTED && ends_after_jump(code)) {
		lap->end = (uint32_t)range_of(code).end;
		finder->state = SPIN_ON_TRIAL;
	} else if (finder->state == SPIN_ON_TRIAL) {
		if (!add_block(finder, step))
			end_trial(finder, false);
		else if (range_of(code).end == lap->end)
			end_trial(finder, lap_is_spin(finder));
		else if (lap->length > 2 * lap->expected_length + BLOCK_MAX_INSNS)
			finder->state = SPIN_NONE;
	}
}

void spin_finder_free(struct spin_finder *finder)
{
	dataflow_free(&finder->flow);
	path_free(&finder->steps);
	intern_clear(&finder->judged);
	vector_free(&finder->verdicts);
}
