/*
 * A replay is one pass over a compact recording, in order of execution. It keeps the clock, the
 * data mappings and the address space, and shows blocks and events to observers. The recording
 * comes in chunks; a "code" is a distinct block of a chunk, and a "variant" is a code with one
 * pattern of stalls (support/trace/chunk.h).
 *
 * Blocks are shown a batch at a time (block_batch.h), to the observers in the order in which they
 * were added. A tracker is an observer that others consult, for the current task, say. It stops
 * before a block that changes its answers, and takes that block as a synchronous step once the
 * later observers have caught up. So an observer that asks for its trackers before it adds itself
 * finds them up to date.
 *
 * Each core has its own clock and mappings, and observers are shown those of the core that runs. So
 * time may go back at a TRACE_CORE, and trackers change there to that core's state.
 */
#ifndef TOOLS_ANALYSIS_REPLAY_REPLAY_H
#define TOOLS_ANALYSIS_REPLAY_REPLAY_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/page_map.h"
#include "tools/analysis/replay/decode_pipeline.h"
#include "tools/analysis/replay/recording.h"
#include "tools/analysis/replay/sources.h"

enum { REPLAY_MAX_OBSERVERS = 32 };

/* Any function may be NULL. */
struct replay_observer {
	void *self;
	bool needs_addresses; /* of data accesses; otherwise they may not be decoded */

	/* Variants are numbered anew in each chunk, so per-variant tables are built here. */
	void (*begin_chunk)(void *self, const struct chunk *chunk);

	/* Receives one step or more. Returns range.end, or the step before which it stops. */
	uint32_t (*steps)(void *self, const struct block_batch *batch, struct step_range range);

	/*
	 * Receives the step before which `steps` stopped, with the clock at its start, and also the
	 * first step of a chunk and the first after an event. Returns true to get the next too.
	 */
	bool (*sync_step)(void *self, const struct replay_step *step);

	/* The clock and the map already include the event. Repeated mappings are not shown. */
	void (*event)(void *self, const struct trace_event *event);

	/*
	 * A chunk is read much faster code by code. That happens if every observer with `steps` or
	 * `event` has `needs_order`, and all return false. `by_code` then receives the data
	 * addresses in place of `steps`, and the events follow. No such event is TRACE_IDLE.
	 */
	bool (*needs_order)(void *self, const struct chunk *chunk);
	void (*by_code)(void *self, const struct chunk_code *code, uint32_t rows);

	/* The variants' `runs` are known by now. */
	void (*end_chunk)(void *self, const struct chunk *chunk);

	/* After the last chunk. */
	void (*finish)(void *self);
};

struct replay;

/* Describes a tracker. A replay has at most one of each type, shared by all who ask. */
struct tracker_type {
	size_t size;
	/* Receives `size` zeroed bytes, and asks for the trackers that this one builds on. */
	bool (*open)(void *self, struct replay *replay, struct error *err);
	void (*close)(void *self);	 /* also after `open` has failed */
	struct replay_observer observer; /* added after `open`, with `self` set */
};

/* A core that is not the current one. */
struct paused_core {
	uint64_t cycle;
	uint32_t previous; /* as in struct replay */
};

/* Observers read these fields and leave them alone. */
struct replay {
	struct recording *recording;
	const struct recording_context *context;
	uint32_t core, last_core; /* the latter ran before the latest TRACE_CORE */
	uint64_t cycle;		  /* during a synchronous step or an event */
	const struct chunk *chunk;
	struct replay_variant *variants; /* the chunk's */
	uint32_t previous; /* at an event, the core's latest variant of the chunk, or NO_VARIANT */
	uint32_t next;	   /* during a synchronous step, the next variant, or NO_VARIANT */
	struct page_map *map;	    /* the data mappings and the current address space */
	struct guest_images images; /* the files that are mapped now; see linked.h */
	const struct sources
		*sources; /* of the chunk's codes, as far as replay_need_sources asked */
	uint32_t source_needs;

	struct page_map *maps; /* by core */
	struct paused_core paused[MAX_CORES];
	struct replay_observer observers[REPLAY_MAX_OBSERVERS];
	struct {
		const struct tracker_type *type;
		void *self;
	} trackers[REPLAY_MAX_OBSERVERS];
	struct observer_position {
		const struct replay_observer *observer;
		uint32_t at; /* the next step of the batch that the observer is to see */
		bool awaits_sync;
	} positions[REPLAY_MAX_OBSERVERS]; /* the observers that have `steps` */
	uint32_t observer_count, tracker_count, position_count;

	/* Unused in a parallel pass: */
	VECTOR(struct replay_variant) variant_storage;
	struct sources own_sources;
	struct decode_pipeline *pipeline;
	struct parallel_pass *passes[DECODE_MAX_READERS - 1];
	uint32_t pass_count;
};

/* The recording must outlive the replay. A classic file is refused, with advice. */
struct replay *replay_create(struct recording *recording, struct error *err);

/* Destroys the trackers too, so take their results first. NULL is allowed. */
void replay_destroy(struct replay *replay);

/* Fails if the observer needs addresses that the recording lacks. */
bool replay_observe(struct replay *replay, const struct replay_observer *observer,
		    struct error *err);

enum source_need {
	SOURCES_OF_DATA = 1, /* those that bear on replay_linked, so often none */
	SOURCES_OF_CODE = 2,
	SOURCES_UNNAMED = 4, /* also mapped files of which the host has no copy */
};

/* Opens the recording's images, and has the sources of codes found (enum source_need). */
bool replay_need_sources(struct replay *replay, uint32_t needs, struct error *err);

/* The replay's one tracker of this type, created if nobody has asked before. NULL on failure. */
void *replay_tracker(struct replay *replay, const struct tracker_type *type, struct error *err);

/*
 * Adds a parallel pass: a second replay that this one runs and destroys, fed from the same decoded
 * blocks on another thread. It has its own trackers and images, and its observers must share
 * nothing with those of other passes. NULL on failure.
 */
struct replay *replay_add_parallel(struct replay *replay, struct error *err);

/* A recording can be replayed only once. */
bool replay_run(struct replay *replay, struct error *err);

static inline bool replay_has_cores(const struct replay *replay)
{
	return replay->context->core_count > 1;
}

/* `cycle` and `previous` for any core. */
static inline uint64_t replay_cycle_of(const struct replay *replay, uint32_t core)
{
	return core == replay->core ? replay->cycle : replay->paused[core].cycle;
}

static inline uint32_t replay_previous_of(const struct replay *replay, uint32_t core)
{
	return core == replay->core ? replay->previous : replay->paused[core].previous;
}

/* The clock of the core that is furthest ahead: after the replay, the length of the run. */
uint64_t replay_elapsed(const struct replay *replay);

/* Translates a data address of a block with these flags. False if its page has no known mapping. */
static inline bool replay_physical(const struct replay *replay, uint32_t flags, uint32_t address,
				   uint32_t *physical)
{
	*physical = address;
	return !(flags & BLOCK_DMMU) || page_map_translate(replay->map, address, physical);
}

/* Whether the D-cache may serve such an access, if it goes to memory. */
static inline bool replay_may_cache(const struct replay *replay, uint32_t flags, uint32_t address)
{
	return flags & BLOCK_DMMU ? !page_map_inhibits(replay->map, address)
				  : address < FIRST_UNCACHED;
}

#endif
