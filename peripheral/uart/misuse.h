/* What a guest does to the UART that would fail on hardware. None of it changes the model. */
#ifndef PERIPHERAL_UART_MISUSE_H
#define PERIPHERAL_UART_MISUSE_H

#include "peripheral/uart/state.h"

void uart_note_divisor(struct uart *uart);

/* When a character is sent or taken. */
void uart_check_rate(struct uart *uart);

/* A character has found the receiver full. */
void uart_report_overrun(struct uart *uart);

/* The host's input has waited for room for this long, as a line without flow control would not. */
void uart_report_late_read(struct uart *uart, uint64_t waited, uint64_t character_cycles);

#endif
