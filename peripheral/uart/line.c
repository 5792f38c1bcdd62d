/* The UART's FIFOs and shift registers, and the time that characters take. */
#include "peripheral/uart/uart.h"

#include <inttypes.h>
#include <string.h>

enum { TIMEOUT_CHARACTERS = 4 };

/* One end's share of the 5% by which two rates may differ over ten bits sampled mid-bit. */
#define RATE_TOLERANCE 0.03

static uint16_t fifo_pop(struct fifo *fifo)
{
	uint16_t entry = fifo->entries[0];

	memmove(fifo->entries, fifo->entries + 1, --fifo->count * sizeof(entry));
	return entry;
}

static bool is_full(const struct uart *uart, const struct fifo *fifo)
{
	return fifo->count >= (uart->has_fifo ? FIFO_DEPTH : 1);
}

/* A divisor of 0 counts as 1 here. */
static uint64_t character_cycles(const struct uart *uart)
{
	uint32_t lcr = uart->registers[LCR];
	uint64_t half_bits = 2ULL * (1 + data_bits(lcr) + ((lcr & LCR_PARITY) != 0) + 1);

	if (lcr & LCR_LONG_STOP)
		half_bits += data_bits(lcr) == 5 ? 1 : 2;
	return CYCLES_PER_BIT / 2 * half_bits * max_u64(uart_divisor(uart), 1);
}

enum interrupt_cause uart_interrupt_cause(const struct uart *uart)
{
	uint32_t enabled = uart->registers[IER];

	if (enabled & IER_LINE && uart->registers[LSR])
		return IIR_LINE;
	if (enabled & IER_RECEIVE && uart->received.count >= uart->trigger_level)
		return IIR_RECEIVE;
	if (enabled & IER_RECEIVE && uart->timed_out)
		return IIR_TIMEOUT;
	if (enabled & IER_TRANSMIT && uart->transmit_pending)
		return IIR_TRANSMIT;
	if (enabled & IER_MODEM && uart->registers[MSR] & MSR_DELTAS)
		return IIR_MODEM;
	return IIR_NONE;
}

/* Only a test bench can cause an error on the line. */
static bool has_input_interrupt(const struct uart *uart)
{
	return uart->registers[IER] & (uart->has_bench ? IER_RECEIVE | IER_LINE : IER_RECEIVE);
}

bool uart_interrupts_on_input(const void *self)
{
	const struct uart *uart = self;

	return has_input_interrupt(uart) && !uart->dev.irq.raised && !uart_in_loopback(uart);
}

static bool is_listening(const struct uart *uart)
{
	return !uart->reads_before_listening && !uart_in_loopback(uart);
}

/* The next host byte, or NULL. As under flow control, input waits for a listener with room. */
static const uint8_t *next_host_byte(struct uart *uart)
{
	const uint8_t *bytes;
	uint32_t held = 0;

	if (!is_listening(uart) || is_full(uart, &uart->received))
		return NULL;
	for (uint32_t i = 0; i < uart->received.count; i++)
		held += (uart->received.entries[i] & FROM_HOST) != 0;
	bytes = channel_peek(uart->dev.channel, held + 1);
	return bytes ? bytes + held : NULL;
}

static void expect_input(struct uart *uart)
{
	uint64_t cycles;

	if (!uart->has_bench) {
		if (next_host_byte(uart))
			device_wake_after(&uart->dev, &uart->arrived, character_cycles(uart));
	} else if (is_listening(uart) && far_end_prepare(uart, character_cycles(uart), &cycles)) {
		device_wake_after(&uart->dev, &uart->arrived, cycles);
	}
}

void uart_update(void *self)
{
	struct uart *uart = self;

	if (has_input_interrupt(uart))
		uart->reads_before_listening = 0;
	if (!uart->arrived.scheduled)
		expect_input(uart);
	device_set_irq(&uart->dev, uart_interrupt_cause(uart) != IIR_NONE);
}

void uart_restart_timeout(struct uart *uart)
{
	uart->timed_out = false;
	if (uart->received.count && uart->trigger_level > 1)
		device_wake_after(&uart->dev, &uart->timeout,
				  TIMEOUT_CHARACTERS * character_cycles(uart));
	else
		clock_cancel(uart->dev.wiring->clock, &uart->timeout);
}

static void time_out(void *self)
{
	struct uart *uart = self;

	uart->timed_out = true;
	uart_update(uart);
}

/* A character's errors show in LSR once it heads the FIFO, and stay until LSR is read. */
static void reveal_errors(struct uart *uart)
{
	uint16_t *head = uart->received.entries;

	if (!uart->received.count)
		return;
	uart->registers[LSR] |= *head >> ERRORS_SHIFT & LSR_CHARACTER_ERRORS;
	*head &= (uint16_t) ~(LSR_CHARACTER_ERRORS << ERRORS_SHIFT);
}

static void receive(struct uart *uart, uint16_t entry)
{
	if (is_full(uart, &uart->received)) {
		uart->registers[LSR] |= LSR_OVERRUN;
		device_misuse(&uart->dev, (struct misuse){ MISUSE_OVERRUN, "RBR", NULL },
			      "receive overrun: a character came while the receiver was full, and "
			      "one is lost");
		/* A full FIFO keeps what it has; a lone holding register is overwritten. */
		if (uart->has_fifo)
			return;
		uart->received.count = 0;
	}
	uart->received.entries[uart->received.count++] = entry;
	reveal_errors(uart);
	if (!uart->timed_out)
		uart_restart_timeout(uart);
}

/* For --check: notes when input began to wait for room, once the guest has started to read. */
static void note_waiting_input(struct uart *uart)
{
	bool expected = uart->has_been_read || uart->registers[IER] & IER_RECEIVE;
	bool waits = expected && is_full(uart, &uart->received) &&
		     channel_buffered(uart->dev.channel) > uart->received.count;

	uart->full_since = waits ? uart->dev.wiring->clock->now : 0;
}

/* For --check: tests the baud rate whenever a character is sent or read. */
static void check_rate(struct uart *uart)
{
	double hertz = 1e12 / (double)uart->dev.wiring->clock_period_ps;
	uint32_t divisor = uart_divisor(uart);
	double rate = divisor ? hertz / CYCLES_PER_BIT / divisor : 0;

	if (!divisor && uart->dev.wiring->core == CORE_QEMU) /* whose UART needs none */
		return;
	if (!divisor)
		device_misuse(
			&uart->dev, (struct misuse){ MISUSE_DIVISOR, "DLL", NULL },
			"the UART is used while its divisor is 0, which on hardware stops it");
	else if (uart->baud && !uart_in_loopback(uart) &&
		 (rate > uart->baud * (1 + RATE_TOLERANCE) ||
		  rate < uart->baud * (1 - RATE_TOLERANCE)))
		device_misuse(&uart->dev, (struct misuse){ MISUSE_BAUD_RATE, "DLL", NULL },
			      "a divisor of %" PRIu32
			      " gives %.0f baud at %.6g MHz, not the expected %" PRIu32
			      ", which needs a divisor of %.0f",
			      divisor, rate, hertz / 1e6, uart->baud,
			      hertz / CYCLES_PER_BIT / uart->baud);
}

/* For --check: reports input that waited for room, which a line without flow control would lose. */
static void check_reading(struct uart *uart)
{
	uint64_t waited = uart->dev.wiring->clock->now - uart->full_since;

	check_rate(uart);
	if (uart->full_since && is_full(uart, &uart->received) && uart_divisor(uart) &&
	    waited > character_cycles(uart))
		device_misuse(&uart->dev, (struct misuse){ MISUSE_OVERRUN, "RBR", NULL },
			      "receive overrun: the receiver was left full for %" PRIu64
			      " cycles with input waiting, and a character takes %" PRIu64
			      "; hardware would lose characters, which Orrery holds back instead",
			      waited, character_cycles(uart));
	uart->full_since = 0;
	uart->has_been_read = true;
}

void uart_take_received(struct uart *uart)
{
	if (uart->received.count)
		check_reading(uart);
	if (uart->received.count && fifo_pop(&uart->received) & FROM_HOST &&
	    channel_peek(uart->dev.channel, 1))
		channel_consume(uart->dev.channel, 1);
	reveal_errors(uart);
	uart_restart_timeout(uart);
}

static void arrive(void *self)
{
	struct uart *uart = self;
	const uint8_t *byte = uart->has_bench ? NULL : next_host_byte(uart);
	uint16_t entry;

	if (byte)
		receive(uart, FROM_HOST | cut_to_length(uart->registers[LCR], *byte));
	else if (uart->has_bench && is_listening(uart) && far_end_complete(uart, &entry))
		receive(uart, entry);
	if (byte)
		note_waiting_input(uart);
	uart_update(uart);
}

/* A break hides characters from a receiver, but a channel of bytes knows nothing of breaks. */
static void deliver(struct uart *uart, uint32_t character)
{
	uint8_t byte = cut_to_length(uart->registers[LCR], character);

	if (!uart_in_loopback(uart) && !uart->has_bench)
		channel_write(uart->dev.channel, &byte, 1);
	else if (uart->registers[LCR] & LCR_BREAK)
		return;
	else if (uart_in_loopback(uart))
		receive(uart, byte);
	else
		far_end_receive(uart, byte);
}

void uart_send_break(struct uart *uart)
{
	if (uart_in_loopback(uart))
		receive(uart, break_entry(uart));
	else if (uart->has_bench)
		far_end_receive_break(uart);
}

/* With a divisor of 0, as after reset, sending takes no time. */
static void send_next(struct uart *uart, uint64_t start)
{
	while (uart->to_send.count && !uart->sent.scheduled) {
		uart->shifting = (uint8_t)fifo_pop(&uart->to_send);
		uart->transmit_pending = uart->to_send.count == 0;
		if (uart_divisor(uart))
			clock_schedule(uart->dev.wiring->clock, &uart->sent,
				       start + character_cycles(uart));
		else
			deliver(uart, uart->shifting);
	}
}

static void finish_character(void *self)
{
	struct uart *uart = self;

	deliver(uart, uart->shifting);
	send_next(uart, uart->sent.when);
	uart_update(uart);
}

static void finish_character_early(struct uart *uart)
{
	clock_cancel(uart->dev.wiring->clock, &uart->sent);
	deliver(uart, uart->shifting);
	send_next(uart, uart->dev.wiring->clock->now);
}

void uart_transmit(struct uart *uart, uint8_t character)
{
	check_rate(uart);
	if (is_full(uart, &uart->to_send)) {
		device_blame_guest(&uart->dev,
				   "the guest wrote to a full transmitter; hardware would "
				   "lose characters, which Orrery sends early instead");
		finish_character_early(uart);
	}
	uart->to_send.entries[uart->to_send.count++] = character;
	uart->transmit_pending = false;
	send_next(uart, uart->dev.wiring->clock->now);
}

void uart_drain(void *self)
{
	struct uart *uart = self;

	while (uart->sent.scheduled)
		finish_character_early(uart);
}

void uart_line_open(struct uart *uart)
{
	uart->trigger_level = uart->follows_rtl ? HIGHEST_TRIGGER : 1;
	uart->reads_before_listening = 1;
	uart->sent = (struct event){ .fire = finish_character, .self = uart };
	uart->arrived = (struct event){ .fire = arrive, .self = uart };
	uart->timeout = (struct event){ .fire = time_out, .self = uart };
}
