/*
 * Long private phases, so that turns grow and translated code runs, which read and write lines that
 * the other cores have cached. The sum is wrong if any store or reservation goes unseen.
 */
#include "cores.h"

enum { PHASES = 4, WORDS = 1024, PASSES = 8 };

static uint32_t slices[8][WORDS] OWN_LINE;
static volatile uint32_t arrived[PHASES] OWN_LINE, total OWN_LINE;

static void add_to_all(volatile uint32_t *words)
{
	for (uint32_t i = 0; i < WORDS; i++)
		words[i]++;
}

void core_main(uint32_t core)
{
	const uint32_t cores = read_spr(SPR_NUMCORES);
	uint32_t sum = 0;

	for (uint32_t phase = 0; phase < PHASES; phase++) {
		for (uint32_t pass = 0; pass < PASSES + core; pass++)
			add_to_all(slices[(core + phase) % cores]);
		__atomic_fetch_add(&total, PASSES + core, __ATOMIC_RELAXED);
		meet(&arrived[phase]);
	}
	if (core)
		return;
	for (uint32_t i = 0; i < cores; i++)
		sum += slices[i][WORDS / 2];
	finish(sum != total);
}
