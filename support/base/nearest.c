#include "support/base/nearest.h"

#include <ctype.h>
#include <string.h>

#include "support/base/bits.h"

enum { LONGEST_COMPARED = 40 };

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours each count one. */
static uint64_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, LONGEST_COMPARED);
	size_t columns = strnlen(b, LONGEST_COMPARED);
	uint64_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = { { 0 } };

	for (size_t i = 0; i <= LONGEST_COMPARED; i++)
		cost[i][0] = cost[0][i] = i;
	for (size_t i = 1; i <= rows; i++) {
		for (size_t j = 1; j <= columns; j++) {
			uint64_t best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);

			best = min_u64(best, min_u64(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = min_u64(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

/* If one name is a prefix of the other, as ic is of icache, their distance is at most 2. */
void nearest_consider(struct nearest *nearest, const char *name)
{
	size_t shorter = min_u64(strlen(nearest->wanted), strlen(name));
	uint64_t distance = edit_distance(nearest->wanted, name);
	uint32_t place = 0;

	if (strncasecmp(nearest->wanted, name, shorter) == 0)
		distance = min_u64(distance, 2);
	for (; nearest->names[place] && nearest->distances[place] <= distance; place++)
		if (place == NEAREST_NAMES - 1 || strcmp(nearest->names[place], name) == 0)
			return;
	for (uint32_t i = NEAREST_NAMES - 1; i > place; i--) {
		nearest->names[i] = nearest->names[i - 1];
		nearest->distances[i] = nearest->distances[i - 1];
	}
	nearest->names[place] = name;
	nearest->distances[place] = distance;
}

bool nearest_fail(const struct nearest *nearest, const char *what, struct error *err)
{
	const char *const *names = nearest->names;
	struct error advice = { "" };

	if (names[2])
		error_set(&advice, "; the nearest are '%.200s', '%.200s' and '%.200s'", names[0],
			  names[1], names[2]);
	else if (names[1])
		error_set(&advice, "; the nearest are '%.200s' and '%.200s'", names[0], names[1]);
	else if (names[0])
		error_set(&advice, "; the nearest is '%.200s'", names[0]);
	return fail(err, "unknown %s '%.200s'%s", what, nearest->wanted, advice.message);
}
