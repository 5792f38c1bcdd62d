/* Whatever a program does, the context is that of the running function and counts it once. */
#include <stdlib.h>

#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"
#include "tools/analysis/calls/call_stacks.h"

enum { FUNCTION_COUNT = 8, PLACES = 4, STEPS = 2000 };

struct rig {
	struct seeded random;
	struct function functions[FUNCTION_COUNT];
	uint64_t open_cycles[FUNCTION_COUNT]; /* during which it was on the running stack */
	struct call_tree tree;
	struct call_stacks stacks;
};

static struct rig *rig_create(uint64_t seed)
{
	struct rig *rig = calloc(1, sizeof(*rig));

	if (!rig)
		abort();
	tree_open(&rig->tree, NULL);
	rig->random = (struct seeded){ seed };
	rig->stacks.tree = &rig->tree;
	for (uint32_t i = 0; i < FUNCTION_COUNT; i++)
		rig->functions[i].number = i;
	return rig;
}

/* Few enough addresses that returns often match some call, on this stack or another. */
static uint32_t any_address(struct rig *rig)
{
	return 4 * seeded_below(&rig->random, FUNCTION_COUNT * PLACES);
}

static void step(struct rig *rig, enum transfer_kind kind, uint32_t pc)
{
	struct call_stacks *stacks = &rig->stacks;
	struct call_target target = { &rig->functions[pc / 4 / PLACES], pc, pc / 4 % PLACES == 0,
				      pc == 0 };
	uint32_t cycles = 1 + seeded_below(&rig->random, 9);
	bool open[FUNCTION_COUNT] = { false };

	call_stacks_follow(
		stacks,
		&(struct control_transfer){ .kind = kind, .return_address = any_address(rig) },
		&target);
	assert_ptr_equal(tree_context(&rig->tree, stacks->context)->function, target.function);
	tree_context(&rig->tree, stacks->context)->self.cycles[CAUSE_ISSUE] += cycles;
	stacks->now += cycles;
	for (uint32_t i = 0; i < stacks->running.frames.count; i++)
		open[stacks->running.frames.items[i].function->number] = true;
	for (uint32_t i = 0; i < FUNCTION_COUNT; i++)
		rig->open_cycles[i] += open[i] ? cycles : 0;
}

static void check_and_destroy(struct rig *rig)
{
	struct totals *inclusive = tree_inclusive(&rig->tree);
	uint64_t cycles[FUNCTION_COUNT] = { 0 };

	assert_int_equal(totals_cycles(&inclusive[CONTEXT_ROOT]), rig->stacks.now);
	for (uint32_t i = 1; i < tree_size(&rig->tree); i++)
		if (tree_context(&rig->tree, i)->level == 1)
			cycles[tree_context(&rig->tree, i)->function->number] +=
				totals_cycles(&inclusive[i]);
	assert_memory_equal(cycles, rig->open_cycles, sizeof(cycles));
	free(inclusive);
	call_stacks_finish(&rig->stacks);
	tree_close(&rig->tree);
	free(rig);
}

static void inclusive_cycles_are_the_time_on_the_stack(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 200; seed++) {
		struct rig *rig = rig_create(seed);

		step(rig, TRANSFER_START, any_address(rig));
		for (uint32_t i = 0; i < STEPS; i++) {
			enum transfer_kind kind = seeded_below(&rig->random, TRANSFER_START + 1);
			struct control_transfer unfinished = {
				.kind = seeded_below(&rig->random, TRANSFER_START + 1),
				.return_address = any_address(rig),
			};

			if (!seeded_below(&rig->random, 8)) {
				rig->stacks.task = seeded_below(&rig->random, 3);
				call_stacks_see_task(&rig->stacks);
			}
			if (kind == TRANSFER_START)
				call_stacks_interrupt(&rig->stacks, any_address(rig), &unfinished);
			step(rig, kind, any_address(rig));
		}
		check_and_destroy(rig);
	}
}

static void tangled_recursion_stays_exact_in_bounded_memory(void **state)
{
	struct rig *rig = rig_create(1);

	(void)state;
	step(rig, TRANSFER_START, 0);
	for (uint32_t i = 0; i < 1000000; i++) {
		const struct call_stack *stack = &rig->stacks.running;

		if (seeded_below(&rig->random, 200) >= stack->frames.count ||
		    stack->frames.count == 1)
			step(rig, TRANSFER_CALL, 4 * PLACES * (1 + seeded_below(&rig->random, 4)));
		else
			step(rig, TRANSFER_RETURN,
			     stack->frames.items[stack->frames.count - 1].return_address);
	}
	assert_in_range(tree_size(&rig->tree), 100, 100000);
	check_and_destroy(rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inclusive_cycles_are_the_time_on_the_stack),
		cmocka_unit_test(tangled_recursion_stays_exact_in_bounded_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
