/*
 * The breakdown of a run: its cubes (cube.h) and its slices (slices.h). An observer (observer.h)
 * counts into two small tables of rows, which stay in the host's cache, and these are emptied into
 * the cubes whenever they fill up. README.md says why queries do not do this.
 */
#ifndef TOOLS_ANALYSIS_HTML_BREAKDOWN_H
#define TOOLS_ANALYSIS_HTML_BREAKDOWN_H

#include "tools/analysis/html/cube.h"
#include "tools/analysis/html/slices.h"
#include "tools/analysis/query/key_env.h"
#include "tools/analysis/query/rows.h"

/* What the key of each cube is. The values of keys (query/keys.h) are provisional. */
enum cube_id {
	CUBE_FUNCTIONS,	 /* a struct function's number */
	CUBE_LINES,	 /* the number of a struct function_line */
	CUBE_CONTEXTS,	 /* a context's number */
	CUBE_OBJECTS,	 /* KEY_OBJECT; data accesses only */
	CUBE_PLACES,	 /* KEY_REGION in the upper half, KEY_SECTION in the lower */
	CUBE_HEAT,	 /* the address; no actor */
	CUBE_ACTOR_HEAT, /* the same; coarser, if many actors share their addresses */
	CUBE_LOCATIONS,	 /* KEY_OBJECT in the upper half, the address in the lower; no time or actor
			  */
	CUBE_COUNT
};

/* The tuples of `code_rows` and `address_rows`. A slot is one actor in one interval. */
enum { CODE_SLOT, CODE_FUNCTION, CODE_LINE, CODE_WIDTH };
enum { ADDRESS_SLOT, ADDRESS_GROUP, ADDRESS_PLACE, ADDRESS_OBJECT, ADDRESS_WIDTH };

struct actor {
	uint32_t task, handler, cpu;
};

struct slot_time {
	uint64_t start, actor;
};

struct function_line {
	int64_t function, line;
};

struct breakdown {
	struct cube cubes[CUBE_COUNT];
	struct slices slices;
	struct intern_table actors, slots, lines; /* struct actor, slot_time and function_line */
	uint32_t interval_bits;			  /* of new slots, and the least of any cube */

	struct row_table code_rows, address_rows;
	uint32_t row_limits[CUBE_COUNT]; /* beyond which a cube is made coarser */

	struct key_env env;
	struct query_request request; /* empty; the keys read their settings from it */
	struct dictionary dictionaries[KEY_COUNT];
};

/* Cycles with callees. It has no counters, so its values are 0 until the tables are made. */
extern const struct metric inclusive_metric;

/* The breakdown must be zeroed. */
void breakdown_init(struct breakdown *breakdown);
void breakdown_free(struct breakdown *breakdown);

/* Lengthens the intervals for a run that reaches this cycle. The sooner, the less is merged. */
void breakdown_reach(struct breakdown *breakdown, uint64_t cycle);

/* The slot of an actor at a cycle, and the cycle at which it ends. */
uint32_t breakdown_slot(struct breakdown *breakdown, uint32_t actor, uint64_t cycle, uint64_t *end);

struct cube_position breakdown_position(const struct breakdown *breakdown, int64_t slot,
					uint64_t key);

static inline bool breakdown_is_full(const struct breakdown *breakdown)
{
	return breakdown->code_rows.count + breakdown->address_rows.count > 1 << 14;
}

/* Empties the rows into the cubes. The heat map's `group_bits` may rise. */
void breakdown_drain(struct breakdown *breakdown);

/* Counts accesses of a classic file (replay/recording.h), as if all were at cycle 0. */
void breakdown_count_classic(struct breakdown *breakdown, const struct classic_access *accesses,
			     size_t count);

/* Makes the cube coarser until it fits the page: in its addresses if it has any, else in time. */
void breakdown_fit(struct breakdown *breakdown, enum cube_id id);

/* observer.c: a tracker (replay/replay.h) that gives a struct breakdown. */
extern const struct tracker_type breakdown_tracker;

#endif
