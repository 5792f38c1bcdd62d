/*
 * or1ksim's branch statistics: how a static rule, a 64-entry one-bit predictor and a 128-set,
 * two-way target cache would have fared on the conditional branches.
 */
#ifndef CPU_CORE_BPB_H
#define CPU_CORE_BPB_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/observer.h"

enum { BPB_ENTRIES = 64, BTIC_SETS = 128, BTIC_WAYS = 2 };

struct bpb_entry {
	bool valid;
	uint32_t pc, prediction;
};

struct bpb {
	struct cpu_observer observer;
	struct bpb_config config;
	struct bpb_statistics statistics;
	struct bpb_entry directions[BPB_ENTRIES];
	struct bpb_entry targets[BTIC_SETS][BTIC_WAYS]; /* the most recently used first */
};

void bpb_observe(struct bpb *bpb, const struct insn *branch, uint32_t pc, bool taken);

#endif
