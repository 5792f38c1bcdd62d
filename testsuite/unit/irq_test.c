/* Interrupt lines that share an input, and controllers in a cascade. */
#include "testsuite/unit/harness.h"

#include "peripheral/irq.h"

/* A level-triggered controller, which raises `output` if that is connected. */
struct controller {
	struct irq_sink sink;
	struct irq_line output;
	uint32_t levels, mask;
};

static void set_input(void *self, uint32_t input, bool raised)
{
	struct controller *controller = self;

	controller->levels = (controller->levels & ~(1U << input)) | (uint32_t)raised << input;
	if (controller->output.sink)
		irq_set(&controller->output, controller->levels & controller->mask);
}

static bool is_unmasked(const void *self, uint32_t input)
{
	const struct controller *controller = self;

	return controller->mask >> input & 1;
}

static void reset(struct controller *controller, uint32_t mask)
{
	*controller = (struct controller){
		.sink = { .set_input = set_input, .is_unmasked = is_unmasked, .self = controller },
		.mask = mask,
	};
}

static void a_shared_input_is_high_while_any_line_is(void **state)
{
	struct controller pic;
	struct irq_line first, second, other;

	(void)state;
	reset(&pic, 0);
	irq_connect(&first, &pic.sink, 3);
	irq_connect(&second, &pic.sink, 3);
	irq_connect(&other, &pic.sink, 4);
	irq_set(&other, true);
	irq_set(&first, true);
	irq_set(&second, true);
	irq_set(&first, false);
	assert_int_equal(pic.levels, 0x18);
	irq_set(&second, false);
	assert_int_equal(pic.levels, 0x10);
}

static void a_cascaded_line_reaches_the_pic(void **state)
{
	struct controller pic, secondary;
	struct irq_line line;

	(void)state;
	reset(&pic, 0);
	reset(&secondary, 1 << 1);
	irq_connect(&secondary.output, &pic.sink, 7);
	secondary.sink.output = &secondary.output;
	irq_connect(&line, &secondary.sink, 1);
	irq_set(&line, true);
	assert_int_equal(pic.levels, 1 << 7);
	assert_int_equal(irq_pic_input(&line), 7);
	assert_false(irq_is_unmasked(&line));
	pic.mask = 1 << 7;
	assert_true(irq_is_unmasked(&line));
	secondary.mask = 0;
	assert_false(irq_is_unmasked(&line));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_shared_input_is_high_while_any_line_is),
		cmocka_unit_test(a_cascaded_line_reaches_the_pic),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
