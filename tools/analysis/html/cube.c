#include "tools/analysis/html/cube.h"

#include "support/base/bits.h"

void cube_free(struct cube *cube)
{
	rows_free(&cube->rows);
}

size_t cube_find_metric(const struct cube *cube, const struct metric *metric)
{
	for (size_t i = 0; i < cube->metric_count; i++)
		if (cube->metrics[i] == metric)
			return i;
	return SIZE_MAX;
}

void cube_add_metric(struct cube *cube, const struct metric *metric)
{
	if (cube_find_metric(cube, metric) == SIZE_MAX)
		cube->metrics[cube->metric_count++] = metric;
	cube->rows.width = sizeof(struct cube_position) / sizeof(int64_t);
	cube->rows.counter_count = cube->metric_count;
}

static void align(const struct cube *cube, struct cube_position *position)
{
	position->cycle &= UINT64_MAX << cube->interval_bits;
	position->key &= UINT64_MAX << cube->group_bits;
}

uint64_t *cube_at(struct cube *cube, struct cube_position position)
{
	align(cube, &position);
	return cube_values(cube, rows_find(&cube->rows, (const void *)&position));
}

void cube_prefetch(const struct cube *cube, struct cube_position position)
{
	align(cube, &position);
	rows_prefetch(&cube->rows, (const void *)&position);
}

void cube_add(struct cube *cube, struct cube_position position, const uint64_t *counters)
{
	uint64_t *values = cube_at(cube, position);

	for (uint32_t i = 0; i < cube->metric_count; i++)
		values[i] += metric_value(cube->metrics[i], counters);
}

struct merging {
	const struct cube *cube;
	position_rewriter *rewrite;
	const void *self;
};

static bool move_row(void *self, int64_t *tuple)
{
	const struct merging *merging = self;
	struct cube_position *position = (void *)tuple;

	if (merging->rewrite)
		merging->rewrite(merging->self, position);
	align(merging->cube, position);
	return true;
}

void cube_merge(struct cube *cube, position_rewriter *rewrite, const void *self)
{
	rows_rewrite(&cube->rows, move_row, &(struct merging){ cube, rewrite, self });
}

void cube_widen(struct cube *cube, uint32_t interval_bits, uint32_t group_bits)
{
	if (interval_bits <= cube->interval_bits && group_bits <= cube->group_bits)
		return;
	cube->interval_bits = (uint32_t)max_u64(cube->interval_bits, interval_bits);
	cube->group_bits = (uint32_t)max_u64(cube->group_bits, group_bits);
	cube_merge(cube, NULL, NULL);
}
