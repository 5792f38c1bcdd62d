/* The OpenCores GPIO core. Its pins are driven and watched through VAPI packets. */
#ifndef PERIPHERAL_GPIO_H
#define PERIPHERAL_GPIO_H

#include "peripheral/device.h"

extern const struct device_type gpio_type;

#endif
