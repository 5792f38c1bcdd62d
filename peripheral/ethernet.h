/* The OpenCores 10/100 Ethernet MAC, with a PHY whose link is always up. */
#ifndef PERIPHERAL_ETHERNET_H
#define PERIPHERAL_ETHERNET_H

#include "peripheral/device.h"

extern const struct device_type ethernet_type;

#endif
