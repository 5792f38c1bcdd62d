/*
 * Turns the chunks of a recording of format 2 into those of format 3, as they are read. r1 is
 * inferred. Such a file tells nothing of the mask, whose values are all 0.
 */
#ifndef SUPPORT_TRACE_VERSION2_MIGRATION_H
#define SUPPORT_TRACE_VERSION2_MIGRATION_H

#include "support/trace/chunk.h"

/* How that format's chunks are stored. It does not name its causes and event counters. */
struct chunk_format version2_format(void);

struct migration;

/* NULL without memory. */
struct migration *migration_create(bool has_addresses);
void migration_destroy(struct migration *migration);

/*
 * Takes each chunk in turn, just parsed and with any addresses that the file has, and leaves it
 * ready for a visit. On failure the chunk's `damaged` or `out_of_memory` is set.
 */
bool migration_apply(struct migration *migration, struct chunk *chunk, bool with_addresses);

/* Whether r1 has gone down by an amount that no access has revealed. */
bool migration_missed_alloca(const struct migration *migration);

#endif
