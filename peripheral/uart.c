#include "peripheral/uart.h"

#include <string.h>

enum uart_register { DATA, IER, IIR_FCR, LCR, MCR, LSR, MSR, SCR, REGISTER_COUNT };

enum { IER_RECEIVE = 1, IER_TRANSMIT = 2, IER_LINE = 4, IER_MODEM = 8 };
enum { FCR_ENABLE = 1, FCR_FLUSH_RECEIVE = 2, FCR_FLUSH_TRANSMIT = 4, FCR_TRIGGER_SHIFT = 6 };
enum { LCR_LENGTH = 3, LCR_LONG_STOP = 4, LCR_PARITY = 8, LCR_DIVISOR = 0x80 };
enum { MCR_DTR = 1, MCR_RTS = 2, MCR_OUT1 = 4, MCR_OUT2 = 8, MCR_LOOPBACK = 0x10 };
enum { LSR_READY = 1, LSR_OVERRUN = 2, LSR_THR_EMPTY = 0x20, LSR_IDLE = 0x40 };
enum { MSR_DELTAS = 0x0f, MSR_CTS = 0x10, MSR_DSR = 0x20, MSR_RI = 0x40, MSR_DCD = 0x80 };

enum interrupt_cause {
	IIR_MODEM = 0,
	IIR_NONE = 1,
	IIR_TRANSMIT = 2,
	IIR_RECEIVE = 4,
	IIR_LINE = 6,
	IIR_TIMEOUT = 0xc,
};

enum { IIR_FIFO = 0xc0, FIFO_DEPTH = 16, TIMEOUT_CHARACTERS = 4 };

/*
 * A driver that flushes the FIFO goes on to read the status a few times and the data once, to
 * clear them (serial8250_do_startup in Linux). Host input holds off for that many reads.
 */
enum { READS_OF_A_SETUP = 8 };

/* Marks a received character that also still heads the channel, so a flush does not lose it. */
enum { FROM_HOST = 0x100 };

struct fifo {
	uint32_t count;
	uint16_t entries[FIFO_DEPTH];
};

struct uart {
	struct device dev;
	bool has_fifo, fifo_enabled;
	uint8_t registers[REGISTER_COUNT]; /* IER, LCR, MCR, MSR and SCR */
	uint8_t divisor[2];		   /* low, high */
	uint32_t trigger_level;
	bool overrun, timed_out, transmit_pending;
	uint32_t reads_before_listening;
	uint32_t held; /* FROM_HOST entries in `received` */
	uint8_t shifting;
	struct fifo received, to_send;
	struct event sent, arrived, timeout;
};

static const struct device_register uart_registers[] = {
	{ "RBR/THR", DATA, 0, 0, NULL },
	{ "IER", IER, 0, 0x0f, NULL },
	{ "IIR/FCR", IIR_FCR, 0, 0, NULL },
	{ "LCR", LCR, 3, 0xff, NULL },
	{ "MCR", MCR, 0, 0x1f, NULL },
	{ "LSR", LSR, 0, 0, NULL },
	{ "MSR", MSR, 0, 0, NULL },
	{ "SCR", SCR, 0, 0xff, NULL },
	{ NULL, 0, 0, 0, NULL },
};

static uint16_t fifo_pop(struct fifo *fifo)
{
	uint16_t entry = fifo->entries[0];

	memmove(fifo->entries, fifo->entries + 1, --fifo->count * sizeof(entry));
	return entry;
}

static bool is_full(const struct uart *uart, const struct fifo *fifo)
{
	return fifo->count >= (uart->fifo_enabled ? FIFO_DEPTH : 1);
}

static bool in_loopback(const struct uart *uart)
{
	return uart->registers[MCR] & MCR_LOOPBACK;
}

static uint32_t data_bits(const struct uart *uart)
{
	return 5 + (uart->registers[LCR] & LCR_LENGTH);
}

static uint32_t divisor(const struct uart *uart)
{
	return (uint32_t)uart->divisor[1] << 8 | uart->divisor[0];
}

/* A bit takes 16 cycles for each unit of the divisor. A divisor of 0 counts as 1 here. */
static uint64_t character_cycles(const struct uart *uart)
{
	uint32_t lcr = uart->registers[LCR];
	uint64_t half_bits = 2ULL * (1 + data_bits(uart) + ((lcr & LCR_PARITY) != 0) + 1);

	if (lcr & LCR_LONG_STOP)
		half_bits += data_bits(uart) == 5 ? 1 : 2;
	return 8 * half_bits * max_u64(divisor(uart), 1);
}

static enum interrupt_cause interrupt_cause(const struct uart *uart)
{
	uint32_t enabled = uart->registers[IER];

	if (enabled & IER_LINE && uart->overrun)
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

/* The host waits for a guest that listens and has room, as if under flow control. */
static const uint8_t *next_host_byte(struct uart *uart)
{
	const uint8_t *bytes;

	if (uart->reads_before_listening || in_loopback(uart) || is_full(uart, &uart->received))
		return NULL;
	bytes = channel_peek(uart->dev.channel, uart->held + 1);
	return bytes ? bytes + uart->held : NULL;
}

/* Follows every change of state. */
static void update(void *self)
{
	struct uart *uart = self;

	if (uart->registers[IER] & IER_RECEIVE)
		uart->reads_before_listening = 0;
	if (!uart->arrived.scheduled && next_host_byte(uart))
		device_wake_after(&uart->dev, &uart->arrived, character_cycles(uart));
	device_set_irq(&uart->dev, interrupt_cause(uart) != IIR_NONE);
}

static void restart_timeout(struct uart *uart)
{
	uart->timed_out = false;
	if (uart->received.count && uart->trigger_level > 1)
		device_wake_after(&uart->dev, &uart->timeout,
				  TIMEOUT_CHARACTERS * character_cycles(uart));
	else
		clock_cancel(uart->dev.wiring.clock, &uart->timeout);
}

static void time_out(void *self)
{
	struct uart *uart = self;

	uart->timed_out = true;
	update(uart);
}

static uint8_t cut_to_length(const struct uart *uart, uint32_t character)
{
	return (uint8_t)(character & ((1U << data_bits(uart)) - 1));
}

static void receive(struct uart *uart, uint16_t entry)
{
	if (is_full(uart, &uart->received)) {
		uart->overrun = true;
		/* A full FIFO keeps what it has; a lone holding register is overwritten. */
		if (uart->fifo_enabled)
			return;
		uart->received.count = uart->held = 0;
	}
	uart->received.entries[uart->received.count++] = entry;
	uart->held += (entry & FROM_HOST) != 0;
	if (!uart->timed_out)
		restart_timeout(uart);
}

static void arrive(void *self)
{
	struct uart *uart = self;
	const uint8_t *byte = next_host_byte(uart);

	if (byte)
		receive(uart, FROM_HOST | cut_to_length(uart, *byte));
	update(uart);
}

static void deliver(struct uart *uart, uint32_t character)
{
	uint8_t byte = cut_to_length(uart, character);

	if (in_loopback(uart))
		receive(uart, byte);
	else
		channel_write(uart->dev.channel, &byte, 1);
}

/* With a divisor of 0, as after reset, sending takes no time. */
static void send_next(struct uart *uart, uint64_t start)
{
	while (uart->to_send.count && !uart->sent.scheduled) {
		uart->shifting = (uint8_t)fifo_pop(&uart->to_send);
		uart->transmit_pending = uart->to_send.count == 0;
		if (divisor(uart))
			clock_schedule(uart->dev.wiring.clock, &uart->sent,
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
	update(uart);
}

static void finish_character_early(struct uart *uart)
{
	clock_cancel(uart->dev.wiring.clock, &uart->sent);
	deliver(uart, uart->shifting);
	send_next(uart, uart->dev.wiring.clock->now);
}

static void write_data(struct uart *uart, uint8_t byte)
{
	if (is_full(uart, &uart->to_send)) {
		device_complain(&uart->dev, "the guest wrote to a full transmitter; hardware would "
					    "lose characters, which Orrery sends early instead");
		finish_character_early(uart);
	}
	uart->to_send.entries[uart->to_send.count++] = byte;
	uart->transmit_pending = false;
	send_next(uart, uart->dev.wiring.clock->now);
}

static void write_fcr(struct uart *uart, uint32_t value)
{
	static const uint8_t levels[] = { 1, 4, 8, 14 };
	bool enable = value & FCR_ENABLE;
	bool switched = enable != uart->fifo_enabled;

	if (!uart->has_fifo)
		return;
	if (switched || (enable && value & FCR_FLUSH_RECEIVE)) {
		uart->received.count = uart->held = 0;
		uart->reads_before_listening = READS_OF_A_SETUP;
	}
	if ((switched || (enable && value & FCR_FLUSH_TRANSMIT)) && uart->to_send.count) {
		uart->to_send.count = 0;
		uart->transmit_pending = true;
	}
	uart->fifo_enabled = enable;
	uart->trigger_level = enable ? levels[value >> FCR_TRIGGER_SHIFT] : 1;
	restart_timeout(uart);
}

/* The modem's lines are low except in loopback. RI reports its falling edge only. */
static void update_modem_lines(struct uart *uart)
{
	uint32_t outputs = in_loopback(uart) ? uart->registers[MCR] : 0;
	uint32_t lines = (outputs & MCR_RTS ? MSR_CTS : 0) | (outputs & MCR_DTR ? MSR_DSR : 0) |
			 (outputs & MCR_OUT1 ? MSR_RI : 0) | (outputs & MCR_OUT2 ? MSR_DCD : 0);
	uint32_t changed = (uart->registers[MSR] ^ lines) & ~(lines & MSR_RI);

	uart->registers[MSR] =
		(uint8_t)(lines | changed >> 4 | (uart->registers[MSR] & MSR_DELTAS));
}

static bool selects_divisor(const struct uart *uart, uint32_t offset)
{
	return offset <= IER && uart->registers[LCR] & LCR_DIVISOR;
}

static void uart_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct uart *uart = self;
	uint8_t byte = (uint8_t)value;

	(void)width;
	if (selects_divisor(uart, offset)) {
		uart->divisor[offset] = byte;
	} else if (offset == DATA) {
		write_data(uart, byte);
	} else if (offset == IIR_FCR) {
		write_fcr(uart, byte);
	} else if (uart_registers[offset].writable) {
		if (offset == IER && byte & ~uart->registers[IER] & IER_TRANSMIT)
			uart->transmit_pending = uart->to_send.count == 0;
		uart->registers[offset] = (uint8_t)(byte & uart_registers[offset].writable);
		update_modem_lines(uart);
	}
	update(uart);
}

static uint32_t read_data(struct uart *uart)
{
	uint16_t entry = uart->received.count ? fifo_pop(&uart->received) : 0;

	if (entry & FROM_HOST) {
		channel_consume(uart->dev.channel, 1);
		uart->held--;
	}
	restart_timeout(uart);
	return entry & 0xff;
}

static uint32_t read_iir(struct uart *uart)
{
	enum interrupt_cause cause = interrupt_cause(uart);

	if (cause == IIR_TRANSMIT)
		uart->transmit_pending = false;
	return cause | (uart->fifo_enabled ? IIR_FIFO : 0);
}

static uint32_t read_lsr(struct uart *uart)
{
	uint32_t status =
		(uart->received.count ? LSR_READY : 0) | (uart->overrun ? LSR_OVERRUN : 0);

	if (!uart->to_send.count)
		status |= uart->sent.scheduled ? LSR_THR_EMPTY : LSR_THR_EMPTY | LSR_IDLE;
	uart->overrun = false;
	return status;
}

static uint32_t uart_read(void *self, uint32_t offset, enum width width)
{
	struct uart *uart = self;
	uint32_t value = uart->registers[offset];

	(void)width;
	if (selects_divisor(uart, offset))
		return uart->divisor[offset];
	if (offset == DATA)
		value = read_data(uart);
	else if (offset == IIR_FCR)
		value = read_iir(uart);
	else if (offset == LSR)
		value = read_lsr(uart);
	else if (offset == MSR)
		uart->registers[MSR] &= (uint8_t)~MSR_DELTAS;
	if ((offset == DATA || offset == LSR) && uart->reads_before_listening)
		uart->reads_before_listening--;
	update(uart);
	return value;
}

static bool uart_interrupts_on_input(const void *self)
{
	const struct uart *uart = self;

	return uart->registers[IER] & IER_RECEIVE && !uart->dev.raised && !in_loopback(uart);
}

static void uart_drain(void *self)
{
	struct uart *uart = self;

	while (uart->sent.scheduled)
		finish_character_early(uart);
}

static bool uart_open(void *self, const struct section *section, struct error *err)
{
	struct uart *uart = self;
	struct channel_context context = device_channel_context(&uart->dev, section, "channel");

	for (uint32_t i = 0; i < REGISTER_COUNT; i++)
		uart->registers[i] = (uint8_t)uart_registers[i].initial;
	uart->has_fifo = uart->fifo_enabled = section_flag(section, "16550");
	uart->trigger_level = 1;
	uart->reads_before_listening = 1;
	uart->sent = (struct event){ .fire = finish_character, .self = uart };
	uart->arrived = (struct event){ .fire = arrive, .self = uart };
	uart->timeout = (struct event){ .fire = time_out, .self = uart };
	uart->dev.channel = channel_open(section_text(section, "channel", "fd:0,1"), &context, err);
	return uart->dev.channel != NULL;
}

static const struct config_key uart_keys[] = {
	DEVICE_KEYS,
	{ TEXT_KEY("channel") },
	{ FLAG_KEY("16550", 0) },
	{ NUMBER_KEY("vapi_id", 0, 0, UINT32_MAX), .traits = KEY_UNBUILT },
	{ TEXT_KEY("rxfile"), .traits = KEY_UNBUILT },
	{ TEXT_KEY("txfile"), .traits = KEY_UNBUILT },
	{ .name = NULL },
};

const struct device_type uart_type = {
	.section = { .name = "uart",
		     .repetition = SECTION_ADDS,
		     .keys = uart_keys,
		     .ignored_keys = NAMES("jitter") },
	.size = sizeof(struct uart),
	.span = REGISTER_COUNT,
	.widths = WIDTH_8,
	.registers = uart_registers,
	.open = uart_open,
	.read = uart_read,
	.write = uart_write,
	.drain = uart_drain,
	.take_input = update,
	.interrupts_on_input = uart_interrupts_on_input,
};
