/*
 * A key is a property of an access, to group by or to use in expressions. To add one, give it an id
 * here and a row in the table in keys.c.
 */
#ifndef TOOLS_ANALYSIS_QUERY_KEYS_H
#define TOOLS_ANALYSIS_QUERY_KEYS_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/analysis/calls/names.h"
#include "tools/analysis/query/dictionary.h"
#include "tools/analysis/query/validity.h"

enum key_id {
	KEY_ADDR,
	KEY_PADDR,
	KEY_PC,
	KEY_CYCLE,
	KEY_ADDRESS,
	KEY_PAGE,
	KEY_CACHELINE,
	KEY_SET,
	KEY_L2_SET,
	KEY_BANK,
	KEY_ROW,
	KEY_REGION,
	KEY_SECTION,
	KEY_OBJECT,
	KEY_FIELD,
	KEY_ALLOCATION,
	KEY_IMAGE,
	KEY_FUNCTION,
	KEY_LINE,
	KEY_BLOCK,
	KEY_CONTEXT,
	KEY_TASK,
	KEY_TID,
	KEY_PID,
	KEY_PROCESS,
	KEY_HANDLER,
	KEY_CPU,
	KEY_MODE,
	KEY_KIND,
	KEY_WIDTH,
	KEY_INTERVAL,
	KEY_PHASE,
	KEY_SIZE,
	KEY_LIFETIME,
	KEY_RUN,

	/* The user cannot name the keys from here on. */
	KEY_INSIDE, /* bit n: name n of the key's dictionary is on the call stack */
	KEY_TALLY,  /* this and the next two: see struct query_client (query.h) */
	KEY_CLIENT_CODE,
	KEY_CONTEXT_NUMBER,
	KEY_COUNT
};

enum { NAMED_KEY_COUNT = KEY_INSIDE, MAX_INSIDE_NAMES = 63 };

/* A KEY_BIT for each member. */
typedef uint64_t key_set;

_Static_assert(KEY_COUNT <= 64, "a key_set has a bit for each key");

#define KEY_BIT(id) ((key_set)1 << (id))

static inline enum key_id first_key(key_set keys)
{
	return (enum key_id)__builtin_ctzll(keys);
}

/* A key's "traits": what its value depends on. The query uses these to avoid work. */
enum key_dependencies {
	BY_ADDRESS = 1 << 0,
	BY_MAPPING = 1 << 1,
	BY_TIME = 1 << 2,
	BY_CODE = 1 << 3, /* on the instruction alone; evaluated once for each chunk */
	BY_CONTEXT = 1 << 4,
	BY_TASK = 1 << 5,
	BY_PHASE = 1 << 6,
	BY_OBJECTS = 1 << 7,
	BY_SYMBOLS = 1 << 8,
	IN_CLASSIC = 1 << 9, /* only on what a classic file (recording.h) has */
	BY_CORE = 1 << 10,   /* only in a recording of several; see key_env_traits */
	BY_STATE = BY_CORE | BY_CONTEXT | BY_TASK | BY_PHASE,
};

enum key_shape {
	SHAPE_NUMBER,
	SHAPE_ADDRESS,
	SHAPE_NAME,   /* a number in the key's dictionary */
	SHAPE_BYTES,  /* the lower end of a logarithmic bucket */
	SHAPE_CYCLES, /* the same, or NEVER_FREED */
};

#define NEVER_FREED INT64_MAX

enum { STATE_CORE_SHIFT = 29 };

/* The calling context, task, core and phase, which stay the same for a whole block. */
struct run_state {
	uint32_t context, phase;
	/* Its number times VECTOR_SLOTS, plus the slot of the open handler; the core on top. */
	uint32_t task;
};

/* A lookup in guest memory (guest/objects.h) stays valid while `*counter` equals `seen`. */
struct version_guard {
	const uint64_t *counter;
	uint64_t seen;
};

struct access {
	uint32_t address, pc;
	uint32_t bits; /* enum access_bits */
	uint32_t insn; /* its index in the block */
	const struct trace_block *block;
	uint64_t cycle; /* at which its instruction starts */
	struct run_state state;
	struct code_origin origin; /* only for the keys BY_CODE */

	/* Each key narrows these to the addresses, cycles and state for which its value holds. */
	struct validity validity[AXIS_COUNT];
	struct version_guard guard;
};

struct key_env;

struct key {
	const char *name;
	enum key_shape shape;
	uint32_t traits; /* enum key_dependencies */
	int64_t (*value)(struct key_env *env, struct access *access);

	/* If set, the result of `value` is provisional, and `finalize` gives the final one. */
	int64_t (*finalize)(struct key_env *env, enum key_id id, int64_t value);

	/*
	 * Set if the value rises in step with the access's address, or with its cycle. Such a key
	 * leaves the access's `validity` for its user to narrow: `addr >> 13` holds for a page.
	 */
	enum axis axis;
};

extern const struct key all_keys[KEY_COUNT];

/* KEY_COUNT if there is none. */
enum key_id key_named(const char *name);

/* The union of the traits of the keys whose bits are set. */
uint32_t keys_traits(key_set keys);

/* The bits of the keys that have a `finalize`. */
key_set keys_provisional(void);

#endif
