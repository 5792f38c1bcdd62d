/*
 * LiteX's UART. Its FIFOs hold no bytes here: a character reaches the host when it is written, and
 * those received stay in the channel until they are taken, so only their numbers are kept.
 */
#include "peripheral/litex/csr.h"

enum { RXTX, TXFULL, RXEMPTY, EV_STATUS, EV_PENDING, EV_ENABLE, TXEMPTY, RXFULL };
enum { EVENT_TX = 1, EVENT_RX = 2 };
enum { FIFO_DEPTH = 16, BITS_OF_A_CHARACTER = 10 };

/* With a rate of 0, input comes this many cycles apart, so that a guest can do more than receive.
 */
enum { UNTIMED_GAP = 2000 };

static const struct bit_field uart_events[] = { { "TX", 0, 1 }, { "RX", 1, 1 }, { .name = NULL } };

static const struct csr_kind uart_csrs[] = {
	[RXTX] = { .name = "rxtx", .bits = 8 },
	[TXFULL] = { .name = "txfull", .bits = 1 },
	[RXEMPTY] = { .name = "rxempty", .bits = 1 },
	[EV_STATUS] = { "ev_status", 2, .fields = uart_events },
	[EV_PENDING] = { "ev_pending", 2, .fields = uart_events },
	[EV_ENABLE] = { "ev_enable", 2, .fields = uart_events },
	[TXEMPTY] = { .name = "txempty", .bits = 1 },
	[RXFULL] = { .name = "rxfull", .bits = 1 },
	{ .name = NULL },
};

struct litex_uart {
	struct csr_block csrs;
	uint64_t character_cycles; /* 0 if sending takes no time */
	bool read_takes, has_edge_events;

	uint32_t to_send, received;
	uint8_t head; /* the first of those received */
	uint8_t levels,
		edges; /* the events' conditions, and those that rose and are not acknowledged */
	struct event sent, arrived;
};

static uint32_t pending_events(const struct litex_uart *uart)
{
	return uart->has_edge_events ? uart->edges : uart->levels;
}

static bool has_more_input(const struct litex_uart *uart)
{
	return uart->received < FIFO_DEPTH &&
	       channel_peek(uart->csrs.dev.channel, uart->received + 1);
}

/* Call after every change of state: schedules characters and sets the interrupt line. */
static void update(void *self)
{
	struct litex_uart *uart = self;
	struct device *device = &uart->csrs.dev;
	const uint8_t levels =
		(uart->to_send < FIFO_DEPTH ? EVENT_TX : 0) | (uart->received ? EVENT_RX : 0);
	const uint8_t *head = uart->received ? channel_peek(device->channel, 1) : NULL;

	uart->head = head ? *head : 0;
	uart->edges |= levels & ~uart->levels;
	uart->levels = levels;
	if (uart->to_send && !uart->sent.scheduled)
		device_wake_after(device, &uart->sent, max_u64(uart->character_cycles, 1));
	if (!uart->arrived.scheduled && has_more_input(uart))
		device_wake_after(device, &uart->arrived,
				  uart->character_cycles ? uart->character_cycles : UNTIMED_GAP);
	device_set_irq(device, pending_events(uart) & uart->csrs.stored[EV_ENABLE]);
}

static void on_sent(void *self)
{
	struct litex_uart *uart = self;

	uart->to_send -= uart->to_send != 0;
	update(uart);
}

static void on_arrived(void *self)
{
	struct litex_uart *uart = self;

	uart->received += has_more_input(uart);
	update(uart);
}

static void take_received(struct litex_uart *uart)
{
	if (uart->received && channel_peek(uart->csrs.dev.channel, 1))
		channel_consume(uart->csrs.dev.channel, 1);
	uart->received -= uart->received != 0;
}

static void transmit(struct litex_uart *uart)
{
	const uint8_t byte = (uint8_t)uart->csrs.stored[RXTX];

	channel_write(uart->csrs.dev.channel, &byte, 1);
	if (uart->to_send == FIFO_DEPTH)
		device_blame_guest(&uart->csrs.dev, "the guest wrote to a full transmitter; "
						    "hardware would lose that character");
	else if (uart->character_cycles)
		uart->to_send++;
}

static uint64_t uart_value(const void *self, uint32_t kind)
{
	const struct litex_uart *uart = self;

	switch (kind) {
	case RXTX:
		return uart->head;
	case TXFULL:
		return uart->to_send == FIFO_DEPTH;
	case RXEMPTY:
		return !uart->received;
	case EV_STATUS:
		return uart->levels;
	case EV_PENDING:
		return pending_events(uart);
	case TXEMPTY:
		return !uart->to_send;
	case RXFULL:
		return uart->received == FIFO_DEPTH;
	default:
		return uart->csrs.stored[kind];
	}
}

static void uart_written(void *self, uint32_t kind)
{
	struct litex_uart *uart = self;
	const uint64_t acknowledged = kind == EV_PENDING ? uart->csrs.stored[EV_PENDING] : 0;

	if (kind == RXTX)
		transmit(uart);
	uart->edges &= (uint8_t)~acknowledged;
	if (acknowledged & EVENT_RX && !uart->read_takes)
		take_received(uart);
	update(uart);
}

static uint32_t uart_read(void *self, uint32_t offset, enum width width)
{
	struct litex_uart *uart = self;
	const uint32_t value = csr_read(self, offset, width);

	if (uart->read_takes && csr_kind_at(&uart->csrs, offset) == RXTX)
		take_received(uart);
	update(uart);
	return value;
}

static bool uart_interrupts_on_input(const void *self)
{
	const struct litex_uart *uart = self;

	return uart->csrs.stored[EV_ENABLE] & EVENT_RX && !uart->csrs.dev.irq.raised;
}

static uint32_t uart_input_bits(const void *self, uint32_t offset)
{
	static const uint8_t bits[CSR_MAX_KINDS + 1] = { [RXTX] = 0xff,
							 [RXEMPTY] = 1,
							 [EV_STATUS] = EVENT_RX,
							 [EV_PENDING] = EVENT_RX,
							 [RXFULL] = 1 };

	return bits[csr_kind_at(self, offset)];
}

static bool uart_describe(void *self, struct region *region, struct error *err)
{
	static const struct csr_model model = { uart_csrs, uart_value, uart_written };

	return csr_describe(self, &model, region, err);
}

static bool uart_open(void *self, const struct section *section, struct error *err)
{
	struct litex_uart *uart = self;
	const uint32_t baud = section_u32(section, "baud");

	uart->character_cycles =
		baud ? BITS_OF_A_CHARACTER * device_period(&uart->csrs.dev, baud) : 0;
	uart->read_takes = section_flag(section, "rx_fifo_rx_we");
	uart->has_edge_events = section_flag(section, "edge_events");
	uart->levels = EVENT_TX;
	uart->sent = (struct event){ .fire = on_sent, .self = uart };
	uart->arrived = (struct event){ .fire = on_arrived, .self = uart };
	return device_open_channel(&uart->csrs.dev, "fd:0,1", err);
}

static const struct config_key uart_keys[] = {
	DEVICE_KEYS,
	CSR_KEYS,
	{ TEXT_KEY("channel") },
	{ NUMBER_KEY("baud", 115200, 0, 100000000) },
	{ FLAG_KEY("rx_fifo_rx_we", 0) },
	{ FLAG_KEY("edge_events", 0) },
	{ .name = NULL },
};

static const struct field uart_saved[] = {
	CSR_FIELDS,
	BOUNDED_FIELD(struct litex_uart, to_send, FIFO_DEPTH),
	BOUNDED_FIELD(struct litex_uart, received, FIFO_DEPTH),
	FIELD(struct litex_uart, head),
	FIELD(struct litex_uart, levels),
	FIELD(struct litex_uart, edges),
	EVENT_FIELD(struct litex_uart, sent),
	EVENT_FIELD(struct litex_uart, arrived),
	{ .name = NULL },
};

const struct device_type litex_uart_type = {
	CSR_DEVICE,
	.section = { .name = "litex_uart", .repetition = SECTION_ADDS, .keys = uart_keys },
	.roles = DEVICE_CONSOLE,
	.size = sizeof(struct litex_uart),
	.node = { .name = "serial", .compatible = NAMES("litex,liteuart") },
	.describe = uart_describe,
	.open = uart_open,
	.read = uart_read,
	.saved = uart_saved,
	.take_input = update,
	.interrupts_on_input = uart_interrupts_on_input,
	.input_bits = uart_input_bits,
};
