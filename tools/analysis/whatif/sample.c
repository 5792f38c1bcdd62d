#include "tools/analysis/whatif/sample.h"

static void free_excerpt(struct excerpt *excerpt)
{
	path_free(&excerpt->path);
	vector_free(&excerpt->typed);
}

/*
 * Which half of a stretch has its excerpt. The choice is pseudo-random, so that it cannot keep step
 * with a loop of the guest, but the first excerpt is always kept.
 */
static uint32_t chosen_half(uint32_t doublings, uint64_t stretch)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = (stretch << 8 | doublings) * golden_ratio;

	return stretch ? (uint32_t)((hash ^ hash >> 29) * golden_ratio >> 63) : 0;
}

static bool is_chosen(const struct run_sample *sample, uint64_t excerpt)
{
	for (uint32_t doublings = 1; doublings <= sample->doublings; doublings++, excerpt /= 2)
		if (excerpt % 2 != chosen_half(doublings, excerpt / 2))
			return false;
	return true;
}

static void drop_half(struct run_sample *sample)
{
	sample->doublings++;
	for (uint32_t i = 0; i < MOST_EXCERPTS; i += 2) {
		uint32_t half = chosen_half(sample->doublings, i / 2);
		struct excerpt kept = sample->excerpts[i + half];

		free_excerpt(&sample->excerpts[i + 1 - half]);
		sample->excerpts[i + half] = (struct excerpt){ 0 };
		sample->excerpts[i / 2] = kept;
	}
	sample->count = MOST_EXCERPTS / 2;
}

static struct path *open_window(void *self)
{
	struct run_sample *sample = self;
	uint64_t window = sample->windows_passed++;
	struct excerpt *excerpt;

	if (window == (uint64_t)EXCERPT_WINDOWS * MOST_EXCERPTS << sample->doublings)
		drop_half(sample);
	if (!is_chosen(sample, window / EXCERPT_WINDOWS))
		return NULL;
	sample->count += window % EXCERPT_WINDOWS == 0;
	excerpt = &sample->excerpts[sample->count - 1];
	excerpt->second_window = excerpt->path.count;
	return &excerpt->path;
}

bool sample_attach(struct run_sample *sample, struct replay *replay, const struct memsys *memsys,
		   struct error *err)
{
	sample->builder.memsys = memsys;
	sample->builder.self = sample;
	sample->builder.open_window = open_window;
	return path_builder_attach(&sample->builder, replay, err);
}

void sample_free(struct run_sample *sample)
{
	for (uint32_t i = 0; i < sample->count; i++)
		free_excerpt(&sample->excerpts[i]);
	path_builder_free(&sample->builder);
}
