/*
 * What a replay learns about an unmodified guest: its tasks, stacks, heap, phases and interrupts.
 *
 * Tasks (tools/guest/model.h), phases (phases.h), objects, fields, sections and allocation sites
 * (objects.h) are numbered densely from 0 as they are found. Keep the number, and ask for the name
 * as late as possible: a stack that has no symbol is named after code that runs on it a few blocks
 * later.
 */
#ifndef TOOLS_ANALYSIS_GUEST_GUEST_H
#define TOOLS_ANALYSIS_GUEST_GUEST_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/analysis/replay/replay.h"
#include "tools/guest/model.h"

enum guest_tracker {
	GUEST_TASKS = 1 << 0,	/* the model */
	GUEST_OBJECTS = 1 << 1, /* stacks, heap and guest/objects.h; implies GUEST_TASKS */
	GUEST_PHASES = 1 << 2,
	GUEST_INTERRUPTS = 1 << 3, /* implies GUEST_TASKS */
	GUEST_DEPTHS = 1 << 4,	   /* of calls; implies GUEST_TASKS */
};

struct guest;

/*
 * The replay's one guest, which from now on also runs these trackers (enum guest_tracker). Ask
 * before adding an observer that relies on it. NULL on failure.
 */
struct guest *guest_of(struct replay *replay, uint32_t trackers, struct error *err);

/* Makes entering any of the functions "NAME,NAME" start a phase. Call before the replay runs. */
bool guest_mark_phases(struct guest *guest, const char *functions, struct error *err);

/* As of the start of the current block. */
struct guest_state {
	uint32_t task;
	uint32_t handler; /* the exception_slot of the innermost open handler, or 0 */
	uint32_t phase;
	uint32_t depths[BATCH_STEPS]; /* flow_depth at the start of each step of the batch */
};

/* The state stays at this address and is kept up to date. */
const struct guest_state *guest_state(const struct guest *guest);

/* Its r1 and frames run ahead of later observers, by up to a batch. The rest is up to date. */
struct guest_model *guest_model(struct guest *guest);

enum guest_entity {
	ENTITY_TASK,
	ENTITY_PHASE,
	ENTITY_OBJECT,
	ENTITY_FIELD,
	ENTITY_SECTION,
	ENTITY_SITE,
	ENTITY_COUNT
};

/*
 * Number 0 is the task "main", the phase "(start)", and "(none)" for the rest. Two numbers may
 * have one name, as static variables do. The string lasts as long as the guest.
 */
const char *guest_name(const struct guest *guest, enum guest_entity entity, uint32_t number);
uint32_t guest_count(const struct guest *guest, enum guest_entity entity);

#endif
