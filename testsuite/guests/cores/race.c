/* A lost update, which needs two cores to be within a few instructions of each other. */
#include "cores.h"

enum { ROUNDS = 20 };

static volatile uint32_t count, started, finished;

void core_main(uint32_t core)
{
	meet(&started);
	for (uint32_t i = 0; i < ROUNDS; i++) {
		for (uint32_t delay = 0; delay < 10 + 3 * core; delay++)
			__asm__ volatile("");
		count++;
	}
	meet(&finished);
	if (core)
		return;
	print_value("count", count);
	finish(count != ROUNDS * read_spr(SPR_NUMCORES));
}
