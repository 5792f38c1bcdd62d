/* A 16550 or 16450 serial port. */
#ifndef PERIPHERAL_UART_UART_H
#define PERIPHERAL_UART_UART_H

#include "peripheral/device.h"

extern const struct device_type uart_type;

#endif
