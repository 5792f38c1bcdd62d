/* Memory and devices as a debugger sees them. Reading changes no state, TLB entry or counter. */
#ifndef TOOLS_MACHINE_INSPECT_MEMORY_H
#define TOOLS_MACHINE_INSPECT_MEMORY_H

#include "tools/machine/machine.h"

enum address_space {
	SPACE_DATA, /* virtual; where the two TLBs differ, as a load sees it */
	SPACE_CODE, /* virtual, as a fetch sees it */
	SPACE_PHYSICAL,
};

/*
 * Permissions are ignored. Where the TLBs have no entry, the page tables are used (the hardware's,
 * or those of Linux), and then the addresses for which the image was linked.
 */
bool inspect_translate(const struct machine *machine, enum address_space space, uint32_t address,
		       uint32_t *physical);

/* Any size and alignment, devices included. Returns how many bytes, from the first, were read. */
size_t inspect_read(const struct machine *machine, enum address_space space, uint32_t address,
		    void *to, size_t size);
bool inspect_word(const struct machine *machine, enum address_space space, uint32_t address,
		  uint32_t *word);

/* OP_illegal if there is nothing to read. */
struct insn inspect_insn(const struct machine *machine, uint32_t address);

/*
 * Returns how many bytes were written. ROM is written too, and a device reacts as to a store. A
 * debugger's history would miss the change, so a debugger uses debugger_write instead.
 */
size_t inspect_write(struct machine *machine, enum address_space space, uint32_t address,
		     const void *from, size_t size);

/* NULL unless a device answers at this physical address. */
const struct device *inspect_device_at(const struct machine *machine, uint32_t address);

#endif
