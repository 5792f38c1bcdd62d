/* What must not send a guest through cpu_step, told by counts. Its results must be the same. */
#include "testsuite/unit/debugger_rig.h"
#include "testsuite/unit/harness.h"

enum { PASSES = 50000, PASS_INSNS = 8, NULL_PASS = 20001, VARIANTS = 6 };

static const struct resume_request onwards = { 0 };
static const struct resume_request to_the_end = { .addresses = &(const uint32_t){ GUEST_LOOP_END },
						  .address_count = 1 };

struct results {
	uint64_t values[4];
	uint64_t stepped;
};

static void enter_loop(const struct debugger_rig *rig)
{
	debugger_set_gpr(rig->debugger, 3, PASSES);
	debugger_set_gpr(rig->debugger, 4, GUEST_LOOP_DATA);
	debugger_set_pc(rig->debugger, GUEST_LOOP);
}

/* Runs the body on the translator and on the interpreter, in each timing model. */
static void compare_engines(struct debugger_rig model)
{
	for (uint64_t seed = 0; seed < VARIANTS; seed += 2) {
		struct results results[2] = { 0 };

		for (uint64_t i = 0; i < 2; i++) {
			struct debugger_rig rig = model;

			rig.seed = seed + i;
			rig.context = &results[i];
			debugger_rig_run(&rig);
		}
		assert_memory_equal(results[0].values, results[1].values,
				    sizeof(results[0].values));
#ifdef __x86_64__
		assert_in_range(results[0].stepped, 1, PASSES * PASS_INSNS / 50);
#endif
	}
}

static void stop_at_finding(struct debugger_rig *rig)
{
	struct results *results = rig->context;
	const struct findings *findings = &debugger_control(rig->debugger)->monitors->findings;

	enter_loop(rig);
	debugger_set_gpr(rig->debugger, 7, NULL_PASS);
	assert_int_equal(debugger_resume(rig->debugger, &onwards).reason, STOP_FINDING);
	assert_int_equal(cpu_pc(rig->machine->cpu), GUEST_LOOP_LOAD + 4);
	assert_int_equal(debugger_rig_count(rig), (PASSES - NULL_PASS) * PASS_INSNS + 3);
	assert_int_equal(findings->first->cycle, rig->machine->clock.now);
	assert_false(debugger_is_in_past(rig->debugger));
	results->values[0] = debugger_rig_digest(rig);
	assert_int_equal(debugger_resume(rig->debugger, &to_the_end).reason, STOP_ARRIVED);
	assert_int_equal(findings->count, 1);
	results->values[1] = debugger_rig_digest(rig);
	results->stepped = cpu_stepped_instructions(rig->machine->cpu);
}

static void a_finding_stops_translated_code_just_after_its_instruction(void **state)
{
	(void)state;
	compare_engines((struct debugger_rig){ .body = stop_at_finding,
					       .checks = FINDING_BIT(FINDING_NULL_POINTER) });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_finding_stops_translated_code_just_after_its_instruction),
	};

	return cmocka_run_group_tests(tests, debugger_rig_set_up, debugger_rig_tear_down);
}
