/* The UART through its registers, to the cycle. */
#include "testsuite/unit/harness.h"

#include "peripheral/uart/uart.h"
#include "support/host/vapi/packet.h"
#include "testsuite/unit/device_bench.h"
#include "testsuite/unit/seeded.h"

enum { IIR = IIR_FCR, FCR = IIR_FCR };
enum { CHARACTER = 16 * 2 * 10 }; /* cycles, with a divisor of 2 and 8N1 */

static void set_line(struct device_bench *uart, uint32_t divisor, uint32_t lcr)
{
	bench_write(uart, LCR, 0x80);
	bench_write(uart, DATA, divisor & 0xff);
	bench_write(uart, IER, divisor >> 8);
	bench_write(uart, LCR, lcr);
}

static int open_16550(void **state)
{
	*state = bench_open(device_type_named("uart"), "16550 = 1");
	set_line(*state, 2, 3);
	return 0;
}

static int close_uart(void **state)
{
	bench_close(*state);
	return 0;
}

static void send(struct device_bench *uart, const char *text)
{
	while (*text)
		bench_write(uart, DATA, (uint8_t)*text++);
}

static void registers_reset_and_read_back(void **state)
{
	static const uint8_t initial[] = { 0, 0, 0xc1, 3, 0, 0x60, 0, 0 };
	struct device_bench *uart = *state;

	for (uint32_t i = 0; i < ARRAY_LENGTH(initial); i++)
		assert_int_equal(bench_read(uart, i), initial[i]);
	bench_write(uart, MCR, 0xef);
	bench_write(uart, SCR, 0x5a);
	set_line(uart, 0x1234, 0x83);
	assert_int_equal(bench_read(uart, MCR), 0);
	assert_int_equal(bench_read(uart, SCR), 0x5a);
	assert_int_equal(bench_read(uart, DATA), 0x34);
	assert_int_equal(bench_read(uart, IER), 0x12);
	bench_write(uart, FCR, 0);
	assert_int_equal(bench_read(uart, IIR), 0xc1);
}

static void a_16450_has_no_fifo_and_sends_at_once_without_a_divisor(void **state)
{
	struct device_bench *uart = bench_open(device_type_named("uart"), "");

	(void)state;
	bench_write(uart, FCR, 0xc7);
	assert_int_equal(bench_read(uart, IIR), 0x01);
	send(uart, "quick");
	bench_expect(uart, "quick");
	assert_int_equal(uart->warnings.count, 0);
	bench_close(uart);
}

static void a_character_takes_the_time_of_its_bits(void **state)
{
	static const struct {
		uint32_t divisor, lcr, cycles;
	} lines[] = {
		{ 1, 0x03, 160 }, { 0x100, 0x03, 40960 }, { 1, 0x0f, 192 },
		{ 1, 0x00, 112 }, { 1, 0x04, 120 },	  { 3, 0x0a, 480 },
	};
	struct device_bench *uart = *state;

	for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
		set_line(uart, lines[i].divisor, lines[i].lcr);
		send(uart, "\n");
		bench_wait(uart, lines[i].cycles - 1);
		bench_expect(uart, "");
		assert_int_equal(bench_read(uart, LSR), 0x20);
		bench_wait(uart, 1);
		bench_expect(uart, "\n");
		assert_int_equal(bench_read(uart, LSR), 0x60);
	}
	assert_int_equal(uart->clock.deadline, NEVER);
}

static void an_empty_transmitter_interrupts(void **state)
{
	struct device_bench *uart = *state;

	bench_write(uart, IER, 2);
	assert_true(uart->line);
	assert_int_equal(bench_read(uart, IIR), 0xc2);
	assert_false(uart->line);
	send(uart, "abc");
	bench_wait(uart, 2 * CHARACTER - 1);
	assert_false(uart->line);
	bench_wait(uart, 1);
	assert_true(uart->line);
}

static void nothing_sent_is_lost(void **state)
{
	struct device_bench *uart = *state;

	bench_write(uart, FCR, 6); /* bit 0 is not needed */
	send(uart, "seventeen of them");
	assert_int_equal(uart->warnings.count, 0);
	send(uart, ", and more");
	assert_int_equal(uart->warnings.count, 1);
	uart->device->type->drain(uart->device);
	bench_expect(uart, "seventeen of them, and more");
}

static void reception_interrupts_at_the_trigger_level_or_after_a_pause(void **state)
{
	struct device_bench *uart = *state;

	bench_write(uart, FCR, 0x41);
	bench_write(uart, IER, 1);
	bench_type(uart, "abcd");
	bench_wait(uart, 4 * CHARACTER - 1);
	assert_false(uart->line);
	bench_wait(uart, 1);
	assert_int_equal(bench_read(uart, IIR), 0xc4);
	assert_int_equal(bench_read(uart, DATA), 'a');
	bench_wait(uart, 4 * CHARACTER - 1);
	assert_false(uart->line);
	bench_wait(uart, 1);
	assert_int_equal(bench_read(uart, IIR), 0xcc);
	assert_int_equal(bench_read(uart, DATA), 'b');
	assert_false(uart->line);
	bench_expect(uart, "");
}

static void input_survives_a_slow_guest_and_its_set_up(void **state)
{
	static const char text[] = "more than the sixteen that fit";
	struct device_bench *uart = *state;

	bench_type(uart, text);
	bench_read(uart, LSR);
	bench_wait(uart, 100 * CHARACTER);
	bench_write(uart, FCR, 7);
	assert_int_equal(bench_read(uart, LSR), 0x60);
	bench_wait(uart, 100 * CHARACTER);
	assert_int_equal(bench_read(uart, DATA), 0);
	bench_write(uart, IER, 1);
	for (const char *at = text; *at; at++) {
		bench_wait(uart, 20 * CHARACTER);
		assert_int_equal(bench_read(uart, LSR), 0x61);
		assert_int_equal(bench_read(uart, DATA), *at);
	}
	assert_int_equal(bench_read(uart, LSR), 0x60);
}

static void loopback_feeds_the_receiver_and_can_overrun_it(void **state)
{
	struct device_bench *uart = *state;

	bench_write(uart, MCR, 0x10);
	bench_write(uart, IER, 5);
	send(uart, "0123456789abcdefX");
	bench_wait(uart, 17 * CHARACTER);
	bench_expect(uart, "");
	assert_int_equal(bench_read(uart, IIR), 0xc6);
	assert_int_equal(bench_read(uart, LSR), 0xe3);
	assert_int_equal(bench_read(uart, IIR), 0xc4);
	for (const char *at = "0123456789abcdef"; *at; at++)
		assert_int_equal(bench_read(uart, DATA), *at);
	assert_int_equal(bench_read(uart, LSR), 0x60);
}

static void the_trigger_level_starts_at_14(void **state)
{
	struct device_bench *uart = *state;

	bench_write(uart, IER, 1);
	bench_type(uart, "fourteen bytes");
	bench_wait(uart, 14 * CHARACTER - 1);
	assert_false(uart->line);
	bench_wait(uart, 1);
	assert_true(uart->line);
}

static void loopback_shows_the_modem_lines_but_not_their_changes(void **state)
{
	struct device_bench *uart = *state;

	bench_write(uart, IER, 8);
	bench_write(uart, MCR, 0x1f);
	assert_false(uart->line);
	assert_int_equal(bench_read(uart, MSR), 0xf0);
}

static void a_16450_shows_the_changes_too(void **state)
{
	struct device_bench *uart = bench_open(device_type_named("uart"), "");

	(void)state;
	bench_write(uart, IER, 8);
	bench_write(uart, MCR, 0x1f);
	assert_int_equal(bench_read(uart, MCR), 0x1f);
	assert_int_equal(bench_read(uart, IIR), 0);
	assert_int_equal(bench_read(uart, MSR), 0xfb);
	assert_false(uart->line);
	bench_write(uart, MCR, 0x1a);
	assert_int_equal(bench_read(uart, MSR), 0x96);
	assert_int_equal(bench_read(uart, MSR), 0x90);
	bench_close(uart);
}

static void a_break_in_loopback_is_an_error_that_travels_with_its_character(void **state)
{
	struct device_bench *uart = *state;

	bench_write(uart, MCR, 0x10);
	bench_write(uart, IER, 4);
	send(uart, "a");
	bench_wait(uart, CHARACTER);
	bench_write(uart, LCR, 0x43);
	send(uart, "hidden");
	bench_wait(uart, 6 * CHARACTER);
	assert_false(uart->line);
	assert_int_equal(bench_read(uart, LSR), 0xe1);
	assert_int_equal(bench_read(uart, DATA), 'a');
	assert_int_equal(bench_read(uart, IIR), 0xc6);
	assert_int_equal(bench_read(uart, LSR), 0xf1);
	assert_false(uart->line);
	assert_int_equal(bench_read(uart, DATA), 0);
	assert_int_equal(bench_read(uart, LSR), 0x60);
}

static void a_peek_gives_what_a_read_would_and_changes_nothing(void **state)
{
	struct device_bench *uart = *state;
	struct seeded random = { 1 };

	bench_type(uart, "some input from the host");
	for (int i = 0; i < 5000; i++) {
		uint32_t offset = seeded_below(&random, SCR + 1);
		struct uart before;
		uint32_t peeked;

		bench_write(uart, seeded_below(&random, SCR + 1), seeded_below(&random, 256));
		bench_wait(uart, seeded_below(&random, 100000));
		memcpy(&before, uart->device, sizeof(before));
		peeked = uart->device->type->peek(uart->device, offset, WIDTH_8);
		assert_memory_equal(&before, uart->device, sizeof(before));
		assert_int_equal(bench_read(uart, offset), peeked);
	}
}

/* The bench's packets go through a queue in place of the server. */

static void remember(void *self, const uint8_t *bytes, size_t size)
{
	assert_int_equal(size, VAPI_PACKET_BYTES);
	*(uint32_t *)self = vapi_decode(bytes).data;
}

static void attach_bench(struct device_bench *uart, uint32_t *heard)
{
	struct error err;

	channel_close(uart->device->channel);
	uart->device->channel = channel_open_queue(&err);
	((struct uart *)uart->device)->has_bench = true;
	channel_observe(uart->device->channel, remember, heard);
	bench_write(uart, IER, 4);
}

static void command(struct device_bench *uart, uint32_t data)
{
	uint8_t bytes[VAPI_PACKET_BYTES];

	vapi_encode(bytes, (struct vapi_packet){ .data = data });
	assert_true(channel_inject(uart->device->channel, bytes, sizeof(bytes)));
	uart->device->type->take_input(uart->device);
}

static void a_bench_with_other_settings_causes_errors(void **state)
{
	static const struct {
		uint32_t lcr, setting, character, status;
	} cases[] = {
		{ 0x03, 0x01000002, 0x0341, 0x61 }, { 0x03, 0x0300ffff, 0x0341, 0x61 },
		{ 0x03, 0x0300fffe, 0x0341, 0xe9 }, { 0x03, 0x03000000, 0x0241, 0xe9 },
		{ 0x1b, 0x03000000, 0x1b41, 0x61 }, { 0x1b, 0x01000003, 0x1b41, 0xed },
	};
	struct device_bench *uart = *state;
	uint32_t heard;

	attach_bench(uart, &heard);
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		bench_write(uart, LCR, cases[i].lcr);
		command(uart, cases[i].setting);
		command(uart, cases[i].character);
		bench_wait(uart, 2 * CHARACTER);
		assert_int_equal(uart->line, cases[i].status != 0x61);
		assert_int_equal(bench_read(uart, LSR), cases[i].status);
		assert_int_equal(bench_read(uart, DATA), 'A');
	}
}

static void a_bench_can_break_and_overrun(void **state)
{
	struct device_bench *uart = *state;
	uint32_t heard;

	attach_bench(uart, &heard);
	command(uart, 0x04010000 + 10);
	command(uart, 0x04000000);
	bench_wait(uart, 160 + CHARACTER - 1);
	assert_false(uart->line);
	bench_wait(uart, 1);
	assert_int_equal(bench_read(uart, LSR), 0xf1);
	for (int i = 0; i < 16; i++)
		command(uart, 0x0341);
	bench_wait(uart, 17 * CHARACTER);
	assert_int_equal(bench_read(uart, LSR), 0xe3);
}

static void a_bench_hears_what_its_own_settings_make_of_the_line(void **state)
{
	static const struct {
		uint32_t setting, lcr, character, heard;
	} cases[] = {
		{ 0x02000300, 0x03, 0xc1, 0x003c1 },
		{ 0x02000200, 0x03, 0xc1, 0x00241 }, /* the eighth bit serves as a stop bit */
		{ 0x02000200, 0x03, 0x41, 0x20241 },
		{ 0x02001b00, 0x1b, 0x41, 0x01b41 },
		{ 0x02000b00, 0x1b, 0x41, 0x10b41 },
		{ 0x02000300, 0x1b, 0x41, 0x20341 },
		{ 0x01000001, 0x03, 0x05, 0x20366 }, /* twice as fast, it sees each bit twice */
	};
	struct device_bench *uart = *state;
	uint32_t heard = 0;

	attach_bench(uart, &heard);
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		bench_write(uart, LCR, cases[i].lcr);
		command(uart, cases[i].setting);
		bench_write(uart, DATA, cases[i].character);
		bench_wait(uart, 2 * CHARACTER);
		assert_int_equal(heard, cases[i].heard);
	}
	bench_write(uart, LCR, 0x43);
	assert_int_equal(heard, 0x4000);
}

#define uart_test(test) cmocka_unit_test_setup_teardown(test, open_16550, close_uart)

int main(void)
{
	const struct CMUnitTest tests[] = {
		uart_test(registers_reset_and_read_back),
		cmocka_unit_test(a_16450_has_no_fifo_and_sends_at_once_without_a_divisor),
		uart_test(a_character_takes_the_time_of_its_bits),
		uart_test(an_empty_transmitter_interrupts),
		uart_test(nothing_sent_is_lost),
		uart_test(reception_interrupts_at_the_trigger_level_or_after_a_pause),
		uart_test(input_survives_a_slow_guest_and_its_set_up),
		uart_test(loopback_feeds_the_receiver_and_can_overrun_it),
		uart_test(the_trigger_level_starts_at_14),
		uart_test(loopback_shows_the_modem_lines_but_not_their_changes),
		cmocka_unit_test(a_16450_shows_the_changes_too),
		uart_test(a_break_in_loopback_is_an_error_that_travels_with_its_character),
		uart_test(a_peek_gives_what_a_read_would_and_changes_nothing),
		uart_test(a_bench_with_other_settings_causes_errors),
		uart_test(a_bench_can_break_and_overrun),
		uart_test(a_bench_hears_what_its_own_settings_make_of_the_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
