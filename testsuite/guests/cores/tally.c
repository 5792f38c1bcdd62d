/* Each core adds up a part of some samples. doc/guide/false-sharing.md makes this faster. */
#include "cores.h"

enum { SAMPLES = 4096, MOST_CORES = 8 };

struct tally {
	uint32_t sum, largest;
};

uint16_t samples[SAMPLES];
struct tally tallies[MOST_CORES] OWN_LINE;
static volatile uint32_t started OWN_LINE, finished OWN_LINE;

__attribute__((noipa)) static void add_sample(struct tally *tally, uint32_t sample)
{
	tally->sum += sample;
	if (sample > tally->largest)
		tally->largest = sample;
}

void core_main(uint32_t core)
{
	const uint32_t cores = read_spr(SPR_NUMCORES), share = SAMPLES / cores;
	uint32_t sum = 0;

	for (uint32_t i = core * share; i < (core + 1) * share; i++)
		samples[i] = (uint16_t)(i * 40503);
	meet(&started);
	for (uint32_t i = core * share; i < (core + 1) * share; i++)
		add_sample(&tallies[core], samples[i]);
	meet(&finished);
	if (core)
		return;
	for (uint32_t i = 0; i < cores; i++)
		sum += tallies[i].sum;
	print_value("sum", sum);
	finish(0);
}
