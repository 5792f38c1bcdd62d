/* The OpenCores OCIDEC host controller, with two drives. */
#ifndef PERIPHERAL_ATA_H
#define PERIPHERAL_ATA_H

#include "peripheral/device.h"

extern const struct device_type ata_type;

#endif
