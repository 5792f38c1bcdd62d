/*
 * Register banks stand for hardware that has no model. A bank (`section registers`) is a range of
 * words that read back what was written. A `section register` names one of them, and may give its
 * bits a reset value and simple behaviour. Memories, devices and smaller banks may lie inside a
 * bank.
 */
#ifndef PERIPHERAL_BANK_BANK_H
#define PERIPHERAL_BANK_BANK_H

#include "peripheral/device.h"

/* A recording can name 2^16 registers, those of the models included. */
enum { MAX_BANK_REGISTERS = 60000 };

/* This bounds the memory that a guest can make the simulator take. */
enum { MAX_BANK_BYTES = 256 << 20 };

extern const struct device_type bank_type;
extern const struct config_key bank_register_keys[];

/*
 * Creates the configuration's banks, in a list from `*link` on, once all other regions are on the
 * bus. Sections for one register are merged into the first, and imported ones that a model or a
 * memory hides are removed.
 */
bool banks_create(struct device **link, struct config *config, const struct device_wiring *wiring,
		  struct error *err);

/* The `section register` that covers this offset of a bank, or NULL. */
const struct section *bank_section_at(const struct device *bank, uint32_t offset);

/* Moves bits from a big-endian value that ends at one address to one that ends at another. */
static inline uint32_t move_lanes(uint32_t bits, uint32_t from_end, uint32_t to_end)
{
	return to_end > from_end ? bits << 8 * (to_end - from_end)
				 : bits >> 8 * (from_end - to_end);
}

#endif
