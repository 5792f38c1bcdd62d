#include "uart.h"

#include "board.h"
#include "kernel.h"

enum { BAUD = 115200, DIVISOR = CLOCK_HZ / 16 / BAUD, FIFO_DEPTH = 16, RING_SIZE = 128 };
enum { IER_RECEIVED = 0x01, IER_SENT = 0x02, FCR_ENABLE_AND_CLEAR = 0x07 };
enum { LCR_8N1 = 0x03, LCR_DIVISOR = 0x80 };
enum { LSR_RECEIVED = 0x01, LSR_FIFO_EMPTY = 0x20, LSR_ALL_SENT = 0x40 };

struct uart_registers {
	uint8_t data, ier, fcr, lcr, mcr, lsr;
};

struct ring {
	uint32_t put, taken;
	char text[RING_SIZE];
};

// NOLINTNEXTLINE(performance-no-int-to-ptr): a device's address
static volatile struct uart_registers *const uart = (struct uart_registers *)UART_BASE;
static struct ring received, to_send;
static bool polling;

void uart_init(void)
{
	uart->lcr = LCR_DIVISOR;
	uart->data = DIVISOR & 0xff;
	uart->ier = DIVISOR >> 8;
	uart->lcr = LCR_8N1;
	uart->fcr = FCR_ENABLE_AND_CLEAR;
	uart->ier = IER_RECEIVED;
	spr_write(SPR_PICMR, spr_read(SPR_PICMR) | 1 << UART_IRQ);
}

static void receive(void)
{
	char c = (char)uart->data;

	if (received.put - received.taken < RING_SIZE)
		received.text[received.put++ % RING_SIZE] = c;
	wake(&received);
}

static void fill_transmitter(void)
{
	for (int room = FIFO_DEPTH; room && to_send.taken != to_send.put; room--)
		uart->data = to_send.text[to_send.taken++ % RING_SIZE];
	if (to_send.taken == to_send.put)
		uart->ier = IER_RECEIVED;
	wake(&to_send);
}

void uart_interrupt(void)
{
	while (uart->lsr & LSR_RECEIVED)
		receive();
	if (uart->lsr & LSR_FIFO_EMPTY)
		fill_transmitter();
}

char uart_read(void)
{
	uint32_t sr = interrupts_disable();

	while (received.put == received.taken)
		await(&received);

	char c = received.text[received.taken++ % RING_SIZE];

	interrupts_restore(sr);
	return c;
}

static void send_by_polling(char c)
{
	while (!(uart->lsr & LSR_FIFO_EMPTY))
		continue;
	uart->data = c;
}

static void send(char c)
{
	uint32_t sr = interrupts_disable();

	while (to_send.put - to_send.taken == RING_SIZE)
		await(&to_send);
	to_send.text[to_send.put++ % RING_SIZE] = c;
	uart->ier = IER_RECEIVED | IER_SENT;
	interrupts_restore(sr);
}

void print(const char *text)
{
	for (; *text; text++) {
		if (polling)
			send_by_polling(*text);
		else
			send(*text);
	}
}

void print_number(uint32_t number, uint32_t base)
{
	char digits[33];
	char *first = digits + sizeof digits;

	*--first = '\0';
	do {
		*--first = "0123456789abcdef"[number % base];
		number /= base;
	} while (number);
	print(first);
}

void uart_flush(void)
{
	uint32_t sr = interrupts_disable();

	while (to_send.put != to_send.taken)
		await(&to_send);
	interrupts_restore(sr);
	while (!(uart->lsr & LSR_ALL_SENT))
		continue;
}

void uart_use_polling(void)
{
	polling = true;
	while (to_send.taken != to_send.put)
		send_by_polling(to_send.text[to_send.taken++ % RING_SIZE]);
}
