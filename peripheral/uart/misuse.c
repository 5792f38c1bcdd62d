#include "peripheral/uart/misuse.h"

#include <inttypes.h>

/* A receiver samples mid-bit, so over ten bits the two ends together may be 5% apart. */
#define RATE_TOLERANCE 0.03

void uart_note_divisor(struct uart *uart)
{
	device_misuse(&uart->dev, (struct misuse){ .kind = MISUSE_NONE_YET }, "divisor");
}

void uart_check_rate(struct uart *uart)
{
	double hertz = 1e12 / (double)uart->dev.wiring->clock_period_ps;
	uint32_t divisor = uart_divisor(uart);
	double rate = divisor ? hertz / CYCLES_PER_BIT / divisor : 0;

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

void uart_report_overrun(struct uart *uart)
{
	device_misuse(
		&uart->dev, (struct misuse){ MISUSE_OVERRUN, "RBR", NULL },
		"receive overrun: a character came while the receiver was full, and one is lost");
}

void uart_report_late_read(struct uart *uart, uint64_t waited, uint64_t character_cycles)
{
	device_misuse(&uart->dev, (struct misuse){ MISUSE_OVERRUN, "RBR", NULL },
		      "receive overrun: the receiver was left full for %" PRIu64
		      " cycles with input waiting, and a character takes %" PRIu64
		      "; hardware would lose characters, which Orrery holds back instead",
		      waited, character_cycles);
}
