#include "testsuite/unit/random_scenario.h"

#include "cpu/isa/spr.h"
#include "cpu/timing/model.h"

uint32_t random_value(struct seeded *random)
{
	static const uint32_t extremes[] = {
		0,	    1,		2,	    31,		32,	    0x7f,
		0x80,	    0x7fff,	0x8000,	    0xffff,	0x10000,    0x7fffffff,
		0x80000000, 0xffffffff, 0xfffffffe, 0x00800000, 0x7f7fffff, 0x7f800000,
		0xff800000, 0x7fc00000, 0x7f800001, 0x3f800000, 0x4f000000, 0xcf000000,
	};
	uint32_t bits = seeded_word(random);

	switch (seeded_below(random, 5)) {
	case 0:
	case 1:
		return SEEDED_PICK(random, extremes);
	case 2:
		return sign_extend(bits, 1 + seeded_below(random, 16));
	case 3:
		return 0x3c000000 + (bits & 0x87ffffff);
	default:
		return bits;
	}
}

static bool coin(struct seeded *random)
{
	return seeded_one_in(random, 2);
}

static uint32_t power_of_two(struct seeded *random, uint32_t exponents)
{
	return 1U << seeded_below(random, exponents);
}

static struct cache_config random_cache(struct seeded *random)
{
	struct cache_config cache = { .enabled = !seeded_one_in(random, 5) };

	cache.sets = power_of_two(random, 10);
	cache.ways = power_of_two(random, coin(random) ? 2 : 4);
	cache.line_bytes = 16 * power_of_two(random, 2);
	cache.ages = 2 + seeded_below(random, 3);
	cache.load_hit_delay = seeded_below(random, 3);
	cache.load_miss_delay = seeded_below(random, 9);
	cache.store_hit_delay = seeded_below(random, 3);
	cache.store_miss_delay = seeded_below(random, 9);
	return cache;
}

static struct timing_config random_timing(struct seeded *random)
{
	static const uint32_t depths[] = { 0, 1, 2, 4, 16, 255 };
	/* Any row of the table, with an extra chance for the two that are used most. */
	uint32_t pick = seeded_below(random, MODEL_COUNT + 2);
	uint32_t favourite = pick == MODEL_COUNT ? MODEL_OFF : MODEL_MOR1KX;
	struct timing_config timing = { .model = pick < MODEL_COUNT ? pick : favourite };

	timing.icache = random_cache(random);
	timing.dcache = random_cache(random);
	timing.store_buffer_entries = SEEDED_PICK(random, depths);
	if (seeded_one_in(random, 3))
		timing.predictor = coin(random) ? PREDICTOR_SATURATING : PREDICTOR_GSHARE;
	timing.immu.hit = seeded_below(random, 2);
	timing.immu.miss = seeded_below(random, 5);
	timing.dmmu.hit = seeded_below(random, 2);
	timing.dmmu.miss = seeded_below(random, 5);
	return timing;
}

/* One set would not hold both a jump and a delay slot on the next page. */
static struct mmu_config random_mmu(struct seeded *random)
{
	struct mmu_config mmu = { .enabled = !seeded_one_in(random, 8) };

	mmu.sets = 2 * power_of_two(random, 7);
	mmu.ways = 1 + seeded_below(random, TLB_MAX_WAYS);
	mmu.hardware_refill = seeded_one_in(random, 4);
	return mmu;
}

static void choose_core(struct cpu_config *config, uint32_t choice)
{
	const struct core_traits *traits = core_traits(choice / 2);

	config->core = choice / 2;
	config->pic.kind = choice % 2 ? traits->edge_pic : traits->level_pic;
}

static struct cpu_config random_config(struct seeded *random)
{
	struct cpu_config config = { .sr = SR_SM | SR_FO, .power_management = true };

	config.cpucfgr = seeded_one_in(random, 8) ? CPUCFGR_ND : 0;
	config.cpucfgr |= coin(random) ? CPUCFGR_AECSRP : 0;
	config.shadow_files = seeded_below(random, 3);
	config.single_precision = !seeded_one_in(random, 16);
	config.double_precision = config.single_precision && !seeded_one_in(random, 16);
	config.baseline_x86 = seeded_one_in(random, 4);
	config.eager_translator = true;
	config.without_mac = seeded_one_in(random, 16);
	config.performance_counters = seeded_one_in(random, 6);
	config.pic.enabled = !seeded_one_in(random, 4);
	choose_core(&config, seeded_below(random, 2 * CORE_KINDS));
	config.pic.unmaskable_lines = true;
	config.immu = random_mmu(random);
	config.dmmu = random_mmu(random);
	config.timing = random_timing(random);
	return config;
}

/* The second memory may be the largest, may touch the first, and may end within a page. */
static void choose_parts(struct seeded *random, struct region *parts)
{
	static const uint32_t sizes[] = { 0x6000, 0x6104, 0x12000 };
	static const uint32_t delays[] = { 1, 1, 1, 2, 3, 7, 20 };
	bool alike = seeded_one_in(random, 3);

	parts[PART_LOW] = (struct region){ .name = "low", .size = LOW_SIZE };
	parts[PART_SECOND] =
		(struct region){ .name = "second", .base = coin(random) ? LOW_SIZE : 0x100000 };
	parts[PART_SECOND].size = SEEDED_PICK(random, sizes);
	parts[PART_ROM] = (struct region){
		.name = "ROM", .kind = REGION_ROM, .base = 0x200000, .size = 0x2000
	};
	parts[PART_UNCACHED] =
		(struct region){ .name = "uncached", .base = 0x80000000, .size = 0x2000 };
	parts[PART_DEVICE] = (struct region){ .name = "device",
					      .kind = REGION_DEVICE,
					      .base = 0x90000000,
					      .size = 0x1000,
					      .widths = WIDTH_8 | WIDTH_32 };
	for (uint32_t i = 0; i < PART_COUNT; i++) {
		parts[i].origin = "the scenario";
		parts[i].read_delay = alike && i ? parts->read_delay : SEEDED_PICK(random, delays);
		parts[i].write_delay =
			alike && i ? parts->write_delay : SEEDED_PICK(random, delays);
	}
}

static void choose_mor1kx_options(struct seeded *random, struct timing_config *timing)
{
	timing->ibus = seeded_below(random, BUS_READ_BURSTING + 1);
	timing->dbus = seeded_below(random, BUS_CLASSIC + 1);
	timing->multiplier = seeded_below(random, MULTIPLIER_SIMULATION + 1);
	timing->divider = seeded_below(random, DIVIDER_SIMULATION + 1);
	timing->shifter = seeded_below(random, SHIFTER_SERIAL + 1);
}

/* The L2 is small, and refreshes are frequent, so that short programs meet both. */
static void choose_system(struct seeded *random, struct timing_config *timing, struct region *parts)
{
	const struct region *memory = &parts[coin(random) ? PART_LOW : PART_SECOND];
	struct hierarchy_config *hierarchy = &timing->hierarchy;

	timing->arbiter = seeded_below(random, ARBITER_LITEX + 1);
	for (uint32_t i = 0; i < PART_DEVICE; i++) {
		parts[i].lacks_bursts = coin(random);
		timing->lacks_bursts |= parts[i].lacks_bursts;
	}
	*hierarchy = (struct hierarchy_config){ .base = memory->base,
						.size = memory->size,
						.l2 = { .miss_delay = 16, .write_back_delay = 22 },
						.sdram = { .banks = 4,
							   .row_bytes = 512,
							   .width = 4,
							   .cl = 2,
							   .trp = 2,
							   .trcd = 2,
							   .twr = 2,
							   .twtr = 2,
							   .tras = 5,
							   .trfc = 7,
							   .trefi = 200 } };
	hierarchy->l2.enabled = coin(random);
	hierarchy->l2.sets = power_of_two(random, 8);
	hierarchy->l2.ways = 1 + seeded_below(random, 2);
	hierarchy->l2.line_bytes = LEAST_L2_LINE_BYTES * power_of_two(random, 3);
	hierarchy->sdram.enabled = coin(random);
}

struct scenario random_scenario(uint64_t seed, bool calm)
{
	static const uint32_t translation[] = {
		0, 0, 0, SR_DME, SR_IME, SR_DME | SR_IME, SR_DME | SR_IME
	};
	struct seeded random = { seed };
	struct scenario scenario = { .seed = seed, .calm = calm, .sr = SR_SM | SR_IEE | SR_TEE };

	scenario.config = random_config(&random);
	scenario.observes_branches = seeded_one_in(&random, 16);
	choose_parts(&random, scenario.parts);
	scenario.sr |= seeded_one_in(&random, 5) ? 0 : SR_ICE;
	scenario.sr |= seeded_one_in(&random, 5) ? 0 : SR_DCE;
	scenario.sr |= SEEDED_PICK(&random, translation);
	scenario.sr ^= seeded_one_in(&random, 8) ? SR_SM : 0;
	if (!calm) {
		scenario.sr |= seeded_one_in(&random, 20) ? SR_OVE : 0;
		scenario.tick_mask = coin(&random) ? 0 : 256 * power_of_two(&random, 7) - 1;
		scenario.device_wait = 2048 * power_of_two(&random, 5);
	}
	if (timing_model(&scenario.config.timing)->keys & KEY_MOR1KX && seeded_one_in(&random, 4))
		choose_mor1kx_options(&random, &scenario.config.timing);
	if (timing_model(&scenario.config.timing)->keys & KEY_SYSTEM && coin(&random))
		choose_system(&random, &scenario.config.timing, scenario.parts);
	return scenario;
}

static void crowd(struct seeded *random, struct cache_config *cache, uint32_t set_exponents)
{
	cache->enabled = true;
	cache->sets = power_of_two(random, set_exponents);
	cache->ways = coin(random) ? 2 : power_of_two(random, seeded_one_in(random, 4) ? 6 : 3);
}

struct scenario crowded_scenario(uint64_t seed)
{
	struct scenario scenario = random_scenario(seed, false);
	struct timing_config *timing = &scenario.config.timing;
	struct seeded random = { ~seed };

	if (!timing_is_on(timing) || (timing->model == MODEL_FLAT && !seeded_one_in(&random, 4)))
		timing->model = MODEL_MOR1KX;
	if (timing->model != MODEL_OR1200) {
		crowd(&random, &timing->icache, 4);
		crowd(&random, &timing->dcache, 3);
	}
	scenario.config.performance_counters = scenario.observes_branches = false;
	scenario.sr |= SR_ICE | SR_DCE;
	scenario.crowds_caches = true;
	return scenario;
}

/* The largest RAM may have any size, end at 2 GiB or 4 GiB, or ignore writes. */
static void move_parts(struct seeded *random, struct region *parts)
{
	struct region *second = &parts[PART_SECOND];
	const uint32_t size = (uint32_t)second->size;
	const uint32_t bases[] = { LOW_SIZE, 0x100000, 0x80002000, -size };

	second->base = SEEDED_PICK(random, bases);
	second->write_protected = seeded_one_in(random, 8);
	if (second->base != LOW_SIZE && coin(random))
		parts[PART_LOW].size += 4 * seeded_below(random, 0x100);
	if (seeded_one_in(random, 4))
		parts[PART_ROM].base =
			(uint32_t)parts[PART_LOW].size + (second->base == LOW_SIZE) * size;
	if (seeded_one_in(random, 6)) {
		parts[PART_UNCACHED].base = 0xa0000000;
		second->base = 0x80000000 - (coin(random) ? size : size - 0x400);
	}
}

struct scenario grouping_scenario(uint64_t seed)
{
	struct scenario scenario = random_scenario(seed, false);
	struct hierarchy_config *hierarchy = &scenario.config.timing.hierarchy;
	struct seeded random = { ~seed };

	move_parts(&random, scenario.parts);
	if (hierarchy->base)
		hierarchy->base = scenario.parts[PART_SECOND].base;
	else if (hierarchy->size)
		hierarchy->size = scenario.parts[PART_LOW].size;
	if (coin(&random))
		scenario.config.timing = (struct timing_config){ .model = MODEL_OFF };
	scenario.sr &= ~(SR_DME | SR_IME);
	scenario.groups_accesses = true;
	return scenario;
}
