/*
 * Private to the UART: its state, and the calls between its three files. uart.c has the registers,
 * line.c the FIFOs and the time that characters take, and far_end.c the other end of the line when
 * that is a test bench on VAPI, or1ksim's verification API.
 */
#ifndef PERIPHERAL_UART_UART_H
#define PERIPHERAL_UART_UART_H

#include "peripheral/device.h"

enum uart_register { DATA, IER, IIR_FCR, LCR, MCR, LSR, MSR, SCR, REGISTER_COUNT };

enum { IER_RECEIVE = 1, IER_TRANSMIT = 2, IER_LINE = 4, IER_MODEM = 8 };
enum { MCR_DTR = 1, MCR_RTS = 2, MCR_OUT1 = 4, MCR_OUT2 = 8, MCR_LOOPBACK = 0x10 };
enum { MSR_DELTAS = 0x0f, MSR_CTS = 0x10, MSR_DSR = 0x20, MSR_RI = 0x40, MSR_DCD = 0x80 };

enum line_control {
	LCR_LENGTH = 3,
	LCR_LONG_STOP = 4,
	LCR_PARITY = 8,
	LCR_EVEN = 0x10,
	LCR_STICK = 0x20,
	LCR_FORMAT = 0x3f,
	LCR_BREAK = 0x40,
	LCR_DIVISOR = 0x80,
};

enum line_status {
	LSR_READY = 1,
	LSR_OVERRUN = 2,
	LSR_PARITY = 4,
	LSR_FRAMING = 8,
	LSR_BREAK = 0x10,
	LSR_CHARACTER_ERRORS = LSR_PARITY | LSR_FRAMING | LSR_BREAK,
	LSR_THR_EMPTY = 0x20,
	LSR_IDLE = 0x40,
	LSR_FIFO_ERROR = 0x80,
};

enum interrupt_cause {
	IIR_MODEM = 0,
	IIR_NONE = 1,
	IIR_TRANSMIT = 2,
	IIR_RECEIVE = 4,
	IIR_LINE = 6,
	IIR_TIMEOUT = 0xc,
};

/*
 * A received entry is a character with its LSR bits above it. FROM_HOST marks a character that is
 * also still unconsumed in the channel, so a flush does not lose it.
 */
enum { ERRORS_SHIFT = 8, FROM_HOST = LSR_READY << ERRORS_SHIFT };
enum { FIFO_DEPTH = 16, HIGHEST_TRIGGER = 14, CYCLES_PER_BIT = 16 };

struct fifo {
	uint32_t count;
	uint16_t entries[FIFO_DEPTH];
};

/* A VAPI test bench's settings. Those that it has not given follow the UART's. */
struct far_end {
	bool has_divisor, has_format;
	uint8_t format;
	uint16_t divisor;
	int16_t skew;
};

struct uart {
	struct device dev;
	bool has_fifo, has_bench;
	bool follows_rtl;    /* acts as the OpenCores 16550, not as the data sheet says */
	uint32_t baud;	     /* the rate that the other end expects, or 0 */
	uint32_t reg_shift;  /* a register's offset is its number shifted left by this */
	uint32_t lane_shift; /* where a register's byte lies in an access */
	struct device_register layout[REGISTER_COUNT + 1];

	uint8_t registers[REGISTER_COUNT]; /* IER, LCR, MCR, MSR, SCR, and LSR's error bits */
	uint8_t divisor[2];		   /* low, high */
	uint32_t trigger_level;
	bool timed_out, transmit_pending;
	uint32_t reads_before_listening; /* host input waits for so many reads of RBR or LSR */
	uint64_t full_since; /* when the receiver filled up with the host's input waiting, or 0 */
	bool has_been_read;
	uint8_t shifting; /* the character being sent */
	struct fifo received, to_send;
	struct event sent, arrived, timeout;
	struct far_end far;
};

static inline uint32_t uart_divisor(const struct uart *uart)
{
	return (uint32_t)uart->divisor[1] << 8 | uart->divisor[0];
}

static inline bool uart_in_loopback(const struct uart *uart)
{
	return uart->registers[MCR] & MCR_LOOPBACK;
}

static inline uint16_t break_entry(const struct uart *uart)
{
	return (uart->follows_rtl ? LSR_BREAK : LSR_BREAK | LSR_FRAMING) << ERRORS_SHIFT;
}

static inline uint32_t data_bits(uint32_t lcr)
{
	return 5 + (lcr & LCR_LENGTH);
}

static inline uint8_t cut_to_length(uint32_t lcr, uint32_t character)
{
	return (uint8_t)(character & ((1U << data_bits(lcr)) - 1));
}

/* line.c */

void uart_line_open(struct uart *uart);

/* Call after every change of state: schedules input and sets the interrupt line. */
void uart_update(void *self);

enum interrupt_cause uart_interrupt_cause(const struct uart *uart);
bool uart_interrupts_on_input(const void *self);

void uart_take_received(struct uart *uart);		  /* a read of RBR */
void uart_transmit(struct uart *uart, uint8_t character); /* a write to THR */

void uart_send_break(struct uart *uart);
void uart_restart_timeout(struct uart *uart);
void uart_drain(void *self);

/* far_end.c */

/* Runs the bench's commands up to one that takes time, which goes in `cycles`. False if none. */
bool far_end_prepare(struct uart *uart, uint64_t character_cycles, uint64_t *cycles);

/* Completes the command that far_end_prepare stopped at. True if it gives the receiver an entry. */
bool far_end_complete(struct uart *uart, uint16_t *entry);

void far_end_receive(struct uart *uart, uint8_t character);
void far_end_receive_break(struct uart *uart);

#endif
