/* Does little but allocate: random sizes, freed in random order. It leaks one block. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 1024, ROUNDS = 200000 };

int main(void)
{
	static char *slots[SLOTS];
	unsigned long state = 1, bytes = 0;

	for (int i = 0; i < ROUNDS; i++) {
		state = state * 1103515245 + 12345;

		size_t size = 8 + (state >> 8 & 127);
		char **slot = &slots[(state >> 16) % SLOTS];

		free(*slot);
		*slot = malloc(size);
		if (!*slot)
			return 1;
		memset(*slot, i, size);
		bytes += size;
	}
	for (int i = 1; i < SLOTS; i++)
		free(slots[i]);
	printf("%d,%d,%lu\n", ROUNDS, ROUNDS - 1, bytes);
	return 0;
}
