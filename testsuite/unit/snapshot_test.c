/*
 * A snapshot holds all that a processor's future depends on, and no value in one is unsafe. The
 * second shows best under the sanitizers. ORRERY_SEEDS=N runs N seeds.
 */
#include <inttypes.h>

#include "cpu/core/internal.h"
#include "cpu/core/state.h"
#include "testsuite/unit/damage.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/random_rig.h"

enum { DEFAULT_SEEDS = 100, INSTRUCTIONS = 8000, CYCLES = 100 * INSTRUCTIONS };

static bool load(struct rig *rig, const struct bytes *state)
{
	struct snapshot snapshot = snapshot_loading(cursor_over(state), &rig->clock);

	cpu_snapshot(rig->cpu, &snapshot);
	return snapshot_finish(&snapshot);
}

static void move_to_new_processor(struct rig *rig, enum engine engine)
{
	const struct cpu_wiring wiring = { &rig->bus, &rig->clock, .host = rig->cpu->host };
	struct cpu_config config = rig->cpu->config;
	struct bytes state = rig_save(rig);
	struct error err;

	cpu_destroy(rig->cpu);
	rig->cpu = cpu_create(&config, &wiring, &err);
	assert_non_null(rig->cpu);
	rig_connect(rig, engine);
	assert_true(load(rig, &state));
	bytes_free(&state);
}

static void a_new_processor_goes_on_as_the_old_one_would(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < seeded_setting("ORRERY_SEEDS", DEFAULT_SEEDS); seed++) {
		const struct scenario scenario = random_scenario(seed, false);
		struct rig *straight = rig_create(&scenario, ENGINE_TRANSLATOR, false);
		struct rig *moved = rig_create(&scenario, ENGINE_TRANSLATOR, false);
		struct seeded random = { seed };
		bool goes_on = true;

		rig_run(straight, CYCLES, INSTRUCTIONS);
		for (uint64_t at = 0; goes_on && at < INSTRUCTIONS && moved->clock.now < CYCLES;) {
			at = min_u64(at + 1 + seeded_below(&random, INSTRUCTIONS / 2),
				     INSTRUCTIONS);
			goes_on = rig_run(moved, CYCLES, at);
			move_to_new_processor(moved, seeded_below(&random, 2));
		}
		if (!goes_on && !moved->finished)
			rig_run(moved, CYCLES, INSTRUCTIONS);
		if (!rigs_agree(straight, moved, true))
			fail_msg("seed %" PRIu64, seed);
		rig_destroy(straight);
		rig_destroy(moved);
	}
}

static void damaged_processors_are_refused_or_run(void **state)
{
	struct tally tally = { 0 };

	(void)state;
	for (uint64_t seed = 0; seed < seeded_setting("ORRERY_SEEDS", DEFAULT_SEEDS); seed++) {
		const struct scenario scenario = random_scenario(seed, false);
		struct rig *rig = rig_create(&scenario, seed % 2, false);
		struct seeded random = { seed };
		struct bytes good;

		rig_run(rig, CYCLES, 1 + seeded_below(&random, 2000));
		good = rig_save(rig);
		for (uint64_t now = rig->clock.now, i = 0; i < 20; i++) {
			struct bytes bad = damaged_copy(&good, &random);
			bool accepted;

			rig->clock.now = now;
			accepted = load(rig, &bad);
			tally.accepted += accepted;
			tally.refused += !accepted;
			if (accepted)
				cpu_run(rig->cpu, now + 2000, NEVER);
			bytes_free(&bad);
		}
		rig->clock.now = 0;
		assert_true(load(rig, &good));
		bytes_free(&good);
		rig_destroy(rig);
	}
	assert_true(tally.accepted > tally.refused / 4 && tally.refused > tally.accepted / 10);
}

static void fields_are_known_by_name(void **state)
{
	uint32_t kept = 1, dropped = 2, added = 3;
	struct bytes list = { 0 };
	struct snapshot snapshot = snapshot_saving(&list, NULL);

	(void)state;
	SNAPSHOT_NUMBER(&snapshot, "dropped", dropped, UINT32_MAX);
	SNAPSHOT_NUMBER(&snapshot, "kept", kept, UINT32_MAX);
	kept = 0;
	snapshot = snapshot_loading(cursor_over(&list), NULL);
	SNAPSHOT_NUMBER(&snapshot, "added", added, UINT32_MAX);
	SNAPSHOT_NUMBER(&snapshot, "kept", kept, UINT32_MAX);
	assert_true(!snapshot.failed && kept == 1 && added == 3);
	SNAPSHOT_NUMBER(&snapshot, "dropped", kept, 1);
	assert_false(snapshot_finish(&snapshot));
	assert_string_equal(snapshot.problem.message, ".dropped is impossible");
	assert_int_equal(kept, 1);
	bytes_free(&list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_are_known_by_name),
		cmocka_unit_test(a_new_processor_goes_on_as_the_old_one_would),
		cmocka_unit_test(damaged_processors_are_refused_or_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
