/*
 * Code that tests whether a question of the timing memo gets one given answer, and if so changes
 * the cache as asking would have. It does what cpu/timing/answers.h and cache_access do, in the
 * frequent cases only. A test that fails has changed nothing, so that C can then ask in earnest.
 */
#include "cpu/translator/emit.h"

struct test {
	struct translator *translator;
	struct x86 *x;
	const struct memo_step *step;
	struct fork *fork;
	uint32_t stub;

	/* Of the side that the question is about. */
	const struct cache *cache;
	const struct stale_lines *stale;
	const uint32_t *missed;
};

static bool is_about_data(const struct memo_step *step)
{
	return step->access != NO_ACCESS;
}

static struct test test_of(const struct timed_memory *memory, const struct memo_step *step)
{
	bool data = is_about_data(step);

	return (struct test){ .step = step,
			      .cache = data ? &memory->dcache : &memory->icache,
			      .stale = data ? &memory->stale_data : &memory->stale_code,
			      .missed = data ? &memory->dcache_missed : &memory->icache_missed };
}

/* A member of struct cpu. */
static struct place field(const struct test *t, const void *member)
{
	return at(REG_CPU,
		  (const uint8_t *)member - (const uint8_t *)t->translator->cpu - CPU_BIAS);
}

/* Element RCX of an array in struct cpu. */
static struct place element(const struct test *t, const void *array, enum x86_size size)
{
	return indexed(REG_CPU, RCX, (uint8_t)log2_u64(size), field(t, array).value);
}

static void fail_if(const struct test *t, enum x86_condition condition)
{
	t->fork->jumps[t->fork->jump_count++] = x86_jump(t->x, condition, t->stub);
}

static void require(const struct test *t, struct place a, enum x86_condition condition,
		    struct place b)
{
	x86_alu(t->x, CMP, DWORD, a, b);
	fail_if(t, condition ^ 1);
}

static void translate_address(const struct test *t)
{
	x86_mov(t->x, DWORD, reg(RCX), reg(RAX));
	x86_shift(t->x, SHR, DWORD, reg(RCX), imm(PAGE_BITS));
	x86_mov(t->x, DWORD, reg(RCX), indexed(REG_CPU, RCX, 2, CPU_OFFSET(dmmu.soft)));
	x86_test(t->x, BYTE, reg(RCX), MAPPING_UNCACHED);
	fail_if(t, IF_NOT_EQUAL);
	x86_alu(t->x, AND, DWORD, reg(RCX), imm(PAGE_MASK));
	x86_alu(t->x, XOR, DWORD, reg(RAX), reg(RCX));
}

/* Puts the physical address in RAX. Data must be in the main RAM, whose delays are known. */
static void locate(const struct test *t)
{
	struct bus_extent main = bus_plain_main(t->translator->cpu->bus, FIRST_UNCACHED);

	if (!is_about_data(t->step)) {
		x86_mov(t->x, DWORD, reg(RAX), imm(t->step->location));
		return;
	}
	x86_mov(t->x, DWORD, reg(RAX), traced_address(t->translator, t->step->access));
	if (t->step->flags & BLOCK_DMMU)
		translate_address(t);
	if (main.first)
		x86_op(t->x, LEA, RCX, at(RAX, (int32_t)-main.first));
	require(t, reg(main.first ? RCX : RAX), IF_BELOW, imm(main.size));
}

/* Puts the line in RAX, and its set in RCX. */
static void find_line(const struct test *t)
{
	uint32_t line = t->step->location >> t->cache->line_bits;

	if (is_about_data(t->step)) {
		x86_shift(t->x, SHR, DWORD, reg(RAX), imm(t->cache->line_bits));
		x86_mov(t->x, DWORD, reg(RCX), reg(RAX));
		x86_alu(t->x, AND, DWORD, reg(RCX), imm(t->cache->sets - 1));
	} else {
		x86_mov(t->x, DWORD, reg(RAX), imm(line));
		x86_mov(t->x, DWORD, reg(RCX), imm(line & (t->cache->sets - 1)));
	}
}

static void require_outside_refill(const struct test *t)
{
	locate(t);
	x86_mov(t->x, DWORD, reg(RCX), field(t, t->missed));
	x86_alu(t->x, XOR, DWORD, reg(RCX), reg(RAX));
	require(t, reg(RCX), IF_ABOVE_OR_EQUAL, imm(1U << t->cache->line_bits));
}

/* The refill began this many words earlier, counted around the line. */
static void require_in_refill(const struct test *t, uint32_t place)
{
	uint32_t within_line = (1U << t->cache->line_bits) - 1;

	locate(t);
	x86_op(t->x, LEA, RCX, at(RAX, -4 * (int64_t)place));
	x86_alu(t->x, XOR, DWORD, reg(RCX), reg(RAX));
	x86_alu(t->x, AND, DWORD, reg(RCX), imm(within_line));
	x86_alu(t->x, XOR, DWORD, reg(RAX), reg(RCX));
	x86_alu(t->x, AND, DWORD, reg(RAX), imm(~3U));
	require(t, field(t, t->missed), IF_EQUAL, reg(RAX));
}

/* Turns the set in RCX into the index of its oldest way. */
static void require_in_oldest_way(const struct test *t, bool present)
{
	if (t->cache->ways == 2) {
		x86_alu(t->x, ADD, DWORD, reg(RCX), reg(RCX));
		x86_alu(t->x, OR, BYTE, reg(RCX), element(t, t->cache->ages, BYTE));
	}
	require(t, element(t, t->cache->lines, DWORD), present ? IF_EQUAL : IF_NOT_EQUAL, reg(RAX));
}

static void use_oldest_way(const struct test *t, bool present)
{
	const struct cache *cache = t->cache;
	struct x86 *x = t->x;

	if (!present)
		x86_mov(x, DWORD, element(t, cache->lines, DWORD), reg(RAX));
	if (cache->ways == 2) {
		x86_mov(x, BYTE, element(t, cache->ages, BYTE), imm(1));
		x86_alu(x, XOR, DWORD, reg(RCX), imm(1));
		x86_mov(x, BYTE, element(t, cache->ages, BYTE), imm(0));
		x86_shift(x, SHR, DWORD, reg(RCX), imm(1));
		x86_mov(x, DWORD, field(t, &cache->promoted.way), imm(0));
		x86_set(x, IF_ABOVE_OR_EQUAL, field(t, &cache->promoted.way));
	}
	x86_mov(x, DWORD, element(t, cache->recent, DWORD), reg(RAX));
	x86_mov(x, DWORD, field(t, &cache->promoted.set), present ? reg(RCX) : imm(CACHE_NO_SET));
}

static void note_miss(const struct test *t)
{
	struct place location = imm(t->step->location);

	if (is_about_data(t->step)) {
		/* The line is in RAX, and an MMU does not change the place within it. */
		x86_shift(t->x, SHL, DWORD, reg(RAX), imm(t->cache->line_bits));
		x86_mov(t->x, DWORD, reg(RCX), traced_address(t->translator, t->step->access));
		x86_alu(t->x, AND, DWORD, reg(RCX), imm((1U << t->cache->line_bits) - 4));
		x86_alu(t->x, OR, DWORD, reg(RAX), reg(RCX));
		location = reg(RAX);
	}
	x86_mov(t->x, DWORD, field(t, t->missed), location);
}

/* With the line in RAX and its set in RCX. */
static void require_look_up(const struct test *t, enum outcome outcome)
{
	if (outcome != OUTCOME_PROMOTED)
		require(t, element(t, t->cache->recent, DWORD),
			outcome == OUTCOME_HIT ? IF_EQUAL : IF_NOT_EQUAL, reg(RAX));
	if (outcome == OUTCOME_HIT)
		return;
	require_in_oldest_way(t, outcome == OUTCOME_PROMOTED);
	if (outcome == OUTCOME_MISS)
		require(t, field(t, &t->stale->count), IF_EQUAL, imm(0));
	if (outcome != OUTCOME_ABSENT)
		use_oldest_way(t, outcome == OUTCOME_PROMOTED);
	if (outcome == OUTCOME_MISS)
		note_miss(t);
}

/* What a question does, as far as it can be tested. */
enum part { KNOWN = 1, ASKS_REFILL = 2, FOLLOWS_PROMOTION = 4, LOOKS_UP = 8 };

static const uint8_t parts_of[QUESTION_COUNT] = {
	[QUESTION_FETCH] = KNOWN | LOOKS_UP,
	[QUESTION_FETCH_AFTER_PROMOTION] = KNOWN | FOLLOWS_PROMOTION | LOOKS_UP,
	[QUESTION_FETCH_DURING_REFILL] = KNOWN | ASKS_REFILL | LOOKS_UP,
	[QUESTION_FETCH_IF_PRESENT] = KNOWN | LOOKS_UP,
	[QUESTION_FETCH_IF_IN_REFILL] = KNOWN | ASKS_REFILL,
	[QUESTION_LOAD] = KNOWN | LOOKS_UP,
	[QUESTION_LOAD_AFTER_PROMOTION] = KNOWN | FOLLOWS_PROMOTION | LOOKS_UP,
	[QUESTION_LOAD_DURING_REFILL] = KNOWN | ASKS_REFILL | LOOKS_UP,
	[QUESTION_READ_DELAY] = KNOWN,
	[QUESTION_WRITE_DELAY] = KNOWN,
	[QUESTION_WRITE_AFTER_PROMOTION] = KNOWN | FOLLOWS_PROMOTION,
};

static bool may_be_in_main(const struct bus *bus, const struct memo_step *step)
{
	enum outcome outcome = answer_outcome(step->answer);
	bool writes = step->question >= QUESTION_WRITE_DELAY;

	if (!bus_plain_main(bus, FIRST_UNCACHED).size || outcome == OUTCOME_DEVICE ||
	    (outcome == OUTCOME_MEMORY && parts_of[step->question] & LOOKS_UP))
		return false;
	return outcome < OUTCOME_MISS ||
	       answer_detail(step->answer) ==
		       (writes ? bus->main->write_delay : bus->main->read_delay);
}

bool can_test_answer(const struct translator *translator, const struct memo_step *step)
{
	const struct cache *cache = test_of(&translator->cpu->timed_memory, step).cache;
	enum outcome outcome = answer_outcome(step->answer);
	uint32_t parts = parts_of[step->question];
	bool changes_nothing =
		!(parts & ASKS_REFILL) && (outcome == OUTCOME_MEMORY || outcome == OUTCOME_HIT);

	if (!parts || outcome == OUTCOME_BESIDE_REFILL ||
	    (is_about_data(step) && !may_be_in_main(translator->cpu->bus, step)))
		return false;
	return changes_nothing || cache_is_simple(cache);
}

void emit_answer_test(struct translator *translator, const struct memo_step *step,
		      struct fork *fork, uint32_t stub)
{
	struct test t = test_of(&translator->cpu->timed_memory, step);
	enum outcome outcome = answer_outcome(step->answer);
	uint32_t parts = parts_of[step->question];

	t.translator = translator;
	t.x = &translator->hot;
	t.fork = fork;
	t.stub = stub;
	if (outcome == OUTCOME_IN_REFILL) {
		require_in_refill(&t, answer_detail(step->answer));
		return;
	}
	if (parts & ASKS_REFILL)
		require_outside_refill(&t);
	else if (is_about_data(step))
		locate(&t);
	if (parts & (FOLLOWS_PROMOTION | LOOKS_UP))
		find_line(&t);
	if (parts & FOLLOWS_PROMOTION)
		require(&t, field(&t, &t.cache->promoted.set), IF_NOT_EQUAL, reg(RCX));
	if (parts & LOOKS_UP)
		require_look_up(&t, outcome);
}
