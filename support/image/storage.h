/* DWARF's location expressions: where a variable is at one moment. */
#ifndef SUPPORT_IMAGE_STORAGE_H
#define SUPPORT_IMAGE_STORAGE_H

#include <elfutils/libdw.h>

#include "support/image/debug_info.h"

/* `function` gives the frame base, and may be NULL. */
struct storage storage_of(Dwarf_Die *variable, uint32_t size, Dwarf_Die *function,
			  const struct activation *activation);

#endif
