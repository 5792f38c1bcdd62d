/* A 16550 or 16450 serial port: its registers and keys. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "peripheral/uart/uart.h"

enum { FCR_FLUSH_RECEIVE = 2, FCR_FLUSH_TRANSMIT = 4, FCR_TRIGGER_SHIFT = 6 };
enum { IIR_FIFO = 0xc0 };

/*
 * A driver that flushes the FIFO goes on to read the status a few times and the data once, to
 * clear them (serial8250_do_startup in Linux). Host input holds off for that many reads.
 */
enum { READS_OF_A_SETUP = 8 };

static const struct bit_field lcr_bits[] = {
	{ "WLS", 0, 2 },   { "STB", 2, 1 },   { "PEN", 3, 1 },	{ "EPS", 4, 1 },
	{ "STICK", 5, 1 }, { "BREAK", 6, 1 }, { "DLAB", 7, 1 }, { NULL, 0, 0 },
};

static const struct bit_field mcr_bits[] = {
	{ "DTR", 0, 1 },  { "RTS", 1, 1 },  { "OUT1", 2, 1 },
	{ "OUT2", 3, 1 }, { "LOOP", 4, 1 }, { NULL, 0, 0 },
};

static const struct bit_field lsr_bits[] = {
	{ "DR", 0, 1 },	  { "OE", 1, 1 },   { "PE", 2, 1 },	 { "FE", 3, 1 }, { "BI", 4, 1 },
	{ "THRE", 5, 1 }, { "TEMT", 6, 1 }, { "FIFOERR", 7, 1 }, { NULL, 0, 0 },
};

static const struct bit_field msr_bits[] = {
	{ "DCTS", 0, 1 }, { "DDSR", 1, 1 }, { "TERI", 2, 1 }, { "DDCD", 3, 1 }, { "CTS", 4, 1 },
	{ "DSR", 5, 1 },  { "RI", 6, 1 },   { "DCD", 7, 1 },  { NULL, 0, 0 },
};

static const struct device_register uart_registers[] = {
	{ "RBR/THR", DATA, 0, 0, NULL },
	{ "IER", IER, 0, 0x0f,
	  BIT_FIELDS({ "ERBFI", 0, 1 }, { "ETBEI", 1, 1 }, { "ELSI", 2, 1 }, { "EDSSI", 3, 1 }) },
	{ "IIR/FCR", IIR_FCR, 0, 0,
	  BIT_FIELDS({ "NOINT", 0, 1 }, { "ID", 1, 3 }, { "FIFO", 6, 2 }) },
	{ "LCR", LCR, 3, 0xff, lcr_bits },
	{ "MCR", MCR, 0, 0x1f, mcr_bits },
	{ "LSR", LSR, 0, 0, lsr_bits },
	{ "MSR", MSR, 0, 0, msr_bits },
	{ "SCR", SCR, 0, 0xff, NULL },
	{ NULL, 0, 0, 0, NULL },
};

/* The OpenCores 16550 has no bit to turn its FIFOs off (uart_regs.v). */
static void write_fcr(struct uart *uart, uint32_t value)
{
	static const uint8_t levels[] = { 1, 4, 8, HIGHEST_TRIGGER };

	if (!uart->has_fifo)
		return;
	if (value & FCR_FLUSH_RECEIVE) {
		uart->received.count = 0;
		uart->reads_before_listening = READS_OF_A_SETUP;
	}
	if (value & FCR_FLUSH_TRANSMIT && uart->to_send.count) {
		uart->to_send.count = 0;
		uart->transmit_pending = true;
	}
	uart->trigger_level = levels[value >> FCR_TRIGGER_SHIFT];
	uart_restart_timeout(uart);
}

/*
 * The modem's lines are low except in loopback. RI reports its falling edge only. The RTL takes
 * the changes from its pins, which loopback does not move.
 */
static void update_modem_lines(struct uart *uart)
{
	uint32_t outputs = uart_in_loopback(uart) ? uart->registers[MCR] : 0;
	uint32_t lines = (outputs & MCR_RTS ? MSR_CTS : 0) | (outputs & MCR_DTR ? MSR_DSR : 0) |
			 (outputs & MCR_OUT1 ? MSR_RI : 0) | (outputs & MCR_OUT2 ? MSR_DCD : 0);
	uint32_t changed =
		uart->follows_rtl ? 0 : (uart->registers[MSR] ^ lines) & ~(lines & MSR_RI);

	uart->registers[MSR] =
		(uint8_t)(lines | changed >> 4 | (uart->registers[MSR] & MSR_DELTAS));
}

static void write_control(struct uart *uart, uint32_t offset, uint32_t value)
{
	uint32_t newly_set = value & ~(uint32_t)uart->registers[offset];

	uart->registers[offset] = (uint8_t)(value & uart_registers[offset].writable);
	if (offset == IER && newly_set & IER_TRANSMIT)
		uart->transmit_pending = uart->to_send.count == 0;
	if (offset == LCR && newly_set & LCR_BREAK)
		uart_send_break(uart);
	update_modem_lines(uart);
}

static bool selects_divisor(const struct uart *uart, uint32_t offset)
{
	return offset <= IER && uart->registers[LCR] & LCR_DIVISOR;
}

static void write_register(struct uart *uart, uint32_t offset, uint8_t byte)
{
	if (selects_divisor(uart, offset) && offset == DATA)
		device_misuse(&uart->dev, (struct misuse){ .kind = MISUSE_NONE_YET }, "divisor");
	if (selects_divisor(uart, offset))
		uart->divisor[offset] = byte;
	else if (offset == DATA)
		uart_transmit(uart, byte);
	else if (offset == IIR_FCR)
		write_fcr(uart, byte);
	else if (uart_registers[offset].writable)
		write_control(uart, offset, byte);
	uart_update(uart);
}

static uint32_t line_status(const struct uart *uart)
{
	uint32_t status = uart->registers[LSR] | (uart->received.count ? LSR_READY : 0);
	uint32_t errors = status;

	for (uint32_t i = 0; i < uart->received.count; i++)
		errors |= (uint32_t)uart->received.entries[i] >> ERRORS_SHIFT;
	if ((uart->has_fifo && errors & LSR_CHARACTER_ERRORS) ||
	    (uart->follows_rtl && status & LSR_OVERRUN))
		status |= LSR_FIFO_ERROR;
	if (!uart->to_send.count)
		status |= uart->sent.scheduled ? LSR_THR_EMPTY : LSR_THR_EMPTY | LSR_IDLE;
	return status;
}

static uint32_t peek_register(const struct uart *uart, uint32_t offset)
{
	if (selects_divisor(uart, offset))
		return uart->divisor[offset];
	if (offset == DATA)
		return uart->received.count ? uart->received.entries[0] & UINT8_MAX : 0;
	if (offset == IIR_FCR)
		return uart_interrupt_cause(uart) | (uart->has_fifo ? IIR_FIFO : 0);
	if (offset == MCR && uart->follows_rtl)
		return 0;
	return offset == LSR ? line_status(uart) : uart->registers[offset];
}

static uint32_t read_register(struct uart *uart, uint32_t offset)
{
	uint32_t value = peek_register(uart, offset);

	if (selects_divisor(uart, offset))
		return value;
	if (offset == DATA)
		uart_take_received(uart);
	else if (offset == IIR_FCR && uart_interrupt_cause(uart) == IIR_TRANSMIT)
		uart->transmit_pending = false;
	else if (offset == LSR)
		uart->registers[LSR] = 0;
	else if (offset == MSR)
		uart->registers[MSR] &= (uint8_t)~MSR_DELTAS;
	if ((offset == DATA || offset == LSR) && uart->reads_before_listening)
		uart->reads_before_listening--;
	uart_update(uart);
	return value;
}

/* The number of the register at an offset, or REGISTER_COUNT for the bytes between two. */
static uint32_t register_at(const struct uart *uart, uint32_t offset)
{
	return offset % (1U << uart->reg_shift) ? REGISTER_COUNT : offset >> uart->reg_shift;
}

static void uart_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct uart *uart = self;
	uint32_t number = register_at(uart, offset);

	(void)width;
	if (number < REGISTER_COUNT)
		write_register(uart, number, (uint8_t)(value >> uart->lane_shift));
}

static uint32_t uart_peek(const void *self, uint32_t offset, enum width width)
{
	const struct uart *uart = self;
	uint32_t number = register_at(uart, offset);

	(void)width;
	return number < REGISTER_COUNT ? peek_register(uart, number) << uart->lane_shift : 0;
}

static uint32_t uart_read(void *self, uint32_t offset, enum width width)
{
	struct uart *uart = self;
	uint32_t number = register_at(uart, offset);

	(void)width;
	return number < REGISTER_COUNT ? read_register(uart, number) << uart->lane_shift : 0;
}

static const char *uart_banked_name(const void *self, uint32_t offset)
{
	if (!selects_divisor(self, register_at(self, offset)))
		return NULL;
	return offset == DATA ? "DLL" : "DLM";
}

/* Input can change the receiver's bits only, unless a VAPI test bench may be on the line. */
static uint32_t uart_input_bits(const void *self, uint32_t offset)
{
	static const uint8_t bits[REGISTER_COUNT + 1] = { [DATA] = 0xff,
							  [IIR_FCR] = 0x0f,
							  [LSR] = LSR_READY | LSR_OVERRUN |
								  LSR_CHARACTER_ERRORS };
	const struct uart *uart = self;

	return uart->dev.wiring->vapi
		       ? UINT32_MAX
		       : (uint32_t)bits[register_at(uart, offset)] << uart->lane_shift;
}

static bool uart_describe(void *self, struct region *region, struct error *err)
{
	struct uart *uart = self;
	const struct section *section = uart->dev.section;

	region->widths = section_u32(section, "reg_width");
	uart->reg_shift = section_u32(section, "reg_shift");
	uart->lane_shift = section_flag(section, "little_endian") ? 8 * (region->widths - 1) : 0;
	if (region->widths > 1U << uart->reg_shift)
		return fail(err,
			    "%s: registers of %" PRIu32
			    " bytes need a uart.reg_shift of at least %d",
			    section_setting(section, "reg_width")->origin, region->widths,
			    __builtin_ctz(region->widths));
	region->size <<= uart->reg_shift;
	for (uint32_t i = 0; i < REGISTER_COUNT; i++) {
		uart->layout[i] = uart_registers[i];
		uart->layout[i].offset <<= uart->reg_shift;
		if (uart->lane_shift)
			uart->layout[i].fields = NULL;
	}
	uart->dev.registers = uart->layout;
	return true;
}

/* Linux reads a wide register as little-endian unless the node says otherwise (8250_of.c). */
static void uart_write_node(const void *self, struct node_writer *writer)
{
	const struct uart *uart = self;

	if (uart->reg_shift)
		writer->number(writer, "reg-shift", uart->reg_shift);
	if (uart->dev.region->widths == WIDTH_8)
		return;
	writer->number(writer, "reg-io-width", uart->dev.region->widths);
	if (!uart->lane_shift)
		writer->flag(writer, "big-endian");
}

static void uart_read_node(struct node_reader *node)
{
	uint32_t width = node->number(node, "reg-io-width", WIDTH_8);
	struct range window;

	node->set(node, "16550", !node->is(node, "ns16450") && !node->is(node, "ns8250"));
	if (node->has(node, "reg-offset") && node->window(node, 0, &window))
		node->set(node, "baseaddr", window.start + node->number(node, "reg-offset", 0));
	if (node->has(node, "reg-shift"))
		node->set(node, "reg_shift", node->number(node, "reg-shift", 0));
	if (width == WIDTH_8)
		return;
	node->set(node, "reg_width", width);
	node->set(node, "little_endian",
		  !node->has(node, "big-endian") && !node->has(node, "native-endian"));
}

/* or1ksim's earliest configurations have the keys rxfile and txfile in place of a channel. */
static bool open_channel(struct device *device, struct error *err)
{
	const char *rx_path = section_text(device->section, "rxfile", "");
	const char *tx_path = section_text(device->section, "txfile", "");
	char files[2 * PATH_MAX];

	snprintf(files, sizeof(files), "file:%s,%s", rx_path, tx_path);
	return device_open_channel(device, rx_path[0] || tx_path[0] ? files : "fd:0,1", err);
}

static bool uart_open(void *self, const struct section *section, struct error *err)
{
	struct uart *uart = self;
	struct device *device = &uart->dev;

	for (uint32_t i = 0; i < REGISTER_COUNT; i++)
		uart->registers[i] = (uint8_t)uart_registers[i].initial;
	uart->has_fifo = section_flag(section, "16550");
	uart->follows_rtl = uart->has_fifo && (device->wiring->core == CORE_MOR1KX ||
					       device->wiring->core == CORE_OR1200);
	uart->baud = section_u32(section, "baud");
	uart->divisor[0] = (uint8_t)section_u32(section, "divisor");
	uart->divisor[1] = (uint8_t)(section_u32(section, "divisor") >> 8);
	uart_line_open(uart);
	if (!device_open_vapi(device, 1, &device->channel, err))
		return false;
	uart->has_bench = device->channel != NULL;
	if (uart->has_bench)
		return true;
	if (section_number(section, "vapi_id"))
		report_warning(&device->wiring->reporter,
			       "%s: uart.vapi_id has no effect unless section VAPI is enabled",
			       section_setting(section, "vapi_id")->origin);
	if (!open_channel(device, err))
		return false;
	if (section_flag(section, "copy_output"))
		channel_copy_output(device->channel, device->wiring->console.output);
	return true;
}

static const char *const *uart_compatible(const void *self)
{
	static const char *const names[][2] = { { "ns16450" }, { "ns16550a" } };
	const struct uart *uart = self;

	return names[uart->has_fifo];
}

static const struct config_key uart_keys[] = {
	DEVICE_KEYS,
	{ TEXT_KEY("channel") },
	{ FLAG_KEY("copy_output", 0) },
	{ FLAG_KEY("16550", 0) },
	{ NUMBER_KEY("baud", 0, 0, UINT32_MAX) },
	{ NUMBER_KEY("divisor", 0, 0, UINT16_MAX) },
	{ NUMBER_KEY("reg_shift", 0, 0, 8) },
	{ POWER_OF_TWO_KEY("reg_width", WIDTH_8, WIDTH_8, WIDTH_32) },
	{ FLAG_KEY("little_endian", 0) },
	{ NUMBER_KEY("vapi_id", 0, 0, UINT32_MAX) },
	{ TEXT_KEY("rxfile") },
	{ TEXT_KEY("txfile") },
	{ .name = NULL },
};

static const struct field uart_saved[] = {
	ARRAY_FIELD(struct uart, registers),
	ARRAY_FIELD(struct uart, divisor),
	FIELD(struct uart, trigger_level),
	FLAG_FIELD(struct uart, timed_out),
	FLAG_FIELD(struct uart, transmit_pending),
	FIELD(struct uart, reads_before_listening),
	FIELD(struct uart, full_since),
	FLAG_FIELD(struct uart, has_been_read),
	FIELD(struct uart, shifting),
	BOUNDED_FIELD(struct uart, received.count, FIFO_DEPTH),
	ARRAY_FIELD(struct uart, received.entries),
	BOUNDED_FIELD(struct uart, to_send.count, FIFO_DEPTH),
	ARRAY_FIELD(struct uart, to_send.entries),
	EVENT_FIELD(struct uart, sent),
	EVENT_FIELD(struct uart, arrived),
	EVENT_FIELD(struct uart, timeout),
	FLAG_FIELD(struct uart, far.has_divisor),
	FLAG_FIELD(struct uart, far.has_format),
	FIELD(struct uart, far.format),
	FIELD(struct uart, far.divisor),
	FIELD(struct uart, far.skew),
	{ .name = NULL },
};

const struct device_type uart_type = {
	.section = { .name = "uart",
		     .repetition = SECTION_ADDS,
		     .keys = uart_keys,
		     .ignored_keys = NAMES("jitter") },
	.roles = DEVICE_CONSOLE,
	.size = sizeof(struct uart),
	.span = REGISTER_COUNT,
	.needs_baseaddr = true,
	.widths = WIDTH_8,
	.registers = uart_registers,
	.node = { .name = "serial",
		  .compatible_of = uart_compatible,
		  .has_clock = true,
		  .write = uart_write_node,
		  .also_matches = NAMES("ns16550a", "ns16550", "ns16450", "ns8250",
					"opencores,uart16550-rtlsvn105", "snps,dw-apb-uart"),
		  .read = uart_read_node },
	.describe = uart_describe,
	.open = uart_open,
	.read = uart_read,
	.write = uart_write,
	.peek = uart_peek,
	.banked_name = uart_banked_name,
	.saved = uart_saved,
	.drain = uart_drain,
	.take_input = uart_update,
	.interrupts_on_input = uart_interrupts_on_input,
	.input_bits = uart_input_bits,
};
