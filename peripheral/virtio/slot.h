/* A board has empty virtio slots, each with an address and a line, for the user's devices. */
#ifndef PERIPHERAL_VIRTIO_SLOT_H
#define PERIPHERAL_VIRTIO_SLOT_H

#include "support/config/config.h"

/* The last slot that is still empty, or NULL. */
struct section *virtio_empty_slot(const struct config *config);

/*
 * Puts each virtio device in the slot at its baseaddr, or without that key in the last empty one,
 * as QEMU does. The device gets the slot's keys, and the slot's section is disabled.
 */
bool virtio_fill_slots(struct config *config, struct error *err);

#endif
