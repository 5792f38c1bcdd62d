/* False sharing: each core counts in a word of its own, and PADDING words lie between them. */
#include "cores.h"

static struct {
	volatile uint32_t count;
	uint32_t padding[PADDING];
} counters[8] OWN_LINE;

static volatile uint32_t finished OWN_LINE;

void core_main(uint32_t core)
{
	for (uint32_t i = 0; i < 2000; i++) {
		counters[core].count++;
		for (uint32_t delay = 0; delay < 3; delay++)
			__asm__ volatile("");
	}
	meet(&finished);
	if (core == 0)
		finish(counters[0].count != counters[1].count);
}
