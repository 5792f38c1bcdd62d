/*
 * Whatever a program does with r1, calls, exceptions and tasks, the context is that of the running
 * function and counts it once, and the model's frames and stacks stay in order.
 */
#include <stdlib.h>

#include "cpu/isa/decode.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"
#include "tools/analysis/calls/call_stacks.h"

enum { FUNCTION_COUNT = 8, PLACES = 4, STEPS = 2000 };

enum { WORD_SET_SP = 0xa8230000, WORD_MOVE_SP = 0x9c210000 }; /* l.ori r1,r3,0 and l.addi r1,r1,0 */

struct rig {
	struct seeded random;
	struct symbol symbol;
	struct function functions[FUNCTION_COUNT];
	uint64_t open_cycles[FUNCTION_COUNT]; /* during which it was on the running stack */
	struct guest_model model;
	struct call_tree tree;
	struct call_stacks stacks;
	struct control_transfer pending;
};

/* A block of one instruction and a transfer. */
struct step {
	uint32_t pc, flags, word, value;
	enum transfer transfer;
};

static struct rig *rig_create(uint64_t seed)
{
	struct rig *rig = calloc(1, sizeof(*rig));

	if (!rig || !model_open(&rig->model, NULL))
		abort();
	tree_open(&rig->tree, NULL);
	rig->random = (struct seeded){ seed };
	rig->stacks.tree = &rig->tree;
	rig->stacks.model = &rig->model;
	for (uint32_t i = 0; i < FUNCTION_COUNT; i++)
		rig->functions[i] = (struct function){ .symbol = &rig->symbol, .number = i };
	return rig;
}

/* Few enough addresses that returns often match some call, on this stack or another. */
static uint32_t any_address(struct rig *rig)
{
	return 4 * seeded_below(&rig->random, FUNCTION_COUNT * PLACES);
}

static void check_model(const struct guest_model *model)
{
	const struct model_flow *flow = model->flow;

	assert_false(model->out_of_memory);
	for (uint32_t level = 0; level < flow_level(flow); level++) {
		uint32_t depth = flow->handlers.items[level].depth;

		assert_in_range(depth, level + 1, flow_depth(flow));
		assert_int_equal(flow->base[depth].kind, FRAME_EXCEPTION);
	}
	if (model->stack)
		assert_in_range(model->sp, model->stack->low, model->stack->high);
}

static void run(struct rig *rig, struct step step)
{
	struct call_stacks *stacks = &rig->stacks;
	struct guest_model *model = &rig->model;
	struct call_target target = { .function = &rig->functions[step.pc / 4 / PLACES],
				      .origin = { .address = step.pc },
				      .is_entry = step.pc / 4 % PLACES == 0 };
	struct trace_block block = { .pc = step.pc,
				     .flags = step.flags,
				     .insn_count = 1,
				     .words = &step.word,
				     .accesses = &(uint8_t){ 0 } };
	struct block_effect effect = { .transfer = (uint8_t)step.transfer,
				       .transfer_pc = step.pc,
				       .return_address = step.pc ^ 4 };
	const struct control_transfer *transfer = &rig->pending;
	uint32_t cycles = 1 + seeded_below(&rig->random, 9);
	bool open[FUNCTION_COUNT] = { false };

	model_see_block(model, &block, &effect, &step.value);
	check_model(model);
	if (!stacks->running || stacks->flow != model->flow ||
	    stacks->level != flow_level(model->flow))
		transfer = call_stacks_switch(stacks, transfer, step.pc);
	if (!stacks->running) {
		fail_msg("no stack is running");
		return;
	}
	if (!call_stacks_follow_quickly(stacks, transfer, &target, flow_depth(model->flow)))
		call_stacks_follow(stacks, transfer, &target, flow_depth(model->flow));
	rig->pending.kind = step.transfer;
	assert_ptr_equal(tree_context(&rig->tree, stacks->context)->function, target.function);
	assert_int_equal(vector_last(&stacks->running->frames)->depth, flow_depth(model->flow));
	tree_context(&rig->tree, stacks->context)->self.cycles[CAUSE_ISSUE] += cycles;
	stacks->now += cycles;
	for (uint32_t i = 0; i < stacks->running->frames.count; i++)
		open[stacks->running->frames.items[i].function->number] = true;
	for (uint32_t i = 0; i < FUNCTION_COUNT; i++)
		rig->open_cycles[i] += open[i] ? cycles : 0;
}

static void run_any_block(struct rig *rig)
{
	struct seeded *random = &rig->random;
	uint32_t move = WORD_MOVE_SP | (uint16_t)(64 * seeded_below(random, 9) - 256);
	uint32_t words[] = { NOP_WORD, NOP_WORD, move, WORD_SET_SP };
	struct step step = { .pc = any_address(rig) };

	step.flags = seeded_below(random, BLOCK_DCACHE);
	step.word = words[seeded_below(random, ARRAY_LENGTH(words))];
	step.value = 1024 * seeded_below(random, 8);
	step.transfer = seeded_below(random, TRANSFER_RESUME + 1);
	run(rig, step);
}

static void raise_any_event(struct rig *rig, bool has_threads)
{
	static const uint32_t kinds[] = { TRACE_EXCEPTION, TRACE_SPACE, TRACE_STACK, TRACE_TASK,
					  TRACE_TASK_INFO };
	struct seeded *random = &rig->random;
	struct trace_event event = { .kind = kinds[seeded_below(random, has_threads ? 5 : 3)] };

	for (uint32_t i = 0; i < TRACE_EVENT_VALUES; i++)
		event.values[i] = seeded_below(random, 8) * (i < 5 ? 1 : 1024);
	if (event.kind == TRACE_EXCEPTION) {
		event.values[0] = seeded_below(random, 2) ? VECTOR_SYSCALL : VECTOR_TICK;
		event.values[1] = any_address(rig);
	}
	event.text = seeded_below(random, 2) ? "one" : "other";
	model_see_event(&rig->model, &event);
	call_stacks_see_copies(&rig->stacks);
	if (event.kind == TRACE_EXCEPTION) {
		call_stacks_interrupt(&rig->stacks, &rig->pending, event.values[1]);
		rig->pending.kind = TRANSFER_NONE;
	}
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
	model_finish(&rig->model);
	call_stacks_finish(&rig->stacks);
	call_stacks_free(&rig->stacks);
	model_close(&rig->model);
	tree_close(&rig->tree);
	free(rig);
}

static void inclusive_cycles_are_the_time_on_the_stack(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 200; seed++) {
		struct rig *rig = rig_create(seed);

		for (uint32_t i = 0; i < STEPS; i++) {
			while (!seeded_below(&rig->random, 6))
				raise_any_event(rig, seed % 2);
			run_any_block(rig);
		}
		check_and_destroy(rig);
	}
}

static void tangled_recursion_stays_exact_in_bounded_memory(void **state)
{
	struct rig *rig = rig_create(1);

	(void)state;
	run(rig, (struct step){ .word = NOP_WORD, .transfer = TRANSFER_CALL });
	for (uint32_t i = 0; i < 1000000; i++) {
		const struct model_flow *flow = rig->model.flow;
		bool calls = rig->pending.kind == TRANSFER_CALL;
		uint32_t depth = flow_depth(flow) + (calls ? 1 : -1);
		struct step step = { .word = NOP_WORD, .transfer = TRANSFER_RETURN };

		step.pc = calls ? 4 * PLACES * (1 + seeded_below(&rig->random, 4))
				: flow->top->return_address;
		if (seeded_below(&rig->random, 200) >= depth)
			step.transfer = TRANSFER_CALL;
		run(rig, step);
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
