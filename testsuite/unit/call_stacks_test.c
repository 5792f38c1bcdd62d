/* Whatever a program does, inclusive cycles lie between a function's own and the whole run's. */
#include "tools/analysis/call_stacks.h"

#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

enum { FUNCTION_COUNT = 8, PLACES = 4, STEPS = 2000 };

/* Few enough addresses that returns often match some call, on this stack or another. */
static uint32_t any_address(struct seeded *random)
{
	return 4 * seeded_below(random, FUNCTION_COUNT * PLACES);
}

static void wander(struct seeded *random, struct call_stacks *stacks, struct function *functions)
{
	for (uint32_t step = 0; step < STEPS; step++) {
		uint32_t pc = any_address(random);
		struct code_place target = { &functions[pc / 4 / PLACES], pc,
					     pc / 4 % PLACES == 0 };
		struct transfer transfer = { TRANSFER_START, any_address(random) };
		uint32_t cycles = 1 + seeded_below(random, 9);

		if (step)
			transfer.kind = seeded_below(random, TRANSFER_START + 1);
		if (step && transfer.kind == TRANSFER_START)
			call_stacks_interrupt(stacks, any_address(random));
		call_stacks_follow(stacks, transfer, &target);
		assert_ptr_equal(stacks->running.current, target.function);
		target.function->self.cycles[CAUSE_ISSUE] += cycles;
		stacks->now += cycles;
	}
}

static void inclusive_cycles_are_bounded(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 200; seed++) {
		struct function functions[FUNCTION_COUNT] = { { .is_setjmp = true } };
		struct call_stacks stacks = { 0 };

		wander(&(struct seeded){ seed }, &stacks, functions);
		call_stacks_finish(&stacks);
		for (size_t i = 0; i < FUNCTION_COUNT; i++)
			assert_in_range(functions[i].inclusive_cycles,
					totals_cycles(&functions[i].self), stacks.now);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(inclusive_cycles_are_bounded) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
