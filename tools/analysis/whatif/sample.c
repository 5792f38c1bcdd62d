#include "tools/analysis/whatif/sample.h"

static void free_excerpt(struct excerpt *excerpt)
{
	vector_free(&excerpt->path);
	vector_free(&excerpt->typed);
}

static void drop_every_other_excerpt(struct run_sample *sample)
{
	for (uint32_t i = 1; i < MOST_EXCERPTS; i++) {
		if (i % 2)
			free_excerpt(&sample->excerpts[i]);
		else
			sample->excerpts[i / 2] = sample->excerpts[i];
		sample->excerpts[i] = (struct excerpt){ 0 };
	}
	sample->count = MOST_EXCERPTS / 2;
	sample->doublings++;
}

static struct path *open_window(void *self)
{
	struct run_sample *sample = self;
	uint64_t window = sample->windows_passed++;
	struct excerpt *excerpt;

	if (window / EXCERPT_WINDOWS % (UINT64_C(1) << sample->doublings))
		return NULL;
	if (window % EXCERPT_WINDOWS == 0) {
		if (sample->count == MOST_EXCERPTS)
			drop_every_other_excerpt(sample);
		sample->count++;
	}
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
