/* The 0/1 knapsack problem: chooses the most valuable set of items that fits a capacity. */
#ifndef TOOLS_ANALYSIS_WHATIF_KNAPSACK_H
#define TOOLS_ANALYSIS_WHATIF_KNAPSACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct knapsack_item {
	uint64_t bytes, value;
	bool chosen;
};

/*
 * The choice is the best there is if sizes are multiples of 4 and the capacity is at most 64 KiB.
 * Otherwise sizes are rounded up, to a 16384th of the capacity.
 */
void knapsack_choose(struct knapsack_item *items, size_t count, uint64_t capacity);

#endif
