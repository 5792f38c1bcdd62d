/* Does nothing but allocate and free: the worst case for --check. */
#include <stdlib.h>

#include "workload.h"

enum { BLOCKS = 256, TURNS = 3000 };

uint32_t run(uint32_t seed)
{
	void *volatile blocks[BLOCKS] = { 0 };

	for (uint32_t turn = 0; turn < TURNS; turn++) {
		uint32_t random = next_random(&seed);

		free(blocks[random % BLOCKS]);
		blocks[random % BLOCKS] = malloc(1 + random / BLOCKS % 128);
	}
	for (uint32_t i = 0; i < BLOCKS; i++)
		free(blocks[i]);
	return seed;
}
