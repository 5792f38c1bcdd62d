/* libwork.so; see work.h. */
#include <stdlib.h>

#include "work.h"

void work_fill(unsigned *table, unsigned size, unsigned seed)
{
	for (unsigned i = 0; i < size; i++)
		table[i] = seed = seed * 1664525 + 1013904223;
}

static int compare(const void *left, const void *right)
{
	unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;

	return (a > b) - (a < b);
}

unsigned work_hash(unsigned *table, unsigned size)
{
	unsigned hash = 0;

	qsort(table, size, sizeof *table, compare);
	for (unsigned i = 0; i < size; i++)
		hash = hash * 31 + table[i];
	return hash;
}
