#include "tools/analysis/calls/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/common/list.h"
#include "tools/analysis/common/text.h"

/* The first thread of the trace shows the turns, and each track is a further one. */
enum { PROCESSOR_THREAD = 1, FIRST_TRACK_THREAD };

struct track {
	const struct function *function;
	uint64_t instance;
};

struct slice {
	uint64_t start, length;
	uint64_t order;
	const struct function *function;
	uint32_t thread;
};

void timeline_free(struct timeline *timeline)
{
	intern_clear(&timeline->tracks);
	bytes_free(&timeline->calls.slices);
	bytes_free(&timeline->runs.slices);
}

uint32_t timeline_track(struct timeline *timeline, const struct function *function,
			uint32_t instance)
{
	uint32_t number = intern(&timeline->tracks, &(struct track){ function, instance },
				 sizeof(struct track));

	timeline->failed |= number == INTERN_FAILED;
	return number;
}

/* A caller lasts at least as long as its callee and ends later, so it is never dropped first. */
static bool is_lesser(const struct slice *a, const struct slice *b)
{
	return a->length != b->length ? a->length < b->length : a->order < b->order;
}

static size_t size_of(const struct slice_heap *heap)
{
	return LIST_COUNT(struct slice, heap->slices);
}

static void insert(struct slice_heap *heap, const struct slice *slice)
{
	size_t at = size_of(heap);
	struct slice *slices;

	bytes_append(&heap->slices, slice, sizeof(*slice));
	if (heap->slices.failed)
		return;
	slices = (void *)heap->slices.data;
	for (; at && is_lesser(slice, &slices[(at - 1) / 2]); at = (at - 1) / 2)
		slices[at] = slices[(at - 1) / 2];
	slices[at] = *slice;
}

static void replace_least(struct slice_heap *heap, const struct slice *slice)
{
	struct slice *slices = (void *)heap->slices.data;
	size_t at = 0;

	/* Among equals the earlier stay, or a long run would do little but replace them. */
	if (slice->length <= slices[0].length)
		return;
	for (size_t child = 1; child < size_of(heap); at = child, child = 2 * at + 1) {
		if (child + 1 < size_of(heap) && is_lesser(&slices[child + 1], &slices[child]))
			child++;
		if (!is_lesser(&slices[child], slice))
			break;
		slices[at] = slices[child];
	}
	slices[at] = *slice;
}

static void add(struct timeline *timeline, struct slice_heap *heap, struct slice slice)
{
	slice.order = heap->seen++;
	if (size_of(heap) < TIMELINE_MAX_SLICES)
		insert(heap, &slice);
	else
		replace_least(heap, &slice);
	timeline->failed |= heap->slices.failed;
}

void timeline_add_call(struct timeline *timeline, uint32_t track, const struct function *function,
		       uint64_t start, uint64_t end)
{
	add(timeline, &timeline->calls,
	    (struct slice){ start, end - start, 0, function, FIRST_TRACK_THREAD + track });
}

void timeline_add_run(struct timeline *timeline, uint32_t track, uint64_t start, uint64_t end)
{
	const struct track *whose = timeline->failed ? NULL : intern_data(&timeline->tracks, track);

	if (whose && end > start)
		add(timeline, &timeline->runs,
		    (struct slice){ start, end - start, 0, whose->function, PROCESSOR_THREAD });
}

/* Viewers want a caller before its callees. */
static int by_start(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return is_lesser(a, b) - is_lesser(b, a);
}

/* Viewers keep whole nanoseconds. Rounding ends, not lengths, keeps the slices nested. */
static uint64_t nanoseconds(uint64_t cycle, uint64_t period_ps)
{
	return cycle / 1000 * period_ps + cycle % 1000 * period_ps / 1000;
}

static void write_slices(struct slice_heap *heap, uint64_t period_ps, FILE *out)
{
	struct slice *slices = (void *)heap->slices.data;

	if (size_of(heap))
		qsort(slices, size_of(heap), sizeof(*slices), by_start);
	for (const struct slice *slice = slices; slice != slices + size_of(heap); slice++) {
		uint64_t start = nanoseconds(slice->start, period_ps);
		uint64_t length = nanoseconds(slice->start + slice->length, period_ps) - start;

		fputs(",\n{\"name\":", out);
		text_put_json(out, slice->function->name);
		fprintf(out,
			",\"ph\":\"X\",\"pid\":1,\"tid\":%" PRIu32 ",\"ts\":%" PRIu64 ".%03" PRIu64
			",\"dur\":%" PRIu64 ".%03" PRIu64 ",\"args\":{\"cycles\":%" PRIu64 "}}",
			slice->thread, start / 1000, start % 1000, length / 1000, length % 1000,
			slice->length);
	}
}

static void write_name(FILE *out, const char *of, uint32_t thread, const char *name)
{
	fprintf(out,
		"{\"name\":\"%s_name\",\"ph\":\"M\",\"pid\":1,\"tid\":%" PRIu32
		",\"args\":{\"name\":",
		of, thread);
	text_put_json(out, name);
	fputs("}}", out);
}

uint64_t timeline_write(struct timeline *timeline, const struct recording_context *context,
			FILE *out)
{
	uint64_t omitted = timeline->calls.seen - size_of(&timeline->calls) + timeline->runs.seen -
			   size_of(&timeline->runs);

	fprintf(out,
		"{\"displayTimeUnit\":\"ns\",\"otherData\":{\"omitted_slices\":%" PRIu64
		"},\"traceEvents\":[\n",
		omitted);
	write_name(out, "process", PROCESSOR_THREAD, context->image_name);
	fputs(",\n", out);
	write_name(out, "thread", PROCESSOR_THREAD, "processor");
	for (uint32_t i = 0; i < timeline->tracks.count; i++) {
		const struct track *track = intern_data(&timeline->tracks, i);

		fputs(",\n", out);
		write_name(out, "thread", FIRST_TRACK_THREAD + i, track->function->name);
	}
	write_slices(&timeline->runs, context->clock_period_ps, out);
	write_slices(&timeline->calls, context->clock_period_ps, out);
	fputs("\n]}\n", out);
	return omitted;
}
