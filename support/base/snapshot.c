#include "support/base/snapshot.h"

#include <stdarg.h>
#include <stdio.h>

#include "support/base/bits.h"

enum { NAME_BYTES = 160 };

/*
 * A snapshot with an event more overdue than this is refused. Due events fire before a run stops,
 * so the snapshot is damaged, and a periodic event might never catch up.
 */
enum { MOST_OVERDUE_CYCLES = 1 << 16 };

struct queued_event {
	uint64_t rank;
	struct event *event;
	struct clock *clock;
};

struct snapshot snapshot_saving(struct bytes *to, struct clock *clock)
{
	return (struct snapshot){ .clock = clock, .to = to };
}

struct snapshot snapshot_loading(struct cursor from, struct clock *clock)
{
	return (struct snapshot){ .loading = true, .clock = clock, .all = from, .next = from };
}

void snapshot_part(struct snapshot *snapshot, const char *format, ...)
{
	const size_t length = strlen(snapshot->prefix);
	va_list arguments;

	memcpy(snapshot->part, snapshot->prefix, length);
	va_start(arguments, format);
	vsnprintf(snapshot->part + length, sizeof(snapshot->part) - length, format, arguments);
	va_end(arguments);
}

bool snapshot_require(struct snapshot *snapshot, bool condition, const char *name)
{
	if (!condition && snapshot_loaded(snapshot)) {
		error_set(&snapshot->problem, "%s.%s is impossible", snapshot->part, name);
		snapshot->failed = true;
	}
	return !snapshot->failed;
}

static size_t full_name(const struct snapshot *snapshot, const char *name, char full[NAME_BYTES])
{
	return min_u64((size_t)snprintf(full, NAME_BYTES, "%s.%s", snapshot->part, name),
		       NAME_BYTES - 1);
}

/* Room for the value, or NULL. */
static uint8_t *add_field(struct snapshot *snapshot, const char *name, size_t size)
{
	char full[NAME_BYTES];
	uint8_t *room;

	bytes_put_counted(snapshot->to, full, full_name(snapshot, name, full));
	bytes_put_number(snapshot->to, size);
	room = bytes_reserve(snapshot->to, size);
	if (room)
		snapshot->to->size += size;
	return room;
}

static bool search(struct snapshot *snapshot, struct cursor from, const char *name, size_t length,
		   struct cursor *value)
{
	while (from.left) {
		struct cursor found = cursor_counted(&from);

		*value = cursor_counted(&from);
		if (from.failed) {
			error_set(&snapshot->problem, "its list of fields is cut short");
			snapshot->failed = true;
		} else if (found.left == length && memcmp(found.at, name, length) == 0) {
			snapshot->next = from;
			return true;
		}
	}
	return false;
}

/* Searches from the last field found first, as fields are nearly always loaded in saved order. */
static bool find_field(struct snapshot *snapshot, const char *name, struct cursor *value)
{
	char full[NAME_BYTES];
	size_t length = full_name(snapshot, name, full);

	return !snapshot->failed && (search(snapshot, snapshot->next, full, length, value) ||
				     search(snapshot, snapshot->all, full, length, value));
}

/* Copies numbers, converting between the host's byte order and little-endian, either way. */
static void copy_numbers(uint8_t *to, const uint8_t *from, size_t width, size_t size)
{
	if (htole16(1) == 1) {
		memcpy(to, from, size);
		return;
	}
	for (size_t i = 0; i < size; i++)
		to[i] = from[i ^ (width - 1)];
}

static bool none_above(struct cursor numbers, size_t width, uint64_t most)
{
	if (most >= UINT64_MAX >> (64 - 8 * width))
		return true;
	for (size_t at = 0; at < numbers.left; at += width) {
		uint64_t value = 0;

		for (size_t i = width; i--;)
			value = value << 8 | numbers.at[at + i];
		if (value > most)
			return false;
	}
	return true;
}

void snapshot_numbers(struct snapshot *snapshot, const char *name, void *numbers, size_t width,
		      size_t count, uint64_t most)
{
	size_t size = width * count;
	struct cursor value;

	if (!snapshot->loading) {
		uint8_t *room = add_field(snapshot, name, size);

		if (room && size)
			copy_numbers(room, numbers, width, size);
	} else if (find_field(snapshot, name, &value) &&
		   snapshot_require(snapshot, value.left == size && none_above(value, width, most),
				    name) &&
		   size) {
		copy_numbers(numbers, value.at, width, size);
	}
}

void snapshot_counters(struct snapshot *snapshot, const char *name, uint64_t *counters,
		       size_t count)
{
	struct cursor value;

	if (snapshot->loading && find_field(snapshot, name, &value)) {
		memset(counters, 0, count * sizeof(*counters));
		count = min_u64(count, value.left / sizeof(*counters));
	}
	snapshot_numbers(snapshot, name, counters, sizeof(*counters), count, UINT64_MAX);
}

void snapshot_bytes(struct snapshot *snapshot, const char *name, const uint8_t **bytes,
		    size_t *size, size_t most)
{
	struct cursor value;

	if (!snapshot->loading) {
		uint8_t *room = add_field(snapshot, name, *size);

		if (room && *size)
			memcpy(room, *bytes, *size);
	} else if (find_field(snapshot, name, &value) &&
		   snapshot_require(snapshot, value.left <= most, name)) {
		*bytes = value.at;
		*size = value.left;
	}
}

/* The event's place in the queue, from 1; or 0. */
static uint64_t rank_of(const struct clock *clock, const struct event *event)
{
	uint64_t rank = 1;

	if (!event->scheduled)
		return 0;
	for (const struct event *at = clock->first; at != event; at = at->next)
		rank++;
	return rank;
}

static void visit_event(struct snapshot *snapshot, const char *name, struct event *event)
{
	enum { WHEN, RANK };
	uint64_t values[] = { [WHEN] = event->when, [RANK] = rank_of(snapshot->clock, event) };

	snapshot_numbers(snapshot, name, values, sizeof(values[0]), ARRAY_LENGTH(values), NEVER);
	values[WHEN] += snapshot->epoch;
	if (!snapshot->loading ||
	    !snapshot_require(snapshot,
			      !values[RANK] || values[WHEN] >= snapshot->clock->now ||
				      snapshot->clock->now - values[WHEN] <= MOST_OVERDUE_CYCLES,
			      name))
		return;
	clock_cancel(snapshot->clock, event);
	event->when = values[WHEN];
	if (values[RANK])
		(void)vector_push(&snapshot->events,
				  (struct queued_event){ values[RANK], event, snapshot->clock });
}

void snapshot_fields(struct snapshot *snapshot, const struct field *fields, void *base)
{
	for (const struct field *field = fields; field->name; field++) {
		void *member = (uint8_t *)base + field->offset;

		if (field->kind == FIELD_EVENT)
			visit_event(snapshot, field->name, member);
		else
			snapshot_numbers(snapshot, field->name, member, field->width, field->count,
					 field->most);
	}
}

static int compare_ranks(const void *a, const void *b)
{
	uint64_t first = ((const struct queued_event *)a)->rank;
	uint64_t second = ((const struct queued_event *)b)->rank;

	return (first > second) - (first < second);
}

bool snapshot_finish(struct snapshot *snapshot)
{
	const struct queued_event *events = snapshot->events.items;

	vector_sort(&snapshot->events, compare_ranks);
	for (size_t i = 0; i < snapshot->events.count; i++)
		clock_schedule(events[i].clock, events[i].event, events[i].event->when);
	if (vector_failed(&snapshot->events) || (snapshot->to && snapshot->to->failed))
		snapshot->failed = !fail_no_memory(&snapshot->problem);
	vector_free(&snapshot->events);
	return !snapshot->failed;
}
