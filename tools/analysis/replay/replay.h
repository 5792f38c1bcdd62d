/*
 * One pass over a compact recording in the order of execution, so a pipe will do. It keeps the
 * clock, the data mappings and the address space, and shows blocks and events to observers.
 *
 * Blocks are shown a stretch at a time, to the observers in the order in which they were added. A
 * tracker stops before a block that changes its answers, until the later observers have caught up.
 * One that asks for its trackers before it adds itself therefore finds them up to date.
 */
#ifndef TOOLS_ANALYSIS_REPLAY_REPLAY_H
#define TOOLS_ANALYSIS_REPLAY_REPLAY_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/page_map.h"
#include "tools/analysis/replay/decode_pipeline.h"
#include "tools/analysis/replay/recording.h"

enum { REPLAY_MAX_OBSERVERS = 32 };

/* Any function may be NULL. One that fails ends the replay, having set the error. */
struct replay_observer {
	void *self;
	bool needs_addresses; /* of data accesses; otherwise they may not be decoded */

	/* Variants are numbered anew in each chunk, so this is the time to plan for each. */
	bool (*begin_chunk)(void *self, const struct chunk *chunk, struct error *err);

	/* Is shown one step or more. Returns their end, or the step that it stops before. */
	uint32_t (*steps)(void *self, const struct block_batch *batch, struct step_range range);

	/*
	 * For an observer that stops: is shown that step, with the clock at its start, and also the
	 * first of a chunk and the first after an event. Returns true to be shown the next one too.
	 */
	bool (*sync_step)(void *self, const struct replay_step *step);

	/* The clock and the map already include it. Restated mappings are not shown. */
	void (*event)(void *self, const struct trace_event *event);

	/*
	 * If every observer that has `steps` or `event` has these two, and none needs the order of
	 * a chunk, it is read much faster, code by code. `batch` is then shown the data addresses
	 * in place of `steps`, and the chunk's events, of which none is a sleep, follow.
	 */
	bool (*needs_order)(void *self, const struct chunk *chunk);
	void (*by_code)(void *self, const struct chunk_code *code, uint32_t rows);

	/* Also the place to report what went wrong in `steps` or `event`. */
	bool (*end_chunk)(void *self, const struct chunk *chunk, struct error *err);

	/* After the last chunk. */
	bool (*finish)(void *self, struct error *err);
};

struct replay;

/* Something that learns about the guest for whoever asks, such as its tasks or call stacks. */
struct tracker_type {
	size_t size;
	/* Is given that many zeros, and asks for the trackers that it builds on. */
	bool (*open)(void *self, struct replay *replay, struct error *err);
	void (*close)(void *self);	 /* also after `open` has failed */
	struct replay_observer observer; /* is then added, with `self` set */
};

/* Observers read these fields and leave them alone. */
struct replay {
	struct recording *recording;
	const struct recording_context *context;
	uint64_t cycle; /* during a turn or an event; steps have their own */
	const struct chunk *chunk;
	struct replay_variant *variants; /* the chunk's */
	uint32_t previous;   /* at an event, the chunk's latest variant, or NO_VARIANT */
	uint32_t next;	     /* during a turn, the variant that follows at once, or NO_VARIANT */
	struct page_map map; /* with the address space */

	struct replay_observer observers[REPLAY_MAX_OBSERVERS];
	struct {
		const struct tracker_type *type;
		void *self;
	} trackers[REPLAY_MAX_OBSERVERS];
	struct observer_position {
		const struct replay_observer *observer;
		uint32_t at; /* how far it has got in the stretch */
		bool awaits_sync;
	} positions[REPLAY_MAX_OBSERVERS]; /* the observers that have `steps` */
	uint32_t observer_count, tracker_count, position_count;
	bool failed; /* an observer has, in this chunk */
	struct error failure;

	/* A companion has none of these: */
	struct bytes variant_storage;
	struct decode_pipeline *pipeline;
	struct parallel_pass *passes[DECODE_MAX_READERS - 1];
	uint32_t pass_count;
};

/* The source must outlive it. A classic file is refused, with advice. */
struct replay *replay_create(struct recording *recording, struct error *err);

/* Destroys the trackers too, so take their results first. NULL is allowed. */
void replay_destroy(struct replay *replay);

/* Fails if the observer needs addresses that the recording lacks. */
bool replay_observe(struct replay *replay, const struct replay_observer *observer,
		    struct error *err);

/* The replay's one tracker of this type, created if nobody has asked before. NULL on failure. */
void *replay_tracker(struct replay *replay, const struct tracker_type *type, struct error *err);

/*
 * Adds another replay, which this one destroys, and runs at the same time from the same decoded
 * blocks. It has its own trackers and image, and its observers must share nothing with those of
 * the others. NULL on failure.
 */
struct replay *replay_add_parallel(struct replay *replay, struct error *err);

/* Once for each source. */
bool replay_run(struct replay *replay, struct error *err);

/* Of a data access by a block with these flags. False if its page has no known mapping. */
static inline bool replay_physical(const struct replay *replay, uint32_t flags, uint32_t address,
				   uint32_t *physical)
{
	*physical = address;
	return !(flags & BLOCK_DMMU) || page_map_translate(&replay->map, address, physical);
}

/* Whether the D-cache may serve such an access, if it goes to memory. */
static inline bool replay_may_cache(const struct replay *replay, uint32_t flags, uint32_t address)
{
	return flags & BLOCK_DMMU ? !page_map_inhibits(&replay->map, address)
				  : address < FIRST_UNCACHED;
}

#endif
