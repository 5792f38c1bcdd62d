/*
 * Every way of running a program must end exactly as stepping through it does. The reference is
 * the interpreter with tracing on, which takes no short cut and skips no idle time.
 *
 * ORRERY_SEEDS=N runs N seeds, from ORRERY_FIRST_SEED on. A failure is narrowed down to one
 * instruction count, and shown with the instructions that led there.
 */
#include <inttypes.h>
#include <malloc.h>
#include <string.h>

#include "cpu/isa/disassemble.h"
#include "cpu/isa/spr.h"
#include "cpu/timing/model.h"
#include "support/trace/values.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/random_rig.h"
#include "testsuite/unit/recorded_facts.h"

enum { DEFAULT_SEEDS = 400, INSTRUCTIONS = 20000, CYCLES = 100 * INSTRUCTIONS };
enum { MAX_STOPS = 256, GLANCED_LINES = 64 };

/* A case that one seed in some hundreds makes. */
enum { TICK_IN_STALE_CODE_SEED = 5209 };

/* Timed code is stepped when a limit is near, so a fault may show long after its cause. */
enum { HISTORY = 200 };

/* What no event can change between the end of an instruction and the return of cpu_run. */
static const uint32_t glanced_sprs[] = {
	SPR_NPC, SPR_PPC, SPR_SR, SPR_FPCSR, SPR_MACLO, SPR_MACHI, SPR_EPCR, SPR_EEAR, SPR_TTCR,
};

struct glance {
	uint32_t gprs[32], sprs[ARRAY_LENGTH(glanced_sprs)], clock, caches;
};

struct coverage {
	bool opcodes[OPCODE_COUNT], vectors[16];
	uint32_t registers_written;
	uint64_t skipped_cycles;
	struct fact_coverage facts;
};

/* The reference run, and what it looked like at the instructions where others will stop. */
struct reference {
	struct rig *rig;
	struct coverage *coverage;
	uint32_t stops_passed;
	uint64_t stops[MAX_STOPS];
	struct glance glances[MAX_STOPS];
	struct step_report history[HISTORY];
	struct facts facts[INSTRUCTIONS + 1]; /* by the count of instructions */
};

struct variant {
	const char *name;
	enum engine engine;
	bool recorded;
};

static const struct variant variants[] = {
	{ "the translator", ENGINE_TRANSLATOR, false },
	{ "the recording translator", ENGINE_TRANSLATOR, true },
	{ "the interpreter", ENGINE_INTERPRETER, false },
	{ "the recording interpreter", ENGINE_INTERPRETER, true },
};

static uint32_t checksum_of_cache(const struct cache *cache)
{
	uint32_t sum;

	if (!cache)
		return 0;
	sum = cache->promoted.set * CACHE_MAX_WAYS + cache->promoted.way;
	for (uint32_t i = 0; i < min_u64(cache->sets * cache->ways, GLANCED_LINES); i++)
		sum = sum * 33 + cache->lines[i] * CACHE_MAX_WAYS + cache->ages[i];
	return sum;
}

static struct glance glance_at(const struct rig *rig)
{
	struct glance glance = { .clock = (uint32_t)rig->clock.now,
				 .caches = checksum_of_cache(cpu_cache(rig->cpu, true)) ^
					   checksum_of_cache(cpu_cache(rig->cpu, false)) };

	for (uint32_t i = 0; i < 32; i++)
		glance.gprs[i] = cpu_gpr(rig->cpu, i);
	for (size_t i = 0; i < ARRAY_LENGTH(glanced_sprs); i++)
		glance.sprs[i] = cpu_spr(rig->cpu, glanced_sprs[i]);
	return glance;
}

static void watch_step(void *self, const struct rig *rig, const struct step_report *step)
{
	struct reference *reference = self;
	struct coverage *coverage = reference->coverage;
	uint64_t count = cpu_instructions(rig->cpu);

	reference->history[count % HISTORY] = *step;
	reference->facts[count] =
		(struct facts){ cpu_gpr(rig->cpu, STACK_POINTER),
				cpu_spr(rig->cpu, SPR_SR) & MASK_BITS, step->exception };
	coverage->opcodes[step->insn.opcode] = true;
	coverage->registers_written |= insn_registers_written(&step->insn);
	if (step->pc < 0x1000 && step->pc % 0x100 == 0)
		coverage->vectors[step->pc >> 8] = true;
	if (reference->stops_passed < MAX_STOPS &&
	    count == reference->stops[reference->stops_passed])
		reference->glances[reference->stops_passed++] = glance_at(rig);
}

static void run_reference(struct reference *reference, const struct scenario *scenario,
			  uint64_t instructions, bool recorded)
{
	struct seeded random = { scenario->seed + 2 };
	uint32_t spacing = 64U << seeded_below(&random, 8);
	uint64_t stop = 0;

	for (uint32_t i = 0; i < MAX_STOPS; i++) {
		stop += 1 + seeded_below(&random, seeded_one_in(&random, 4) ? 4 : spacing);
		reference->stops[i] = stop;
	}
	reference->stops_passed = 0;
	reference->rig = rig_create(scenario, ENGINE_INTERPRETER, recorded);
	reference->rig->traced = watch_step;
	reference->rig->self = reference;
	rig_set_tracing(reference->rig, true);
	rig_run(reference->rig, CYCLES, instructions);
	rig_end_recording(reference->rig);
}

/*
 * Makes many calls with limits of both kinds, or none. A shorter run is divided like the start
 * of a longer one. Gives the count at the first stop that was not as in the reference, or 0.
 */
static uint64_t run_divided(struct rig *rig, const struct reference *reference, uint64_t seed,
			    uint64_t instructions)
{
	struct seeded random = { seed };

	if (seeded_one_in(&random, 3))
		return 0;
	for (uint32_t i = 0; i < MAX_STOPS; i++) {
		uint64_t stop = min_u64(reference->stops[i], instructions);

		while (seeded_one_in(&random, 3))
			rig_run(rig, min_u64(rig->clock.now + seeded_below(&random, 300), CYCLES),
				stop);
		rig_run(rig, CYCLES, stop);
		if (i == reference->stops_passed)
			break;

		struct glance glance = glance_at(rig);

		if (cpu_instructions(rig->cpu) != stop ||
		    memcmp(&glance, &reference->glances[i], sizeof(glance)) != 0)
			return stop;
	}
	return 0;
}

/* The instruction count by which the variant had gone wrong, or 0. */
static uint64_t try_variant(const struct reference *reference, const struct variant *variant,
			    uint64_t instructions, bool explain)
{
	const struct scenario *scenario = reference->rig->scenario;
	struct rig *rig = rig_create(scenario, variant->engine, variant->recorded);
	uint64_t wrong_by = run_divided(
		rig, reference, scenario->seed * 8 + (uint64_t)(variant - variants), instructions);

	rig_run(rig, CYCLES, instructions);
	rig_end_recording(rig);
	if (!rigs_agree(reference->rig, rig, explain) && !wrong_by)
		wrong_by = instructions;
	reference->coverage->skipped_cycles +=
		cpu_skipped_cycles(rig->cpu) - cpu_totals(rig->cpu).cycles[CAUSE_IDLE];
	rig_destroy(rig);
	return wrong_by;
}

static void print_history(const struct reference *reference)
{
	uint64_t last = cpu_instructions(reference->rig->cpu);

	for (uint64_t n = last > HISTORY ? last - HISTORY + 1 : 1; n <= last; n++) {
		const struct step_report *step = &reference->history[n % HISTORY];
		struct operand_text operands =
			disassemble_operands(&step->insn, step->pc, SYNTAX_GNU);

		print_error("%8" PRIu64 "  %08" PRIx32 ": %-10s %-24s", n, step->pc,
			    insn_info(&step->insn)->mnemonic, operands.text);
		if (step->access)
			print_error(" [%08" PRIx32 "]", step->address);
		if (step->exception)
			print_error(" raises %#" PRIx32, step->exception);
		print_error("\n");
	}
}

static void print_machine(const struct rig *rig)
{

	const struct timing_config *timing = &rig->scenario->config.timing;

	print_error("timing %s, predictor %d, store buffer %" PRIu32 ", main memory \"%s\"\n",
		    timing_model_names[timing->model], timing->predictor,
		    timing->store_buffer_entries, rig->bus.main->name);
	print_error("SR %#" PRIx32 ", UPR %#" PRIx32 ", CPUCFGR %#" PRIx32 ", DCCFGR %#" PRIx32
		    ", ICCFGR %#" PRIx32 ", FPCSR %#" PRIx32 "\n",
		    cpu_spr(rig->cpu, SPR_SR), cpu_spr(rig->cpu, SPR_UPR),
		    cpu_spr(rig->cpu, SPR_CPUCFGR), cpu_spr(rig->cpu, SPR_DCCFGR),
		    cpu_spr(rig->cpu, SPR_ICCFGR), cpu_spr(rig->cpu, SPR_FPCSR));
}

/* Finds by halving a count that goes wrong while one fewer does not. */
static void narrow_down(struct reference *reference, const struct variant *variant, uint64_t bad)
{
	const struct scenario *scenario = reference->rig->scenario;
	uint64_t good = 0;

	while (bad - good > 1) {
		uint64_t middle = good + (bad - good) / 2;

		rig_destroy(reference->rig);
		run_reference(reference, scenario, middle, variant->recorded);
		*(try_variant(reference, variant, middle, false) ? &bad : &good) = middle;
	}
	rig_destroy(reference->rig);
	run_reference(reference, scenario, bad, variant->recorded);
	print_history(reference);
	print_machine(reference->rig);
	try_variant(reference, variant, bad, true);
	rig_destroy(reference->rig);
	fail_msg("%s differs after %" PRIu64 " instructions (tick at %" PRIu32
		 "); repeat with ORRERY_SEEDS=1 ORRERY_FIRST_SEED=%" PRIu64,
		 variant->name, bad, scenario->calm_tick, scenario->seed);
}

static void check_variant(struct reference *reference, const struct variant *variant)
{
	uint64_t wrong_by = try_variant(reference, variant, INSTRUCTIONS, false);

	if (wrong_by)
		narrow_down(reference, variant, wrong_by);
}

/* A generator that had stopped making something would pass unnoticed. */
static void check_coverage(const struct coverage *coverage)
{
	for (uint32_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
		if (!coverage->opcodes[opcode])
			fail_msg("no program ran %s", insn_table[opcode].mnemonic);
	for (uint32_t vector = VECTOR_RESET; vector <= VECTOR_TRAP; vector += 0x100)
		if (!coverage->vectors[vector >> 8])
			fail_msg("no program raised %#" PRIx32, vector);
	assert_int_equal(coverage->registers_written, UINT32_MAX);
	assert_true(coverage->skipped_cycles);
	assert_true(coverage->facts.sp_set_twice && coverage->facts.sp_set_in_slot &&
		    coverage->facts.sp_set_by_fault && coverage->facts.probes);
}

static void check_seed(struct reference *reference, uint64_t seed)
{
	struct scenario scenario = random_scenario(seed, false);

	run_reference(reference, &scenario, INSTRUCTIONS, true);
	/* With addresses or without. */
	assert_int_equal(check_recorded_facts(reference->rig->paths[seed % 2], reference->facts,
					      &reference->coverage->facts),
			 cpu_instructions(reference->rig->cpu));
	for (size_t i = 0; i < ARRAY_LENGTH(variants); i++)
		check_variant(reference, &variants[i]);
	rig_destroy(reference->rig);
}

static void random_programs_end_alike(void **state)
{
	uint64_t first = seeded_setting("ORRERY_FIRST_SEED", 1);
	uint64_t count = seeded_setting("ORRERY_SEEDS", DEFAULT_SEEDS);
	struct coverage coverage = { 0 };
	struct reference reference = { .coverage = &coverage };

	(void)state;
	for (uint64_t seed = first; seed < first + count; seed++)
		check_seed(&reference, seed);
	check_seed(&reference, TICK_IN_STALE_CODE_SEED);
	if (count >= DEFAULT_SEEDS)
		check_coverage(&coverage);
}

/* Each seed tries one variant, most often the translator. */
static void check_scenarios(struct scenario (*make_scenario)(uint64_t seed))
{
	uint64_t first = seeded_setting("ORRERY_FIRST_SEED", 1);
	uint64_t count = seeded_setting("ORRERY_SEEDS", DEFAULT_SEEDS);
	struct coverage coverage = { 0 };
	struct reference reference = { .coverage = &coverage };

	for (uint64_t seed = first; seed < first + count; seed++) {
		struct scenario scenario = make_scenario(seed);
		const struct variant *variant =
			&variants[seed % 8 < ARRAY_LENGTH(variants) ? seed % 8 : 0];

		run_reference(&reference, &scenario, INSTRUCTIONS, variant->recorded);
		check_variant(&reference, variant);
		rig_destroy(reference.rig);
	}
}

static void crowded_caches_end_alike(void **state)
{
	(void)state;
	check_scenarios(crowded_scenario);
}

static void groups_of_accesses_end_alike(void **state)
{
	(void)state;
	check_scenarios(grouping_scenario);
}

static bool have_same_answer(const struct rig *a, const struct rig *b)
{
	static const uint32_t sprs[] = { SPR_SR, SPR_FPCSR, SPR_MACLO, SPR_MACHI };
	bool same = a->finished && b->finished;

	for (uint32_t i = 0; i < 32; i++)
		same &= cpu_gpr(a->cpu, i) == cpu_gpr(b->cpu, i);
	for (size_t i = 0; i < ARRAY_LENGTH(sprs); i++)
		same &= cpu_spr(a->cpu, sprs[i]) == cpu_spr(b->cpu, sprs[i]);
	return same && !memcmp(a->bus.memory + DATA_START, b->bus.memory + DATA_START,
			       LOW_SIZE - DATA_START);
}

/* Sweeps the tick over the last third of the run, where the loop has long been translated. */
static void sweep_tick(struct reference *reference, const struct rig *undisturbed)
{
	enum { SWEPT_CYCLES = 80 };
	struct scenario scenario = *undisturbed->scenario;
	uint32_t first = (uint32_t)(undisturbed->clock.now * 2 / 3);

	for (uint32_t cycle = first; cycle < first + SWEPT_CYCLES; cycle++) {
		const struct variant *variant = &variants[cycle % 4 == 0];

		scenario.calm_tick = cycle;
		run_reference(reference, &scenario, INSTRUCTIONS, variant->recorded);
		assert_int_equal(bus_peek(&reference->rig->bus, INTERRUPT_COUNT, WIDTH_32), 1);
		if (!have_same_answer(undisturbed, reference->rig))
			fail_msg("a tick at cycle %" PRIu32 " changes the answer of seed %" PRIu64,
				 cycle, scenario.seed);
		check_variant(reference, variant);
		rig_destroy(reference->rig);
	}
}

static void p10_a_tick_on_any_cycle_leaves_the_answer_alone(void **state)
{
	uint64_t seed = seeded_setting("ORRERY_FIRST_SEED", 1);
	uint64_t left = 1 + seeded_setting("ORRERY_SEEDS", DEFAULT_SEEDS) / 50;
	struct coverage coverage = { 0 };
	struct reference reference = { .coverage = &coverage };

	(void)state;
	for (; left; seed++) {
		struct scenario scenario = random_scenario(seed, true);
		struct rig *undisturbed = rig_create(&scenario, ENGINE_INTERPRETER, false);

		rig_run(undisturbed, CYCLES, INSTRUCTIONS / 4);
		if (undisturbed->finished && cpu_instructions(undisturbed->cpu) > 1000) {
			sweep_tick(&reference, undisturbed);
			left--;
		}
		rig_destroy(undisturbed);
	}
}

/* Where the reference has just been, so that they are hit. */
static void set_stops(struct rig *rig, const struct reference *reference, uint64_t seed)
{
	struct seeded random = { seed };

	for (uint32_t i = 0; i < 6; i++) {
		const struct step_report *step =
			&reference->history[seeded_below(&random, HISTORY)];
		struct watchpoint watchpoint = { step->address + seeded_below(&random, 4),
						 1 + seeded_below(&random, 8),
						 (uint8_t)(1 + seeded_below(&random, 3)) };

		if (step->access)
			assert_true(cpu_add_watchpoint(rig->cpu, watchpoint));
		else if (i % 2)
			assert_true(cpu_add_breakpoint(rig->cpu, step->pc));
	}
}

/* The stops are set midway, when the code has been translated. Returns their checksum. */
static uint64_t run_debugged(const struct reference *reference, const struct variant *variant,
			     bool stepped)
{
	const struct scenario *scenario = reference->rig->scenario;
	struct rig *rig = rig_create(scenario, variant->engine, variant->recorded);
	uint64_t stops;

	rig_set_tracing(rig, stepped);
	rig_run(rig, CYCLES, INSTRUCTIONS / 4);
	set_stops(rig, reference, scenario->seed);
	rig_run(rig, CYCLES, INSTRUCTIONS);
	rig_end_recording(rig);
	if (!rigs_agree(reference->rig, rig, true))
		fail_msg("stops change what %s does with seed %" PRIu64, variant->name,
			 scenario->seed);
	stops = rig->stops;
	rig_destroy(rig);
	return stops;
}

static void p6_stops_are_exact_and_change_nothing(void **state)
{
	uint64_t first = seeded_setting("ORRERY_FIRST_SEED", 1);
	uint64_t count = 1 + seeded_setting("ORRERY_SEEDS", DEFAULT_SEEDS) / 8;
	struct coverage coverage = { 0 };
	struct reference reference = { .coverage = &coverage };
	uint64_t runs_that_stopped = 0;

	(void)state;
	for (uint64_t seed = first; seed < first + count; seed++) {
		struct scenario scenario = random_scenario(seed, false);
		uint64_t stops;

		run_reference(&reference, &scenario, INSTRUCTIONS, true);
		stops = run_debugged(&reference, &variants[2], true);
		for (size_t i = 0; i < ARRAY_LENGTH(variants); i++)
			if (run_debugged(&reference, &variants[i], false) != stops)
				fail_msg("%s stops elsewhere with seed %" PRIu64, variants[i].name,
					 seed);
		runs_that_stopped += stops != 0;
		rig_destroy(reference.rig);
	}
	assert_true(runs_that_stopped >= count / 2);
}

static void x86_64_hosts_translate(void **state)
{
	(void)state;
#ifdef __x86_64__
	struct scenario scenario = random_scenario(1, true);
	struct rig *rig = rig_create(&scenario, ENGINE_TRANSLATOR, false);

	assert_int_equal(cpu_engine(rig->cpu), ENGINE_TRANSLATOR);
	rig_destroy(rig);
#else
	print_message("this host has no translator, so only the interpreter is compared\n");
	skip();
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_64_hosts_translate),
		cmocka_unit_test(random_programs_end_alike),
		cmocka_unit_test(crowded_caches_end_alike),
		cmocka_unit_test(groups_of_accesses_end_alike),
		cmocka_unit_test(p6_stops_are_exact_and_change_nothing),
		cmocka_unit_test(p10_a_tick_on_any_cycle_leaves_the_answer_alone),
	};

	/* Left to adapt, the allocator would clear the large, sparse tables of each processor. */
	mallopt(M_MMAP_THRESHOLD, 1 << 17);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
