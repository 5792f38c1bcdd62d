/* The far end of the UART's line when that is a test bench on VAPI, or1ksim's verification API. */
#include "peripheral/uart/uart.h"

#include "support/host/vapi/packet.h"

enum bench_command { SEND_CHARACTER, SET_DIVISOR, SET_FORMAT, SET_SKEW, SET_BREAK };

enum { COMMAND_SHIFT = 24, FORMAT_SHIFT = 8, BREAK_STARTS = 1 << 16 };
enum { HEARD_BREAK = 0x4000, HEARD_BAD_PARITY = 1 << 16, HEARD_BAD_FRAME = 1 << 17 };

static uint32_t far_divisor(const struct uart *uart)
{
	return uart->far.has_divisor ? uart->far.divisor : uart_divisor(uart);
}

static uint32_t far_format(const struct uart *uart)
{
	return uart->far.has_format ? uart->far.format : uart->registers[LCR] & LCR_FORMAT;
}

static void apply_setting(struct uart *uart, uint32_t data)
{
	struct far_end *far = &uart->far;

	switch (data >> COMMAND_SHIFT) {
	case SET_DIVISOR:
		far->has_divisor = true;
		far->divisor = (uint16_t)data;
		break;
	case SEND_CHARACTER:
	case SET_FORMAT:
		far->has_format = true;
		far->format = (uint8_t)(data >> FORMAT_SHIFT);
		break;
	case SET_SKEW:
		far->skew = (int16_t)data;
		break;
	case SET_BREAK:
		break;
	default:
		device_warn(&uart->dev, "the VAPI client sent an unknown command");
	}
}

/* A break shows once the line has been low for a whole character. */
bool far_end_prepare(struct uart *uart, uint64_t character_cycles, uint64_t *cycles)
{
	struct vapi_packet packet;

	for (; vapi_peek(uart->dev.channel, &packet); vapi_consume(uart->dev.channel)) {
		*cycles = character_cycles;
		if (packet.data >> COMMAND_SHIFT == SEND_CHARACTER)
			return true;
		if (packet.data >> COMMAND_SHIFT == SET_BREAK) {
			*cycles = (uint64_t)CYCLES_PER_BIT * (packet.data & UINT16_MAX) +
				  (packet.data & BREAK_STARTS ? character_cycles : 1);
			return true;
		}
		apply_setting(uart, packet.data);
	}
	return false;
}

static uint32_t mismatch_errors(const struct uart *uart)
{
	uint32_t lcr = uart->registers[LCR];

	if (!((far_format(uart) ^ lcr) & LCR_FORMAT) && far_divisor(uart) == uart_divisor(uart) &&
	    uart->far.skew >= -1 && uart->far.skew <= 1)
		return 0;
	return lcr & LCR_PARITY ? LSR_FRAMING | LSR_PARITY : LSR_FRAMING;
}

bool far_end_complete(struct uart *uart, uint16_t *entry)
{
	struct vapi_packet packet;

	if (!vapi_peek(uart->dev.channel, &packet))
		return false;
	vapi_consume(uart->dev.channel);
	apply_setting(uart, packet.data);
	if (packet.data >> COMMAND_SHIFT != SEND_CHARACTER) {
		*entry = break_entry(uart);
		return packet.data & BREAK_STARTS;
	}
	*entry = (uint16_t)(mismatch_errors(uart) << ERRORS_SHIFT |
			    cut_to_length(uart->registers[LCR], packet.data));
	return true;
}

static uint32_t parity_bit(uint32_t lcr, uint32_t character)
{
	uint32_t odd = !(lcr & LCR_EVEN);

	return lcr & LCR_STICK ? odd : odd ^ (uint32_t)__builtin_parity(character);
}

/* The line's level during each bit time from the start bit on, lowest first. It idles high. */
static uint32_t waveform(uint32_t lcr, uint32_t character)
{
	uint32_t after = lcr & LCR_PARITY ? ~1U | parity_bit(lcr, character) : UINT32_MAX;

	return (after << data_bits(lcr) | character) << 1;
}

/* The far end looks at the line in the middle of each of its own bit times. */
static uint32_t sample(const struct uart *uart, uint32_t wave)
{
	uint64_t ours = max_u64(uart_divisor(uart), 1);
	uint64_t theirs = max_u64(far_divisor(uart), 1);
	uint32_t seen = 0;

	for (uint32_t bit = 0; bit < 32; bit++)
		seen |= (wave >> min_u64((2 * bit + 1) * theirs / (2 * ours), 31) & 1) << bit;
	return seen;
}

void far_end_receive(struct uart *uart, uint8_t character)
{
	uint32_t format = far_format(uart);
	uint32_t bits = sample(uart, waveform(uart->registers[LCR], character)) >> 1;
	uint32_t heard = cut_to_length(format, bits);
	uint32_t data = format << FORMAT_SHIFT | heard;

	bits >>= data_bits(format);
	if (format & LCR_PARITY) {
		data |= (bits & 1) == parity_bit(format, heard) ? 0 : HEARD_BAD_PARITY;
		bits >>= 1;
	}
	data |= bits & 1 ? 0 : HEARD_BAD_FRAME;
	vapi_send(uart->dev.channel, (struct vapi_packet){ .data = data });
}

void far_end_receive_break(struct uart *uart)
{
	vapi_send(uart->dev.channel, (struct vapi_packet){ .data = HEARD_BREAK });
}
