/* The UART's FIFOs and shift registers, and the time that characters take. */
#ifndef PERIPHERAL_UART_LINE_H
#define PERIPHERAL_UART_LINE_H

#include "peripheral/uart/state.h"

void uart_line_open(struct uart *uart);

/* Follows every change of state. */
void uart_update(void *self);

enum interrupt_cause uart_interrupt_cause(const struct uart *uart);
bool uart_interrupts_on_input(const void *self);

/* A read of RBR and a write to THR. */
void uart_take_received(struct uart *uart);
void uart_transmit(struct uart *uart, uint8_t character);

void uart_send_break(struct uart *uart);
void uart_restart_timeout(struct uart *uart);
void uart_drain(void *self);

#endif
