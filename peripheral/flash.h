/* A 16-bit NOR flash with AMD's command set and a CFI table. */
#ifndef PERIPHERAL_FLASH_H
#define PERIPHERAL_FLASH_H

#include "peripheral/device.h"

extern const struct device_type flash_type;

#endif
