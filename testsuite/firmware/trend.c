/* Compares each spectrum with the average of the ones before it. */
#include "monitor.h"

enum { DEPTH = 64 };

static uint32_t history[DEPTH][BINS];
static uint32_t totals[BINS];

/* Slow on purpose: doc/guide/tuning.md finds out why. */
static __attribute__((noinline)) void sum_history(void)
{
	for (int bin = 0; bin < BINS; bin++)
		totals[bin] = 0;

	for (int bin = 0; bin < BINS; bin++)
		for (int age = 0; age < DEPTH; age++)
			totals[bin] += history[age][bin];
}

void trend_update(const uint32_t levels[BINS], struct finding *finding)
{
	sum_history();
	finding->bin = 0;
	finding->level = 0;
	for (int bin = 0; bin < BINS; bin++) {
		uint32_t average = totals[bin] / DEPTH;

		if (levels[bin] > average + finding->level) {
			finding->bin = (uint16_t)bin;
			finding->level = (uint16_t)(levels[bin] - average);
		}
		history[finding->sequence % DEPTH][bin] = levels[bin];
	}
}
