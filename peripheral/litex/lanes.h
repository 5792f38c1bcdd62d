/* Where LiteX's bridge to a CSR bus of under 32 bits puts a value (Wishbone2CSR in wishbone.py). */
#ifndef PERIPHERAL_LITEX_LANES_H
#define PERIPHERAL_LITEX_LANES_H

#include "peripheral/device.h"

/* clang-format off */
#define CSR_WIDTH_KEY { POWER_OF_TWO_KEY("csr_width", 32, 8, 32) }
/* clang-format on */

/* The bytes that each word of the device holds, which are its last. */
static inline uint32_t csr_bytes_of(const struct device *device)
{
	return section_has_key(device->section, "csr_width")
		       ? section_u32(device->section, "csr_width") / 8
		       : WIDTH_32;
}

/* Those bytes answer in any lane of their word. Returns the address that an access acts on. */
static inline uint32_t csr_lane(uint32_t address, enum width width, uint32_t csr_bytes)
{
	return address | (WIDTH_32 - (width > csr_bytes ? width : csr_bytes));
}

#endif
