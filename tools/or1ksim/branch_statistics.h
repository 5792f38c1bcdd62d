/*
 * or1ksim's `section bpb`: how a static rule, a 64-entry one-bit prediction buffer and a 128-set,
 * two-way target cache would have fared on the conditional branches. Timing is not affected.
 */
#ifndef TOOLS_OR1KSIM_BRANCH_STATISTICS_H
#define TOOLS_OR1KSIM_BRANCH_STATISTICS_H

#include "tools/machine/machine.h"

enum bpb_count {
	BPB_BRANCHES,
	BPB_TAKEN,
	BPB_FORWARD,
	BPB_STATIC_CORRECT,
	BPB_BUFFER_HITS,
	BPB_BUFFER_CORRECT,
	BPB_TARGET_HITS,
	BPB_TARGET_CORRECT,
	BPB_COUNTS
};

/* The names of the counts in --stats and in snapshots. */
extern const char *const bpb_count_names[BPB_COUNTS];

struct branch_statistics {
	uint64_t counts[BPB_COUNTS];
	uint64_t cleared[BPB_COUNTS]; /* the counts at the last `stats clear` */
};

/* Call before machine_start. Does nothing unless the configuration enables the section. */
bool branch_statistics_attach(struct machine *machine, struct error *err);

/* NULL if the machine keeps no branch statistics. */
struct branch_statistics *branch_statistics_of(const struct machine *machine);

#endif
