#include "tools/analysis/whatif/knapsack.h"

#include "support/base/bits.h"
#include "tools/analysis/common/alloc.h"

enum { MOST_UNITS = 16384, LEAST_UNIT = 4 };

static uint64_t units_of(uint64_t bytes, uint64_t unit)
{
	return (bytes + unit - 1) / unit;
}

void knapsack_choose(struct knapsack_item *items, size_t count, uint64_t capacity)
{
	uint64_t unit = max_u64(LEAST_UNIT, units_of(capacity, MOST_UNITS));
	size_t width = capacity / unit + 1, left = width - 1;
	uint64_t *best =
		must_calloc(width, sizeof(*best)); /* for each capacity, of the items so far */
	bool *improves = must_calloc(count + 1, width * sizeof(*improves));

	for (size_t i = 0; i < count; i++) {
		uint64_t units = units_of(items[i].bytes, unit);

		for (size_t room = width; room-- > units;) {
			uint64_t with_it = best[room - units] + items[i].value;

			improves[i * width + room] = with_it > best[room];
			best[room] = max_u64(best[room], with_it);
		}
	}
	for (size_t i = count; i--;) {
		items[i].chosen = improves[i * width + left];
		left -= items[i].chosen ? units_of(items[i].bytes, unit) : 0;
	}
	free(best);
	free(improves);
}
