/* What must not send a guest through cpu_step, told by counts. Its results must be the same. */
#include "cpu/isa/spr.h"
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

static void count_events(struct debugger_rig *rig)
{
	enum { SUPERVISOR = 1 << 2, LOADS = 1 << 4, FETCHES = 1 << 6, STALLS = 0x4e00 };
	struct results *results = rig->context;
	const struct cpu *cpu = rig->machine->cpu;

	enter_loop(rig);
	debugger_set_spr(rig->debugger, SPR_SR, SR_SM | SR_DCE | SR_ICE);
	debugger_set_spr(rig->debugger, SPR_PCMR0, SUPERVISOR | LOADS);
	debugger_set_spr(rig->debugger, SPR_PCMR0 + 1, SUPERVISOR | FETCHES);
	debugger_set_spr(rig->debugger, SPR_PCMR0 + 2, SUPERVISOR | STALLS);
	assert_int_equal(debugger_resume(rig->debugger, &to_the_end).reason, STOP_ARRIVED);
	assert_int_equal(cpu_spr(cpu, SPR_PCCR0), PASSES);
	assert_int_equal(cpu_spr(cpu, SPR_PCCR0 + 1), PASSES * PASS_INSNS);
	results->values[0] = cpu_spr(cpu, SPR_PCCR0 + 2);
	results->stepped = cpu_stepped_instructions(cpu);
	debugger_rig_go_to(rig, 1000);
	assert_int_equal(cpu_spr(cpu, SPR_PCCR0 + 1), 1000);
}

static void a_counted_guest_stays_in_translated_code(void **state)
{
	(void)state;
	compare_engines((struct debugger_rig){ .body = count_events,
					       .more_sections = "section pcu enabled = 1 end" });
}

static void watch_beside_the_data(struct debugger_rig *rig)
{
	enum {
		MATCH = 0xa00,
		TRANSLATE = 0xa80,
		SET = GUEST_LOOP_DATA >> 13,
		VALID = 1,
		OPEN = 0x3c0
	};
	const struct stoppoint point = { STOPPOINT_ACCESS, GUEST_LOOP_DATA + 8, 4,
					 .context = NULL };
	struct results *results = rig->context;
	struct error err;

	enter_loop(rig);
	debugger_set_spr(rig->debugger, MATCH + SET, GUEST_LOOP_DATA | VALID);
	debugger_set_spr(rig->debugger, TRANSLATE + SET, 0x20000 | OPEN);
	debugger_set_spr(rig->debugger, SPR_SR, SR_SM | SR_DME);
	debugger_rig_go_to(rig, 1000);
	assert_int_not_equal(debugger_add_stoppoint(rig->debugger, &point, &err), 0);
	assert_int_equal(debugger_resume(rig->debugger, &onwards).reason, STOP_WATCHPOINT);
	assert_int_equal(debugger_rig_count(rig), PASSES * PASS_INSNS + 1);
	results->values[0] = debugger_rig_digest(rig);
	results->stepped = cpu_stepped_instructions(rig->machine->cpu);
}

static void the_rest_of_a_watched_page_is_reached_from_translated_code(void **state)
{
	(void)state;
	compare_engines((struct debugger_rig){ .body = watch_beside_the_data,
					       .more_sections =
						       "section dmmu enabled = 1 nsets = 16 end" });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_finding_stops_translated_code_just_after_its_instruction),
		cmocka_unit_test(a_counted_guest_stays_in_translated_code),
		cmocka_unit_test(the_rest_of_a_watched_page_is_reached_from_translated_code),
	};

	return cmocka_run_group_tests(tests, debugger_rig_set_up, debugger_rig_tear_down);
}
