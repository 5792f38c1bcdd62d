/* Solves linear equations in double precision, which the guest does in software. */
#include <math.h>

#include "workload.h"

enum { UNKNOWNS = 18 };

static void eliminate(double rows[UNKNOWNS][UNKNOWNS + 1], int pivot)
{
	for (int row = 0; row < UNKNOWNS; row++) {
		double factor = rows[row][pivot] / rows[pivot][pivot];

		for (int column = pivot; row != pivot && column <= UNKNOWNS; column++)
			rows[row][column] -= factor * rows[pivot][column];
	}
}

uint32_t run(uint32_t seed)
{
	double rows[UNKNOWNS][UNKNOWNS + 1];
	uint32_t sum = 0;

	/* A heavy diagonal needs no search for pivots. */
	for (int row = 0; row < UNKNOWNS; row++)
		for (int column = 0; column <= UNKNOWNS; column++)
			rows[row][column] = (int32_t)next_random(&seed) / 2147483648.0 +
					    (row == column ? UNKNOWNS : 0);
	for (int pivot = 0; pivot < UNKNOWNS; pivot++)
		eliminate(rows, pivot);
	for (int row = 0; row < UNKNOWNS; row++)
		sum = mix(sum, (uint32_t)(1e9 * sqrt(fabs(rows[row][UNKNOWNS] / rows[row][row]))));
	return sum;
}
