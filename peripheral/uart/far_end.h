/* The other end of the UART's line when that is a VAPI test bench, which has its own settings. */
#ifndef PERIPHERAL_UART_FAR_END_H
#define PERIPHERAL_UART_FAR_END_H

#include "peripheral/uart/state.h"

/* Carries out commands up to one that takes time. False if there is none; else gives that time. */
bool far_end_prepare(struct uart *uart, uint64_t character_cycles, uint64_t *cycles);

/* Completes that command. True if it gives the receiver an entry. */
bool far_end_complete(struct uart *uart, uint16_t *entry);

void far_end_hear(struct uart *uart, uint8_t character);
void far_end_hear_break(struct uart *uart);

#endif
