/* The OpenCores memory controller: where memories answer, and how soon. */
#ifndef PERIPHERAL_MEMORY_CONTROLLER_H
#define PERIPHERAL_MEMORY_CONTROLLER_H

#include "peripheral/device.h"

extern const struct device_type memory_controller_type;

#endif
