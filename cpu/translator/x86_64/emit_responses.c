/*
 * Emits code that tests whether a cache request gets one given response, and if so changes the
 * cache as the request would have. The code does what cpu/timing/responses.h and cache_access do,
 * in the frequent cases only. A test that fails has changed nothing, so C can then make the request
 * itself. cpu/timing/timed_memory.h defines requests, responses and promotions.
 */
#include <assert.h>

#include "cpu/translator/x86_64/emit_address.h"

struct response_test {
	struct translator *translator;
	struct assembler *x;
	const struct memo_step *step;
	struct side_exit *side_exit;
	uint32_t stub;

	/* The cache that the request is for, and where its last refill began. */
	const struct cache *cache;
	const uint32_t *missed;
};

static bool is_about_data(const struct memo_step *step)
{
	return step->access != NO_ACCESS;
}

static const struct cache *cache_of(const struct timed_memory *memory, const struct memo_step *step)
{
	return is_about_data(step) ? &memory->dcache : &memory->icache;
}

static struct x86_operand cpu_member(const struct response_test *t, const void *member)
{
	return at(REG_CPU,
		  (const uint8_t *)member - (const uint8_t *)t->translator->cpu - CPU_BIAS);
}

/* Element RCX of an array in struct cpu. */
static struct x86_operand element(const struct response_test *t, const void *array,
				  enum x86_size size)
{
	return indexed(REG_CPU, RCX, (uint8_t)log2_u64(size), cpu_member(t, array).value);
}

static void fail_if(const struct response_test *t, enum x86_condition condition)
{
	assert(t->side_exit->jump_count < MAX_SIDE_EXIT_JUMPS);
	t->side_exit->jumps[t->side_exit->jump_count++] = x86_jump(t->x, condition, t->stub);
}

static void require(const struct response_test *t, struct x86_operand a,
		    enum x86_condition condition, struct x86_operand b)
{
	x86_alu(t->x, CMP, DWORD, a, b);
	fail_if(t, condition ^ 1);
}

static void translate_address(const struct response_test *t)
{
	emit_mapping_look_up(t->x, RAX);
	x86_test(t->x, BYTE, reg(RCX), MAPPING_UNCACHED);
	fail_if(t, IF_NOT_EQUAL);
	x86_alu(t->x, AND, DWORD, reg(RCX), imm(PAGE_MASK));
	x86_alu(t->x, XOR, DWORD, reg(RAX), reg(RCX));
}

/* Puts the physical address in RAX. Data must be in the main RAM, whose delays are known. */
static void locate(const struct response_test *t)
{
	struct range main = bus_plain_main(t->translator->cpu->bus, FIRST_UNCACHED);

	if (!is_about_data(t->step)) {
		x86_mov(t->x, DWORD, reg(RAX), imm(t->step->paddr));
		return;
	}
	x86_mov(t->x, DWORD, reg(RAX), traced_address(t->translator, t->step->access));
	if (t->step->flags & BLOCK_DMMU)
		translate_address(t);
	if (main.start)
		x86_op(t->x, LEA, RCX, at(RAX, (int32_t)-main.start));
	require(t, reg(main.start ? RCX : RAX), IF_BELOW, imm((uint32_t)range_size(main)));
}

/* Puts the line in RAX, and its set in RCX. */
static void find_line(const struct response_test *t)
{
	uint32_t line = t->step->paddr >> t->cache->line_bits;

	if (is_about_data(t->step)) {
		emit_line_and_set(t->x, t->cache);
	} else {
		x86_mov(t->x, DWORD, reg(RAX), imm(line));
		x86_mov(t->x, DWORD, reg(RCX), imm(line & (t->cache->sets - 1)));
	}
}

static void require_outside_refill(const struct response_test *t)
{
	locate(t);
	x86_mov(t->x, DWORD, reg(RCX), cpu_member(t, t->missed));
	x86_alu(t->x, XOR, DWORD, reg(RCX), reg(RAX));
	require(t, reg(RCX), IF_ABOVE_OR_EQUAL, imm(1U << t->cache->line_bits));
}

/* Requires that the last refill began `position` words before the address, wrapping in the line. */
static void require_in_refill(const struct response_test *t, uint32_t position)
{
	uint32_t within_line = (1U << t->cache->line_bits) - 1;

	locate(t);
	x86_op(t->x, LEA, RCX, at(RAX, -4 * (int64_t)position));
	x86_alu(t->x, XOR, DWORD, reg(RCX), reg(RAX));
	x86_alu(t->x, AND, DWORD, reg(RCX), imm(within_line));
	x86_alu(t->x, XOR, DWORD, reg(RAX), reg(RCX));
	x86_alu(t->x, AND, DWORD, reg(RAX), imm(~3U));
	require(t, cpu_member(t, t->missed), IF_EQUAL, reg(RAX));
}

/* Requires the oldest way to have the line, or to lack it. RCX becomes the index of that way. */
static void test_oldest_way(const struct response_test *t, bool present)
{
	if (t->cache->ways == 2) {
		x86_alu(t->x, ADD, DWORD, reg(RCX), reg(RCX));
		x86_alu(t->x, OR, BYTE, reg(RCX), element(t, t->cache->ages, BYTE));
	}
	require(t, element(t, t->cache->lines, DWORD), present ? IF_EQUAL : IF_NOT_EQUAL, reg(RAX));
}

static void use_oldest_way(const struct response_test *t, bool present)
{
	const struct cache *cache = t->cache;
	struct assembler *x = t->x;

	if (!present)
		x86_mov(x, DWORD, element(t, cache->lines, DWORD), reg(RAX));
	if (cache->ways == 2) {
		x86_mov(x, BYTE, element(t, cache->ages, BYTE), imm(1));
		x86_alu(x, XOR, DWORD, reg(RCX), imm(1));
		x86_mov(x, BYTE, element(t, cache->ages, BYTE), imm(0));
		x86_shift(x, SHR, DWORD, reg(RCX), imm(1));
		x86_mov(x, DWORD, cpu_member(t, &cache->promoted.way), imm(0));
		x86_set(x, IF_ABOVE_OR_EQUAL, cpu_member(t, &cache->promoted.way));
	}
	x86_mov(x, DWORD, element(t, cache->recent, DWORD), reg(RAX));
	x86_mov(x, DWORD, cpu_member(t, &cache->promoted.set),
		present ? reg(RCX) : imm(CACHE_NO_SET));
}

static void note_miss(const struct response_test *t)
{
	struct x86_operand paddr = imm(t->step->paddr);

	if (is_about_data(t->step)) {
		/* The line is in RAX, and an MMU does not change the offset within it. */
		x86_shift(t->x, SHL, DWORD, reg(RAX), imm(t->cache->line_bits));
		x86_mov(t->x, DWORD, reg(RCX), traced_address(t->translator, t->step->access));
		x86_alu(t->x, AND, DWORD, reg(RCX), imm((1U << t->cache->line_bits) - 4));
		x86_alu(t->x, OR, DWORD, reg(RAX), reg(RCX));
		paddr = reg(RAX);
	}
	x86_mov(t->x, DWORD, cpu_member(t, t->missed), paddr);
}

/* Fails the test if the refill may have to drop a stale line, or to watch one (mem/stale.h). */
static void require_not_stale(const struct response_test *t)
{
	const struct cpu *cpu = t->translator->cpu;

	if (is_about_data(t->step)) {
		require(t, cpu_member(t, &cpu->timed_memory.stale_data.count), IF_EQUAL, imm(0));
		return;
	}
	x86_test(t->x, BYTE,
		 at(REG_MEMORY, cpu->bus->marks + t->step->paddr / 4 - cpu->bus->memory),
		 MARK_WATCHED_CODE);
	fail_if(t, IF_EQUAL);
}

/* Expects the cache line in RAX and its set in RCX. */
static void require_look_up(const struct response_test *t, enum cache_outcome outcome)
{
	if (outcome != OUTCOME_PROMOTED)
		require(t, element(t, t->cache->recent, DWORD),
			outcome == OUTCOME_HIT ? IF_EQUAL : IF_NOT_EQUAL, reg(RAX));
	if (outcome == OUTCOME_HIT)
		return;
	test_oldest_way(t, outcome == OUTCOME_PROMOTED);
	if (outcome == OUTCOME_MISS)
		require_not_stale(t);
	if (outcome != OUTCOME_ABSENT)
		use_oldest_way(t, outcome == OUTCOME_PROMOTED);
	if (outcome == OUTCOME_MISS)
		note_miss(t);
}

static bool is_l2_request(const struct memo_step *step)
{
	return step->request >= REQUEST_L2_READ && step->request <= REQUEST_L2_DCACHE_REFILL;
}

/* Whether the address that `locate` lets through lies behind the L2. */
static bool reaches_l2(const struct cpu *cpu, const struct memo_step *step)
{
	return hierarchy_covers(&cpu->config.timing.hierarchy,
				is_about_data(step) ? cpu->bus->main->base : step->paddr);
}

/* Only a hit can be tested, and of a single L2 line. */
static bool can_test_l2(const struct cpu *cpu, const struct memo_step *step)
{
	const struct l2_config *l2 = &cpu->config.timing.hierarchy.l2;
	const bool is_refill = step->request >= REQUEST_L2_ICACHE_REFILL;

	if (step->response ||
	    (is_about_data(step) && !range_size(bus_plain_main(cpu->bus, FIRST_UNCACHED))))
		return false;
	return !reaches_l2(cpu, step) ||
	       (l2->enabled && is_power_of_two(l2->ways) &&
		(!is_refill ||
		 1U << cache_of(&cpu->timed_memory, step)->line_bits <= l2->line_bytes));
}

/* Requires the line to be the most recently used of its set, so that the order stays. */
static void require_l2_hit(const struct response_test *t)
{
	const struct cpu *cpu = t->translator->cpu;
	const struct l2_config *l2 = &cpu->config.timing.hierarchy.l2;
	struct assembler *x = t->x;

	locate(t);
	if (!reaches_l2(cpu, t->step))
		return;
	x86_mov(x, DWORD, reg(RCX), reg(RAX));
	x86_shift(x, SHR, DWORD, reg(RCX), imm(log2_u64(l2->line_bytes)));
	x86_alu(x, AND, DWORD, reg(RCX), imm(l2->sets - 1));
	x86_shift(x, SHL, DWORD, reg(RCX), imm(log2_u64(l2->ways * sizeof(uint32_t))));
	x86_alu(x, ADD, QWORD, reg(RCX), cpu_member(t, &cpu->timed_memory.hierarchy.l2));
	x86_alu(x, OR, DWORD, reg(RAX), imm(L2_VALID));
	x86_alu(x, XOR, DWORD, reg(RAX), at(RCX, 0));
	x86_test(x, DWORD, reg(RAX), -l2->line_bytes | L2_VALID);
	fail_if(t, IF_NOT_EQUAL);
	if (t->step->request == REQUEST_L2_WRITE)
		x86_alu(x, OR, DWORD, at(RCX, 0), imm(L2_DIRTY));
}

/* What each request does. A request that has none of these actions is left to C. */
enum request_action {
	ASKS_REFILL = 1,
	FOLLOWS_PROMOTION = 2,
	LOOKS_UP = 4,
	READS = 8,
	WRITES = 16
};

static const uint8_t actions_of[REQUEST_COUNT] = {
	[REQUEST_FETCH] = LOOKS_UP,
	[REQUEST_FETCH_AFTER_PROMOTION] = FOLLOWS_PROMOTION | LOOKS_UP,
	[REQUEST_FETCH_DURING_REFILL] = ASKS_REFILL | LOOKS_UP,
	[REQUEST_FETCH_IF_PRESENT] = LOOKS_UP,
	[REQUEST_FETCH_IF_IN_REFILL] = ASKS_REFILL,
	[REQUEST_LOAD] = LOOKS_UP,
	[REQUEST_LOAD_AFTER_PROMOTION] = FOLLOWS_PROMOTION | LOOKS_UP,
	[REQUEST_LOAD_DURING_REFILL] = ASKS_REFILL | LOOKS_UP,
	[REQUEST_READ_DELAY] = READS,
	[REQUEST_WRITE_DELAY] = WRITES,
	[REQUEST_WRITE_AFTER_PROMOTION] = WRITES | FOLLOWS_PROMOTION,
};

static bool may_be_in_main(const struct bus *bus, const struct memo_step *step)
{
	enum cache_outcome outcome = response_outcome(step->response);
	bool writes = actions_of[step->request] & WRITES;

	if (!range_size(bus_plain_main(bus, FIRST_UNCACHED)) || outcome == OUTCOME_DEVICE ||
	    (outcome == OUTCOME_MEMORY && actions_of[step->request] & LOOKS_UP))
		return false;
	return (outcome != OUTCOME_MISS && outcome != OUTCOME_MEMORY) ||
	       (response_detail(step->response) ==
			(writes ? bus->main->write_delay : bus->main->read_delay) &&
		(outcome != OUTCOME_MISS ||
		 !(step->response & RESPONSE_NO_BURST) == !bus->main->lacks_bursts));
}

bool can_test_response(const struct translator *translator, const struct memo_step *step)
{
	const struct cache *cache = cache_of(&translator->cpu->timed_memory, step);
	enum cache_outcome outcome = response_outcome(step->response);
	uint32_t actions = actions_of[step->request];
	bool changes_nothing =
		!(actions & ASKS_REFILL) && (outcome == OUTCOME_MEMORY || outcome == OUTCOME_HIT);

	if (is_l2_request(step))
		return can_test_l2(translator->cpu, step);
	if (!actions || outcome == OUTCOME_BESIDE_REFILL ||
	    (is_about_data(step) && !may_be_in_main(translator->cpu->bus, step)))
		return false;
	return changes_nothing || cache_is_simple(cache);
}

void emit_response_test(struct translator *translator, const struct memo_step *step,
			struct side_exit *side_exit, uint32_t stub)
{
	const struct timed_memory *memory = &translator->cpu->timed_memory;
	const struct response_test t = {
		.translator = translator,
		.x = &translator->hot,
		.step = step,
		.side_exit = side_exit,
		.stub = stub,
		.cache = cache_of(memory, step),
		.missed = is_about_data(step) ? &memory->dcache_missed : &memory->icache_missed,
	};
	enum cache_outcome outcome = response_outcome(step->response);
	uint32_t actions = actions_of[step->request];

	if (is_l2_request(step)) {
		require_l2_hit(&t);
		return;
	}
	if (outcome == OUTCOME_IN_REFILL) {
		require_in_refill(&t, response_detail(step->response));
		return;
	}
	if (actions & ASKS_REFILL)
		require_outside_refill(&t);
	else if (is_about_data(step))
		locate(&t);
	if (actions & (FOLLOWS_PROMOTION | LOOKS_UP))
		find_line(&t);
	if (actions & FOLLOWS_PROMOTION)
		require(&t, cpu_member(&t, &t.cache->promoted.set), IF_NOT_EQUAL, reg(RCX));
	if (actions & LOOKS_UP)
		require_look_up(&t, outcome);
}
