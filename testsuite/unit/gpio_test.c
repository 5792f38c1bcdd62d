/* The GPIO core's registers as in its RTL. drivers/gpio.c is a driver written for or1ksim. */
#include "testsuite/unit/harness.h"

#include "support/host/vapi/packet.h"
#include "testsuite/unit/device_bench.h"

enum { IN = 0, OUT = 4, OE = 8, INTE = 0xc, PTRIG = 0x10, CTRL = 0x18, INTS = 0x1c };
enum { ECLK = 0x20, NEC = 0x24 };
enum { PINS = 0, CLOCK = 2 };

static int open_gpio(void **state)
{
	struct device_bench *gpio = bench_open(device_type_named("gpio"), "");
	struct error err;

	gpio->device->channel = channel_open_queue(&err);
	*state = gpio;
	return 0;
}

static int close_gpio(void **state)
{
	bench_close(*state);
	return 0;
}

static void drive(struct device_bench *gpio, uint32_t id, uint32_t data)
{
	uint8_t bytes[VAPI_PACKET_BYTES];

	vapi_encode(bytes, (struct vapi_packet){ id, data });
	assert_true(channel_inject(gpio->device->channel, bytes, sizeof(bytes)));
	gpio->device->type->take_input(gpio->device);
	bench_wait(gpio, 2);
}

static void out_is_kept_until_its_pins_are_driven(void **state)
{
	bench_write(*state, OUT, 3);
	bench_write(*state, OE, 1);
	assert_int_equal(bench_read(*state, OUT), 3);
	assert_int_equal(bench_read(*state, IN), 1);
}

static void bit_0_enables_interrupts_and_bit_2_does_with_a_warning(void **state)
{
	struct device_bench *gpio = *state;

	bench_write(gpio, INTE, 3);
	bench_write(gpio, PTRIG, 3);
	for (uint32_t pin = 0; pin < 2; pin++) {
		bench_write(gpio, CTRL, 1 << 2 * pin);
		assert_int_equal(gpio->warnings.count, pin);
		drive(gpio, PINS, 1 << pin);
		assert_true(gpio->line);
		assert_int_equal(bench_read(gpio, INTS), 1 << pin);
		assert_int_equal(bench_read(gpio, CTRL), 3 << 2 * pin);
		bench_write(gpio, INTS, 0);
		assert_false(gpio->line);
	}
}

static void each_pin_chooses_its_clock(void **state)
{
	struct device_bench *gpio = *state;

	bench_write(gpio, ECLK, 6);
	bench_write(gpio, NEC, 4);
	drive(gpio, PINS, 7);
	assert_int_equal(bench_read(gpio, IN), 1);
	drive(gpio, CLOCK, 1);
	assert_int_equal(bench_read(gpio, IN), 3);
	drive(gpio, CLOCK, 0);
	assert_int_equal(bench_read(gpio, IN), 7);
}

#define gpio_test(test) cmocka_unit_test_setup_teardown(test, open_gpio, close_gpio)

int main(void)
{
	const struct CMUnitTest tests[] = {
		gpio_test(out_is_kept_until_its_pins_are_driven),
		gpio_test(bit_0_enables_interrupts_and_bit_2_does_with_a_warning),
		gpio_test(each_pin_chooses_its_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
