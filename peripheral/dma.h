/* The OpenCores Wishbone DMA controller. */
#ifndef PERIPHERAL_DMA_H
#define PERIPHERAL_DMA_H

#include "peripheral/device.h"

extern const struct device_type dma_type;

#endif
