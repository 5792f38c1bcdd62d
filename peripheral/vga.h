/* The OpenCores VGA/LCD core, version 2, without its hardware cursors. */
#ifndef PERIPHERAL_VGA_H
#define PERIPHERAL_VGA_H

#include "peripheral/device.h"

extern const struct device_type vga_type;

#endif
