#include "tools/analysis/calls/timeline.h"

#include <inttypes.h>

#include "support/base/bits.h"
#include "support/base/json.h"
#include "tools/analysis/common/alloc.h"

/* The first threads of the trace show the runs of each core, and each track is a further one. */
enum { FIRST_THREAD = 1 };

struct timeline_track {
	const struct function *function;
	char *name;	     /* or NULL */
	uint32_t next_spare; /* as in `first_spares` */
};

struct timeline_slice {
	uint64_t start, length;
	uint64_t order;
	const struct function *function; /* NULL for a run */
	uint32_t track, core;
};

void timeline_free(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->tracks.count; i++)
		free(timeline->tracks.items[i].name);
	vector_free(&timeline->tracks);
	vector_free(&timeline->first_spares);
	vector_free(&timeline->calls.slices);
	vector_free(&timeline->runs.slices);
}

uint32_t timeline_add_track(struct timeline *timeline, const struct function *function)
{
	must_push(&timeline->tracks, (struct timeline_track){ .function = function });
	return (uint32_t)timeline->tracks.count - 1;
}

void timeline_name_track(struct timeline *timeline, uint32_t track, const char *name)
{
	timeline->tracks.items[track].name = must_asprintf("%s", name);
}

uint32_t timeline_borrow_track(struct timeline *timeline, const struct function *function)
{
	uint32_t *first = must_at(&timeline->first_spares, function->number);
	uint32_t track = *first - 1;

	if (!*first)
		return timeline_add_track(timeline, function);
	*first = timeline->tracks.items[track].next_spare;
	return track;
}

void timeline_return_track(struct timeline *timeline, uint32_t track)
{
	struct timeline_track *spare = &timeline->tracks.items[track];
	uint32_t *first = must_at(&timeline->first_spares, spare->function->number);

	spare->next_spare = *first;
	*first = track + 1;
}

static const char *track_name(const struct timeline *timeline, uint32_t number)
{
	const struct timeline_track *track = &timeline->tracks.items[number];

	return track->name ? track->name : track->function->name;
}

/* The order in which slices are dropped: shorter, then earlier, so callees go before callers. */
static bool is_lesser(const struct timeline_slice *a, const struct timeline_slice *b)
{
	return a->length != b->length ? a->length < b->length : a->order < b->order;
}

static void insert(struct slice_heap *heap, const struct timeline_slice *slice)
{
	size_t at = heap->slices.count;
	struct timeline_slice *slices;

	must_push(&heap->slices, *slice);
	slices = heap->slices.items;
	for (; at && is_lesser(slice, &slices[(at - 1) / 2]); at = (at - 1) / 2)
		slices[at] = slices[(at - 1) / 2];
	slices[at] = *slice;
}

static void replace_least(struct slice_heap *heap, const struct timeline_slice *slice)
{
	struct timeline_slice *slices = heap->slices.items;
	size_t at = 0;

	/* A tie keeps the old slice, or a long recording would do little but replace slices. */
	if (slice->length <= slices[0].length)
		return;
	for (size_t child = 1; child < heap->slices.count; at = child, child = 2 * at + 1) {
		if (child + 1 < heap->slices.count && is_lesser(&slices[child + 1], &slices[child]))
			child++;
		if (!is_lesser(&slices[child], slice))
			break;
		slices[at] = slices[child];
	}
	slices[at] = *slice;
}

static void add(struct slice_heap *heap, struct timeline_slice slice)
{
	slice.order = heap->seen++;
	if (heap->slices.count < TIMELINE_MAX_SLICES)
		insert(heap, &slice);
	else
		replace_least(heap, &slice);
}

void timeline_add_call(struct timeline *timeline, uint32_t track, const struct function *function,
		       struct core_time start, uint64_t end)
{
	/* The call may have ended on a core that is behind. */
	const uint64_t length = max_u64(end, start.cycle) - start.cycle;

	add(&timeline->calls,
	    (struct timeline_slice){ start.cycle, length, 0, function, track, start.core });
}

void timeline_add_run(struct timeline *timeline, uint32_t track, struct core_time start,
		      uint64_t end)
{
	if (end > start.cycle)
		add(&timeline->runs, (struct timeline_slice){ start.cycle, end - start.cycle, 0,
							      NULL, track, start.core });
}

void timeline_keep(struct timeline *timeline, bool (*passes)(void *self, struct core_time start),
		   void *self)
{
	struct slice_heap *heaps[] = { &timeline->calls, &timeline->runs };

	for (size_t i = 0; i < ARRAY_LENGTH(heaps); i++) {
		struct timeline_slice *slices = heaps[i]->slices.items;
		size_t kept = 0;

		for (size_t at = 0; at < heaps[i]->slices.count; at++)
			if (passes(self, (struct core_time){ slices[at].start, slices[at].core }))
				slices[kept++] = slices[at];
		heaps[i]->seen -= heaps[i]->slices.count - kept;
		heaps[i]->slices.count = kept;
	}
}

/* Orders slices by start, and a caller before its callees, as viewers require. */
static int by_start(const void *left, const void *right)
{
	const struct timeline_slice *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return is_lesser(a, b) - is_lesser(b, a);
}

/* Viewers keep whole nanoseconds. Rounding ends, not lengths, keeps the slices nested. */
static uint64_t nanoseconds(uint64_t cycle, uint64_t period_ps)
{
	return cycle / 1000 * period_ps + cycle % 1000 * period_ps / 1000;
}

/* Leaves the event's object open. */
static void begin_event(struct json *json, const char *name, const char *type, uint32_t thread)
{
	json_begin_object(json, NULL, JSON_COMPACT);
	json_string(json, "name", name);
	json_string(json, "ph", type);
	json_unsigned(json, "pid", 1);
	json_unsigned(json, "tid", thread);
}

static void write_microseconds(struct json *json, const char *key, uint64_t ns)
{
	json_number(json, key, "%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000);
}

static void write_slices(struct json *json, const struct timeline *timeline,
			 struct slice_heap *heap, const struct recording_context *context)
{
	const uint64_t period_ps = context->clock_period_ps;

	vector_sort(&heap->slices, by_start);
	for (size_t i = 0; i < heap->slices.count; i++) {
		const struct timeline_slice *slice = &heap->slices.items[i];
		uint64_t start = nanoseconds(slice->start, period_ps);

		if (slice->function)
			begin_event(json, slice->function->name, "X",
				    FIRST_THREAD + context->core_count + slice->track);
		else
			begin_event(json, track_name(timeline, slice->track), "X",
				    FIRST_THREAD + slice->core);
		write_microseconds(json, "ts", start);
		write_microseconds(json, "dur",
				   nanoseconds(slice->start + slice->length, period_ps) - start);
		json_begin_object(json, "args", JSON_COMPACT);
		json_unsigned(json, "cycles", slice->length);
		json_end(json);
		json_end(json);
	}
}

static void write_name(struct json *json, const char *event, uint32_t thread, const char *name)
{
	begin_event(json, event, "M", thread);
	json_begin_object(json, "args", JSON_COMPACT);
	json_string(json, "name", name);
	json_end(json);
	json_end(json);
}

uint64_t timeline_write(struct timeline *timeline, const struct recording_context *context,
			FILE *out)
{
	struct json json = { .sink = text_file_sink, .self = out };
	uint64_t omitted = timeline->calls.seen - timeline->calls.slices.count +
			   timeline->runs.seen - timeline->runs.slices.count;

	json_begin_object(&json, NULL, JSON_COMPACT);
	json_string(&json, "displayTimeUnit", "ns");
	json_begin_object(&json, "otherData", JSON_COMPACT);
	json_unsigned(&json, "omitted_slices", omitted);
	json_end(&json);
	json_begin_array(&json, "traceEvents", JSON_LINES);
	write_name(&json, "process_name", FIRST_THREAD, context->image_name);
	for (uint32_t core = 0; core < context->core_count; core++) {
		char name[sizeof("cpu 4294967295")];

		snprintf(name, sizeof(name), "cpu %" PRIu32, core);
		write_name(&json, "thread_name", FIRST_THREAD + core,
			   context->core_count > 1 ? name : "processor");
	}
	for (uint32_t i = 0; i < timeline->tracks.count; i++)
		write_name(&json, "thread_name", FIRST_THREAD + context->core_count + i,
			   track_name(timeline, i));
	write_slices(&json, timeline, &timeline->runs, context);
	write_slices(&json, timeline, &timeline->calls, context);
	json_end(&json);
	json_end(&json);
	return omitted;
}
