#include "tools/analysis/whatif/twin.h"

#include "support/base/real.h"
#include "tools/analysis/common/alloc.h"

/* What one interrupt upsets may last, so segments are also taken in so many groups. */
enum { MOST_SEGMENTS = 128, GROUPS = 16 };

void twin_make(struct twin *twin, const struct path *original, const struct path_codes *codes)
{
	size_t stride;

	FOR_STEPS (step, original, codes) {
		const struct path_code *code = step_code(codes, *step);

		if (code->kind == CODE_INTERRUPT)
			must_push(&twin->ends, (struct twin_cut){ (size_t)(step - original->items),
								  twin->path.count });
		for (uint32_t i = 0;
		     !(*step & (STEP_IN_TICK | STEP_IN_INTERRUPT)) && i <= code->operand_count; i++)
			must_push(&twin->path, step[i]);
	}
	if (!twin->ends.count) {
		twin_free(twin);
		return;
	}
	stride = (twin->ends.count + MOST_SEGMENTS - 1) / MOST_SEGMENTS;
	twin->ends.count = (twin->ends.count + stride - 1) / stride;
	for (size_t i = 0; i < twin->ends.count; i++)
		twin->ends.items[i] = twin->ends.items[i * stride];
	must_push(&twin->ends, (struct twin_cut){ original->count, twin->path.count });
}

void twin_free(struct twin *twin)
{
	vector_free(&twin->path);
	vector_free(&twin->ends);
}

/* `excess` is cumulative. Sums the squared deviations of its growth over each `stride` segments. */
static double scatter(const double *excess, size_t count, size_t stride, double mean)
{
	double sum = 0;

	for (size_t first = 0; first < count; first += stride) {
		size_t end = min_u64(first + stride, count);
		double deviation = excess[end] - excess[first] - mean * (double)(end - first);

		sum += deviation * deviation;
	}
	return sum;
}

/* A miss that fills an empty place would come sooner or later anyway. */
static double run_for_evictions(struct retimer *retimer, const struct path *path, size_t first,
				size_t end, enum cache_level level)
{
	return (double)retimer_run(retimer, path->items + first, end - first).misses[level] -
	       retimer_lines_held(retimer, level);
}

struct interrupt_effect twin_compare(const struct twin *twin, const struct path *original,
				     struct retimer *retimer, struct retimer *second,
				     enum cache_level level)
{
	const size_t count = twin->ends.count - 1;
	const uint64_t before = retimer_run(retimer, original->items, 0).misses[level];
	double excess[MOST_SEGMENTS + 1] = { 0 }, misses, mean, variance;
	struct twin_cut from = { 0 };

	for (size_t i = 0; i <= count; from = twin->ends.items[i++]) {
		const struct twin_cut *to = &twin->ends.items[i];

		excess[i] =
			run_for_evictions(retimer, original, from.in_original, to->in_original,
					  level) -
			run_for_evictions(second, &twin->path, from.in_twin, to->in_twin, level);
	}
	misses =
		(double)max_u64(retimer_run(retimer, original->items, 0).misses[level] - before, 1);
	mean = (excess[count] - excess[0]) / (double)count;
	variance = max_real(scatter(excess, count, 1, mean),
			    scatter(excess, count, (count + GROUPS - 1) / GROUPS, mean));
	/* A run of another length may have one interrupt more or fewer than in proportion. */
	return (struct interrupt_effect){ mean * (double)count / misses,
					  (variance + mean * mean / 9) / misses };
}
