/* An interrupt-driven 16550 at 115200 baud. */
#ifndef UART_H
#define UART_H

#include <stdint.h>

void uart_init(void);
void uart_interrupt(void);

/* These block the calling task until a character has come, or there is room for the text. */
char uart_read(void);
void print(const char *text);
void print_number(uint32_t number, uint32_t base);

/* Blocks until everything that was printed is on the wire. */
void uart_flush(void);

/* From now on, printing needs neither interrupts nor tasks. */
void uart_use_polling(void);

#endif
