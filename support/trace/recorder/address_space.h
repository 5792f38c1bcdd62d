/*
 * Finds the address space of a guest that refills its TLBs in software and never tells the
 * processor where its page tables are, as Linux does. The page table's root follows from the miss
 * handler's load of the page directory's entry for the missing address.
 */
#ifndef SUPPORT_TRACE_RECORDER_ADDRESS_SPACE_H
#define SUPPORT_TRACE_RECORDER_ADDRESS_SPACE_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/trace.h"

/* Zero-initialised is ready. */
struct space_finder {
	bool watching; /* a miss handler is running: pass each block to space_finder_see_block */
	uint32_t entry_offset;
};

void space_finder_see_event(struct space_finder *finder, const struct trace_event *event);

/* True if the block reveals the root of the page table. */
bool space_finder_see_block(struct space_finder *finder, const struct trace_block *block,
			    const uint32_t *addresses, uint32_t *root);

#endif
