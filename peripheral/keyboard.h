/* A keyboard behind an i8042-like controller. It speaks scan code set 1. */
#ifndef PERIPHERAL_KEYBOARD_H
#define PERIPHERAL_KEYBOARD_H

#include "peripheral/device.h"

extern const struct device_type keyboard_type;

/* The first keyboard on the bus, or NULL. */
struct device *keyboard_find(const struct bus *bus);

/* Queues one byte of a scan code. False if the queue is full. */
bool keyboard_offer(struct device *device, uint8_t code);

#endif
