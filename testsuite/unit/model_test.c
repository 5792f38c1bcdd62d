/* What the guest model makes of kernels' habits that take a large guest to see for real. */
#include "testsuite/unit/harness.h"
#include "tools/guest/model.h"

enum {
	KERNEL = 0x40000000, /* its virtual addresses less its physical ones */
	PAGED = BLOCK_SUPERVISOR | BLOCK_IMMU | BLOCK_DMMU,
	BOOT_STACK = KERNEL + 0x8000,
	TASK_STACK = KERNEL + 0x9000,
};

enum {
	LOAD_SP = 0xa8230000,	  /* l.ori r1,r3,0 */
	SUBTRACT_SP = 0xe0211802, /* l.sub r1,r1,r3 */
	MOVE_SP = 0x9c210000,	  /* l.addi r1,r1,0 */
	RETURN_FROM_EXCEPTION = 0x24000000,
};

/* Runs a block of one instruction, at which control has arrived. */
static void run(struct guest_model *model, uint32_t flags, uint32_t word, uint32_t value)
{
	struct trace_block block = { .pc = flags & BLOCK_IMMU ? KERNEL + 0x2000 : 0x2000,
				     .physical_pc = 0x2000,
				     .flags = flags,
				     .insn_count = 1,
				     .words = &word,
				     .accesses = &(uint8_t){ 0 } };
	struct block_effect effect = block_effect_of(&block);

	model_see_block(model, &block, &effect, &value);
	model_learn_offset(model, &block);
}

static void push(struct guest_model *model, uint32_t flags, int16_t bytes)
{
	run(model, flags, MOVE_SP | (uint16_t)-bytes, 0);
	run(model, flags, NOP_WORD, 0);
}

static void switch_to(struct guest_model *model, uint32_t id, const char *name, uint32_t sp)
{
	run(model, PAGED, LOAD_SP, sp);
	model_see_event(model, &(struct trace_event){ TRACE_TASK_INFO, { id }, name });
	model_see_event(model, &(struct trace_event){ TRACE_TASK, .values = { id } });
	push(model, PAGED, 16);
}

static void boot(struct guest_model *model)
{
	assert_true(model_open(model, NULL));
	run(model, PAGED, LOAD_SP, BOOT_STACK);
	push(model, PAGED, 32);
}

static void a_handler_with_a_physical_r1_deepens_the_interrupted_stack(void **state)
{
	struct guest_model model = { 0 };

	(void)state;
	boot(&model);
	model_see_event(&model,
			&(struct trace_event){ TRACE_EXCEPTION,
					       .values = { VECTOR_TICK, KERNEL + 0x2000 } });
	run(&model, BLOCK_SUPERVISOR, SUBTRACT_SP, BOOT_STACK - 32 - KERNEL);
	push(&model, BLOCK_SUPERVISOR, 200);
	push(&model, BLOCK_SUPERVISOR, -200);
	run(&model, BLOCK_SUPERVISOR, SUBTRACT_SP, BOOT_STACK - 32);
	run(&model, BLOCK_SUPERVISOR, RETURN_FROM_EXCEPTION, 0);
	run(&model, PAGED, NOP_WORD, 0);
	assert_int_equal(model.stacks.count, 1);
	assert_int_equal(model.stack->low, BOOT_STACK - 232);
	assert_string_equal(model.stack->peak_task->name, "handler:tick");
	assert_string_equal(model.task->name, "main");
	model_close(&model);
}

static void the_boot_code_keeps_its_stack_when_it_becomes_a_thread(void **state)
{
	struct guest_model model = { 0 };

	(void)state;
	boot(&model);
	switch_to(&model, 1, "shell", TASK_STACK);
	switch_to(&model, 2, "idle", BOOT_STACK - 32);
	assert_int_equal(model.stacks.count, 2);
	assert_int_equal(model.flow->number, 0);
	assert_string_equal(model_stack_name(&model, model.stack), "stack:idle");
	model_close(&model);
}

static void a_new_thread_on_an_old_stack_has_its_own_name_and_depth(void **state)
{
	struct guest_model model = { 0 };

	(void)state;
	boot(&model);
	switch_to(&model, 1, "worker", TASK_STACK);
	push(&model, PAGED, 400);
	switch_to(&model, 2, "idle", BOOT_STACK - 32);
	switch_to(&model, 3, "worker", TASK_STACK);
	assert_string_equal(model.task->name, "worker#2");
	assert_int_equal(model.stack->low, TASK_STACK - 16);
	assert_int_equal(model.threads.items[1]->stack->low, TASK_STACK - 416);
	model_close(&model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_handler_with_a_physical_r1_deepens_the_interrupted_stack),
		cmocka_unit_test(the_boot_code_keeps_its_stack_when_it_becomes_a_thread),
		cmocka_unit_test(a_new_thread_on_an_old_stack_has_its_own_name_and_depth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
