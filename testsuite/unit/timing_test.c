/* The promises of cpu/timing/pipeline.h, on random machines and random instructions. */
#include "cpu/isa/spr.h"
#include "cpu/timing/mor1kx/state.h"
#include "cpu/timing/pipeline.h"
#include "cpu/timing/times.h"
#include "support/trace/trace.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

enum { REGIONS = 3, REGION_BYTES = 0x400, MEMORY_BYTES = REGIONS * REGION_BYTES, STEPS = 1500 };

struct rig {
	struct probe probe;
	struct seeded random;
	struct timing_config config;
	struct bus bus;
	struct timed_memory memory;
	struct pipeline pipeline;
	uint32_t slowest, pc, flags, data_paddr;
	uint32_t jumpiness; /* one in this many fetches is from a random place */
	uint32_t favourite; /* a word that makes up half of the program */
	uint32_t unguarded_requests;
};

static uint32_t request_at(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	struct rig *rig = (struct rig *)probe;

	rig->unguarded_requests += request != REQUEST_LOAD && request != REQUEST_READ_DELAY &&
				   request != REQUEST_WRITE_DELAY && request != REQUEST_FETCH &&
				   request != REQUEST_FETCH_IF_PRESENT &&
				   request != REQUEST_FETCH_DELAY;
	return timed_memory_respond(&rig->memory, request, paddr);
}

static uint32_t request_data(struct probe *probe, enum cache_request request)
{
	return request_at(probe, request, ((struct rig *)probe)->data_paddr);
}

static uint32_t random_delay(struct rig *rig)
{
	static const uint32_t delays[] = { 0, 1, 1, 2, 3, 8, 20, MAX_DELAY };

	return SEEDED_PICK(&rig->random, delays);
}

static struct cache_config random_cache(struct rig *rig)
{
	struct cache_config cache = { .enabled = !seeded_one_in(&rig->random, 4) };

	cache.sets = 1U << seeded_below(&rig->random, 4);
	cache.ways = 1U << seeded_below(&rig->random, 3);
	cache.line_bytes = 16U << seeded_below(&rig->random, 2);
	cache.ages = 2 + seeded_below(&rig->random, 3);
	cache.load_hit_delay = random_delay(rig);
	cache.load_miss_delay = random_delay(rig);
	cache.store_hit_delay = random_delay(rig);
	cache.store_miss_delay = random_delay(rig);
	return cache;
}

static uint32_t random_word(struct rig *rig)
{
	static const enum opcode opcodes[] = {
		OP_add, OP_addi,  OP_lwz,   OP_lwz,    OP_sw,  OP_sw,  OP_swa,
		OP_lwa, OP_mul,	  OP_div,   OP_sfeq_s, OP_bf,  OP_bnf, OP_j,
		OP_jr,	OP_msync, OP_mfspr, OP_mtspr,  OP_rfe, OP_nop,
	};
	const struct insn_info *info = &insn_table[SEEDED_PICK(&rig->random, opcodes)];

	/* Few registers, so that instructions depend on each other; l.nop may be an exit. */
	return info->match | (seeded_word(&rig->random) & 0x02210801 & ~info->mask);
}

static void attach_memories(struct rig *rig)
{
	bool uniform = seeded_one_in(&rig->random, 2);
	struct region region = { .name = "RAM", .origin = "test", .size = REGION_BYTES };
	struct error err;

	for (uint32_t i = 0; i < REGIONS; i++, region.base += REGION_BYTES) {
		if (!i || !uniform) {
			region.read_delay = random_delay(rig);
			region.write_delay = uniform ? region.read_delay : random_delay(rig);
		}
		rig->slowest = (uint32_t)max_u64(rig->slowest,
						 max_u64(region.read_delay, region.write_delay));
		assert_true(bus_attach(&rig->bus, &region, &err));
	}
	assert_true(bus_open(&rig->bus, &err));
	for (uint32_t address = 0; address < MEMORY_BYTES; address += 4)
		bus_poke(&rig->bus, address, WIDTH_32, random_word(rig));
}

static void open_rig(struct rig *rig, uint32_t model, uint64_t seed)
{
	static const uint32_t buffers[] = { 0, 1, 4, 256, 65536 };
	struct timing_config *config = &rig->config;
	struct error err;

	*rig = (struct rig){ .probe = { request_data, request_at },
			     .random = { seed },
			     .config.model = model };
	config->icache = random_cache(rig);
	config->dcache = random_cache(rig);
	config->store_buffer_entries = SEEDED_PICK(&rig->random, buffers);
	config->predictor = seeded_below(&rig->random, PREDICTOR_GSHARE + 1);
	config->immu.hit = seeded_below(&rig->random, 3);
	config->dmmu.hit = seeded_below(&rig->random, 3);
	rig->jumpiness = 1 + seeded_below(&rig->random, 8);
	rig->favourite = random_word(rig);
	attach_memories(rig);
	assert_true(timed_memory_init(&rig->memory, config, &rig->bus, &err));
	pipeline_reset(config, &rig->pipeline);
}

static void close_rig(struct rig *rig)
{
	timed_memory_free(&rig->memory);
	bus_close(&rig->bus);
}

static uint32_t random_paddr(struct rig *rig)
{
	uint32_t address = 4 * seeded_below(&rig->random, MEMORY_BYTES / 4);

	return address | (seeded_one_in(&rig->random, 16) ? PADDR_UNCACHED : 0);
}

static uint32_t caches_present(const struct rig *rig)
{
	return (rig->config.icache.enabled ? BLOCK_ICACHE : 0) |
	       (rig->config.dcache.enabled ? BLOCK_DCACHE : 0);
}

static struct timed_insn next_insn(struct rig *rig)
{
	static const uint32_t sprs[] = { SPR_SR,   SPR_ICBIR, SPR_DCBIR, SPR_DCBPR,
					 SPR_GPR0, 0xa00,     0x1200 };
	uint32_t modes = caches_present(rig) | BLOCK_IMMU | BLOCK_DMMU | BLOCK_NO_DELAY_SLOT;
	struct timed_insn timed = { .paddr = (rig->pc + 4) % MEMORY_BYTES };

	if (seeded_one_in(&rig->random, rig->jumpiness))
		timed.paddr = random_paddr(rig);
	if (seeded_one_in(&rig->random, 50))
		rig->flags = (seeded_word(&rig->random) |
			      (seeded_one_in(&rig->random, 2) ? caches_present(rig) : 0)) &
			     modes;
	timed.insn = decode(seeded_one_in(&rig->random, 2) ? rig->favourite : random_word(rig));
	timed.pc = rig->pc = timed.paddr & ~3U;
	timed.flags = rig->flags;
	timed.spr = SEEDED_PICK(&rig->random, sprs);
	timed.spr_value = random_paddr(rig);
	timed.accessed = insn_access(&timed.insn) &&
			 (timed.insn.opcode != OP_swa || seeded_one_in(&rig->random, 2));
	timed.taken = seeded_one_in(&rig->random, 2);
	rig->data_paddr = random_paddr(rig);
	return timed;
}

static int64_t step(struct rig *rig, const struct timed_insn *timed)
{
	struct cost cost;
	int64_t cycles = 0;

	pipeline_step(&rig->config, &rig->pipeline, timed, &rig->probe, &cost);
	assert_int_equal(cost.cycles[CAUSE_ISSUE], 1);
	for (uint32_t cause = 0; cause < CAUSE_COUNT; cause++) {
		assert_in_range(cost.cycles[cause], 0, INT32_MAX);
		cycles += cost.cycles[cause];
	}
	return cycles;
}

/* Something that the bound does not cover. */
static void disturb(struct rig *rig)
{
	struct timed_insn timed = next_insn(rig);

	if (timing_model(&rig->config)->interrupt && seeded_one_in(&rig->random, 3)) {
		pipeline_interrupt(&rig->config, &rig->pipeline, &timed, 0, &rig->memory);
		return;
	}
	timed.accessed = false;
	timed.exception = seeded_one_in(&rig->random, 2) ? VECTOR_BUS_ERROR : VECTOR_ALIGNMENT;
	if (seeded_one_in(&rig->random, 3)) {
		timed.insn = (struct insn){ .opcode = OP_illegal };
		timed.flags |= BLOCK_FETCH_FAULT;
	}
	step(rig, &timed);
}

/* `slack` is what is left of the tightest of the bounds taken before each earlier instruction. */
static void check_bound(struct rig *rig, uint64_t seed)
{
	int64_t slack = INT64_MAX;
	struct timed_insn last = { 0 };
	uint32_t straight = 0;

	for (uint32_t i = 0; i < STEPS; i++) {
		if (seeded_one_in(&rig->random, 40)) {
			disturb(rig);
			slack = INT64_MAX;
			straight = 0;
		} else if (seeded_one_in(&rig->random, 100)) {
			pipeline_idle(&rig->config, &rig->pipeline, seeded_below(&rig->random, 20));
		}

		struct timed_insn timed = next_insn(rig);
		int64_t backlog = pipeline_backlog(&rig->config, &rig->pipeline, rig->slowest);

		if (timed.paddr != last.paddr + 4 || timed.flags != last.flags)
			straight = 0;
		slack = (backlog < slack ? backlog : slack) +
			timing_worst_case(&rig->config, &timed, straight, rig->slowest);
		slack -= step(rig, &timed);
		straight = straight_after(&timed.insn, straight);
		last = timed;
		if (slack < 0)
			fail_msg("seed %llu, step %u: %lld cycles over the bound",
				 (unsigned long long)seed, i, (long long)-slack);
	}
}

/* Every model of the table gets its turn, and mor1kx, which has the most to go wrong, most. */
static uint32_t any_timed_model(uint64_t seed)
{
	uint32_t model = seed % 2 ? MODEL_MOR1KX : seed / 2 % MODEL_COUNT;

	return timing_models[model]->charges_nothing ? MODEL_DEFAULT : model;
}

static void no_stretch_of_instructions_exceeds_the_bound(void **state)
{
	static struct rig rig;

	(void)state;
	for (uint64_t seed = 0; seed < seeded_setting("TIMING_SEEDS", 1000); seed++) {
		open_rig(&rig, any_timed_model(seed), seed);
		rig.config.arbiter = seed % (ARBITER_LITEX + 1);
		pipeline_reset(&rig.config, &rig.pipeline);
		check_bound(&rig, seed);
		close_rig(&rig);
	}
}

static struct timed_insn plain_insn(const struct rig *rig, uint32_t word)
{
	return (struct timed_insn){ .insn = decode(word), .flags = caches_present(rig) };
}

/* A load wakes the D-cache, a jump settles the OR1200's refills, and a nap ends everything else. */
static void settle(struct rig *rig)
{
	struct timed_insn load = plain_insn(rig, insn_table[OP_lwz].match);
	struct timed_insn jump = plain_insn(rig, insn_table[OP_j].match);
	struct timed_insn nop = plain_insn(rig, NOP_WORD);

	load.accessed = true;
	rig->data_paddr = 0;
	for (uint32_t round = 0; round < 4; round++) {
		step(rig, &load);
		step(rig, &jump);
		for (uint32_t i = 0; i < 4; i++)
			step(rig, &nop);
		pipeline_idle(&rig->config, &rig->pipeline, UINT64_MAX);
	}
}

/* If anything were left, the translator would meet ever new states. */
static void a_settled_pipeline_forgets_its_past_and_makes_only_guarded_requests(void **state)
{
	static struct rig rig;

	(void)state;
	for (uint64_t seed = 0; seed < 200; seed++) {
		open_rig(&rig, any_timed_model(seed), seed);
		rig.config.predictor = PREDICTOR_STATIC;
		settle(&rig);

		struct pipeline fresh = rig.pipeline;

		check_bound(&rig, seed);
		settle(&rig);
		rig.unguarded_requests = 0;
		settle(&rig);
		assert_memory_equal(&rig.pipeline, &fresh, sizeof(fresh));
		assert_int_equal(rig.unguarded_requests, 0);
		close_rig(&rig);
	}
}

/* Two like machines must stay alike although one of them is asked about every instruction. */
static void a_dry_run_is_right_and_changes_nothing(void **state)
{
	static struct rig asked;
	static struct rig left_alone;

	(void)state;
	for (uint64_t seed = 0; seed < 100; seed++) {
		open_rig(&asked, MODEL_MOR1KX, seed);
		open_rig(&left_alone, MODEL_MOR1KX, seed);
		for (uint32_t i = 0; i < STEPS; i++) {
			struct timed_insn timed = next_insn(&asked);
			struct timed_insn same = next_insn(&left_alone);
			uint32_t entry = pipeline_next_entry(&asked.config, &asked.pipeline, &timed,
							     &asked.memory);
			int64_t cycles = step(&asked, &timed);
			const struct mor1kx_state *pipeline = (const void *)&asked.pipeline;

			assert_int_equal(cycles, step(&left_alone, &same));
			if (timed.insn.opcode == OP_add && pipeline->held_until == LONG_AGO)
				assert_int_equal(entry, cycles);
		}
		close_rig(&asked);
		close_rig(&left_alone);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_stretch_of_instructions_exceeds_the_bound),
		cmocka_unit_test(
			a_settled_pipeline_forgets_its_past_and_makes_only_guarded_requests),
		cmocka_unit_test(a_dry_run_is_right_and_changes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
