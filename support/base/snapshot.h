/*
 * State as a list of named fields. Each part of the machine has one function that names its
 * fields, and that function serves for both saving and loading. tools/machine/snapshot/README.md
 * has the format.
 *
 * Loading leaves alone a field that the list lacks, and passes over one that it does not know.
 */
#ifndef SUPPORT_BASE_SNAPSHOT_H
#define SUPPORT_BASE_SNAPSHOT_H

#include "support/base/bytes.h"
#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/base/field.h"
#include "support/base/vector.h"

struct snapshot {
	bool loading;
	bool failed; /* sticky: nothing more is loaded */
	struct error problem;

	struct clock *clock; /* of the events that follow */
	uint64_t epoch;	     /* added to the cycle of each event that is loaded */
	char prefix[8];	     /* of the parts that follow; tells cores apart */
	char part[48];
	struct bytes *to;
	struct cursor all, next;
	VECTOR(struct queued_event) events; /* to be scheduled once all are known */
};

struct snapshot snapshot_saving(struct bytes *to, struct clock *clock);
struct snapshot snapshot_loading(struct cursor from, struct clock *clock);

/* Schedules the events in the order that they had. False, with `problem` set, after any failure. */
bool snapshot_finish(struct snapshot *snapshot);

/* The names that follow belong to this part. */
void snapshot_part(struct snapshot *snapshot, const char *format, ...) PRINTF_LIKE(2);

void snapshot_fields(struct snapshot *snapshot, const struct field *fields, void *base);

/* `count` unsigned integers of `width` bytes, none of which may be above `most`. */
void snapshot_numbers(struct snapshot *snapshot, const char *name, void *numbers, size_t width,
		      size_t count, uint64_t most);

/* For a list that grows from release to release. Those that a snapshot lacks load as 0. */
void snapshot_counters(struct snapshot *snapshot, const char *name, uint64_t *counters,
		       size_t count);

#define SNAPSHOT_NUMBER(snapshot, name, variable, most) \
	snapshot_numbers(snapshot, name, &(variable), sizeof(variable), 1, most)

/* Up to `most` bytes. Loading makes `bytes` point into the list. */
void snapshot_bytes(struct snapshot *snapshot, const char *name, const uint8_t **bytes,
		    size_t *size, size_t most);

/* Refuses what has been loaded unless the condition holds. False after any failure. */
bool snapshot_require(struct snapshot *snapshot, bool condition, const char *name);

/* Whether values have been loaded, and all is well so far. */
static inline bool snapshot_loaded(const struct snapshot *snapshot)
{
	return snapshot->loading && !snapshot->failed;
}

#endif
