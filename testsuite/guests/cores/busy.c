/* Each of the first WORKERS cores sorts and hashes an array of its own. The rest sleep. */
#include "cores.h"

#ifndef ROUNDS
#define ROUNDS 20
#endif
#ifndef WORKERS
#define WORKERS read_spr(SPR_NUMCORES)
#endif

enum { SIZE = 512 };

static uint32_t arrays[8][SIZE] OWN_LINE;
static volatile uint32_t results[8] OWN_LINE, finished OWN_LINE;

static uint32_t work(uint32_t *array, uint32_t seed)
{
	for (uint32_t i = 0; i < SIZE; i++)
		array[i] = seed = seed * 1664525 + 1013904223;
	for (uint32_t gap = 121; gap; gap /= 3) {
		for (uint32_t i = gap; i < SIZE; i++) {
			const uint32_t value = array[i];
			uint32_t at = i;

			for (; at >= gap && array[at - gap] > value; at -= gap)
				array[at] = array[at - gap];
			array[at] = value;
		}
	}
	for (uint32_t i = 0; i < SIZE; i++)
		seed = (seed << 5) + (seed >> 3) + array[i];
	return seed;
}

void core_main(uint32_t core)
{
	uint32_t seed = core;

	if (core >= WORKERS)
		return;
	for (uint32_t round = 0; round < ROUNDS; round++)
		seed = work(arrays[core], seed);
	results[core] = seed;
	__atomic_fetch_add(&finished, 1, __ATOMIC_RELEASE);
	if (core)
		return;
	while (__atomic_load_n(&finished, __ATOMIC_ACQUIRE) != WORKERS)
		continue;
	for (uint32_t i = 0; i < WORKERS; i++)
		print_value("result", results[i]);
	finish(0);
}
