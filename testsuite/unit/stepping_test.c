/* What must not send a guest through cpu_step, told by counts. Its results must be the same. */
#include "cpu/core/debug_unit.h"
#include "cpu/isa/spr.h"
#include "testsuite/unit/debugger_rig.h"
#include "testsuite/unit/guest_writer.h"
#include "testsuite/unit/harness.h"

enum { PASSES = 50000, PASS_INSNS = 8, NULL_PASS = 20001, VARIANTS = 6 };
enum { MATCH = 0xa00, TRANSLATE = 0xa80, VALID = 1, OPEN = 0x3c0 }; /* of the DTLB */

static const struct resume_request onwards = { 0 };
static const struct resume_request to_the_end = { .addresses = &(const uint32_t){ GUEST_LOOP_END },
						  .address_count = 1 };

struct results {
	uint64_t values[4];
	uint64_t stepped; /* but for instructions that raise an exception */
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
	enum { SET = GUEST_LOOP_DATA >> 13 };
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

/* Maps a page of set 0 to itself, and saves and restores a register as handlers do. */
static void write_miss_handler(struct bus *bus)
{
	struct guest_writer out = { bus, VECTOR_DTLB_MISS };

	put_immediate(&out, OP_mfspr, 9, 0, SPR_EPCR);
	put_immediate(&out, OP_mfspr, 8, 0, SPR_EEAR);
	put_immediate(&out, OP_ori, 7, 8, OPEN);
	put_store(&out, OP_mtspr, 0, 7, TRANSLATE);
	put_immediate(&out, OP_ori, 7, 8, VALID);
	put_store(&out, OP_mtspr, 0, 7, MATCH);
	put_store(&out, OP_mtspr, 0, 9, SPR_EPCR);
	put_immediate(&out, OP_rfe, 0, 0, 0);
}

static void miss_in_turns(struct debugger_rig *rig)
{
	enum { LOOP = 0x60000, FIRST_PAGE = 0x20000, SECOND_PAGE = 0x40000 };
	struct results *results = rig->context;
	const struct cpu *cpu = rig->machine->cpu;
	struct guest_writer out = { &rig->machine->bus, LOOP };
	uint64_t misses;

	write_miss_handler(out.bus);
	put_immediate(&out, OP_lwz, 6, 4, 0);
	put_immediate(&out, OP_lwz, 6, 5, 0);
	put_immediate(&out, OP_sfnei, 0, 3, 1);
	put_jump(&out, OP_bf, LOOP);
	put_immediate(&out, OP_addi, 3, 3, UINT32_MAX);
	debugger_set_gpr(rig->debugger, 3, PASSES);
	debugger_set_gpr(rig->debugger, 4, FIRST_PAGE);
	debugger_set_gpr(rig->debugger, 5, SECOND_PAGE);
	debugger_set_spr(rig->debugger, SPR_SR, SR_SM | SR_DME);
	debugger_set_pc(rig->debugger, LOOP);
	assert_int_equal(
		debugger_resume(rig->debugger, &(struct resume_request){ .addresses = &out.at,
									 .address_count = 1 })
			.reason,
		STOP_ARRIVED);
	misses = cpu_totals(cpu).event_counts[EVENT_COUNTER_DTLB_MISS];
	assert_int_equal(misses, 2 * PASSES);
	results->values[0] = debugger_rig_digest(rig);
	results->stepped = cpu_stepped_instructions(cpu) - misses;
}

static void only_the_access_of_a_tlb_miss_is_stepped(void **state)
{
	(void)state;
	compare_engines((struct debugger_rig){ .body = miss_in_turns,
					       .more_sections =
						       "section dmmu enabled = 1 nsets = 16 end" });
}

static void read_dcfgr_in_a_loop(struct debugger_rig *rig)
{
	enum { LOOP = 0x60000, HALF = PASSES * PASS_INSNS / 2 };
	struct results *results = rig->context;
	struct cpu *cpu = rig->machine->cpu;
	struct guest_writer out = { &rig->machine->bus, LOOP };
	uint32_t sum;

	put_immediate(&out, OP_mfspr, 4, 0, SPR_DCFGR);
	put_insn(&out, OP_add, 5, 5, 4, 0);
	put_jump(&out, OP_j, LOOP);
	put_immediate(&out, OP_addi, 3, 3, 1);
	debugger_set_gpr(rig->debugger, 5, 0);
	debugger_set_pc(rig->debugger, LOOP);
	debugger_rig_go_to(rig, HALF);
	assert_int_equal(cpu_gpr(cpu, 5), 0);
	debug_unit_attach(cpu);
	debugger_rig_go_to(rig, 2 * (uint64_t)HALF);
	sum = HALF / 4 * cpu_spr(cpu, SPR_DCFGR);
	assert_int_not_equal(sum, 0);
	assert_int_equal(cpu_gpr(cpu, 5), sum);
	results->stepped = cpu_stepped_instructions(cpu);
}

static void translated_code_sees_a_debug_unit_that_comes_later(void **state)
{
	(void)state;
	compare_engines((struct debugger_rig){ .body = read_dcfgr_in_a_loop });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_finding_stops_translated_code_just_after_its_instruction),
		cmocka_unit_test(a_counted_guest_stays_in_translated_code),
		cmocka_unit_test(the_rest_of_a_watched_page_is_reached_from_translated_code),
		cmocka_unit_test(only_the_access_of_a_tlb_miss_is_stepped),
		cmocka_unit_test(translated_code_sees_a_debug_unit_that_comes_later),
	};

	return cmocka_run_group_tests(tests, debugger_rig_set_up, debugger_rig_tear_down);
}
