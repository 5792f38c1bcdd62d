/* What a replayed address is to the file that names it (tools/guest/images.h). */
#ifndef TOOLS_ANALYSIS_REPLAY_LINKED_H
#define TOOLS_ANALYSIS_REPLAY_LINKED_H

#include "tools/analysis/replay/replay.h"

/*
 * For an address, of code or data, that a block with these flags uses now. The block tells which
 * of several overlays or payloads is in memory. Narrows `range`, unless that is NULL, to addresses
 * with the same program and bias, for as long as replay->images.changes stays.
 */
struct linked_address replay_linked(const struct replay *replay, uint32_t address, uint32_t flags,
				    struct range *range);

/* For an instruction of a block of the current chunk, at any moment of that chunk. */
struct linked_address replay_linked_code(const struct replay *replay, uint32_t pc, uint32_t flags);

/* The name of the file that such a block is from, even if the host has no copy; or NULL. */
const char *replay_image_name(const struct replay *replay, uint32_t flags);

#endif
