#include "tools/analysis/html/slices.h"

#include <stdlib.h>

#include "tools/analysis/common/alloc.h"

enum { MOST_SLICES = 30000 };

static void append(struct slices *slices, struct slice slice)
{
	uint32_t *latest = must_at(&slices->latest, 2 * (size_t)slice.actor + slice.is_sleep);
	struct slice *last = *latest ? &slices->all.items[*latest - 1] : NULL;

	if (last && ((last->end == slice.start && slice.cycles == slice.end - slice.start) ||
		     !((last->start ^ slice.start) >> slices->merge_bits))) {
		last->end = slice.end;
		last->cycles += slice.cycles;
	} else {
		must_push(&slices->all, slice);
		*latest = (uint32_t)slices->all.count;
	}
}

/* In place, since no slice moves to a later index. */
static void merge_more(struct slices *slices)
{
	size_t count = slices->all.count;

	slices->merge_bits++;
	slices->all.count = 0;
	memset(slices->latest.items, 0, slices->latest.count * sizeof(*slices->latest.items));
	for (size_t i = 0; i < count; i++)
		append(slices, slices->all.items[i]);
}

void slices_add(struct slices *slices, struct slice slice)
{
	append(slices, slice);
	while (slices->all.count > MOST_SLICES + slices->latest.count)
		merge_more(slices);
}

void slices_free(struct slices *slices)
{
	vector_free(&slices->all);
	vector_free(&slices->latest);
}
