/* or1ksim's simple frame buffer: 640 by 480 palette indexes, with a camera overlay. */
#ifndef PERIPHERAL_FRAME_BUFFER_H
#define PERIPHERAL_FRAME_BUFFER_H

#include "peripheral/device.h"

extern const struct device_type frame_buffer_type;

#endif
