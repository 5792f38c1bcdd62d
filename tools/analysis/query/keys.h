/* Everything that can be said of an access: the keys to group by and the fields of expressions. */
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
	KEY_REGION,
	KEY_SECTION,
	KEY_OBJECT,
	KEY_FIELD,
	KEY_ALLOCATION,
	KEY_FUNCTION,
	KEY_LINE,
	KEY_BLOCK,
	KEY_CONTEXT,
	KEY_TASK,
	KEY_CPU,
	KEY_MODE,
	KEY_KIND,
	KEY_WIDTH,
	KEY_INTERVAL,
	KEY_PHASE,
	KEY_SIZE,
	KEY_LIFETIME,
	KEY_RUN,
	KEY_COUNT
};

#define KEY_BIT(id) (1U << (id))

enum key_traits {
	BY_ADDRESS = 1 << 0,
	BY_MAPPING = 1 << 1,
	BY_TIME = 1 << 2,
	BY_CODE = 1 << 3, /* is the same whenever that instruction runs, and is slow to find */
	BY_CONTEXT = 1 << 4,
	BY_TASK = 1 << 5,
	BY_PHASE = 1 << 6,
	BY_OBJECTS = 1 << 7,
	BY_SYMBOLS = 1 << 8,
	IN_CLASSIC = 1 << 9, /* or1ksim's records tell it */
	BY_STATE = BY_CONTEXT | BY_TASK | BY_PHASE,
};

enum key_shape {
	SHAPE_NUMBER,
	SHAPE_ADDRESS,
	SHAPE_NAME,   /* a number in the key's vocabulary */
	SHAPE_BYTES,  /* the lower end of a logarithmic bucket */
	SHAPE_CYCLES, /* the same, or NEVER_FREED */
};

#define NEVER_FREED INT64_MAX

/* The answers of the trackers that hold for a whole block. */
struct run_state {
	uint32_t context, task, phase;
};

/* What is known of guest memory holds while this counter has this value. */
struct version_guard {
	const uint64_t *counter;
	uint64_t seen;
};

struct access {
	uint32_t address, pc;
	uint32_t bits; /* enum access_bits */
	uint32_t insn;
	const struct trace_block *block;
	uint64_t cycle; /* at which its instruction starts */
	struct run_state state;
	struct code_origin origin; /* only for the keys BY_CODE */

	/* Narrowed by the keys: */
	struct validity validity[AXIS_COUNT];
	struct version_guard guard;
};

struct key_env;

struct key {
	const char *name;
	enum key_shape shape;
	uint32_t traits;
	int64_t (*value)(struct key_env *env, struct access *access);

	/* If there is one, `value` is provisional, and this makes it final after the replay. */
	int64_t (*finalize)(struct key_env *env, enum key_id id, int64_t value);

	/* A field that moves along with this axis leaves narrowing the reach to its user. */
	enum axis axis;
};

extern const struct key all_keys[KEY_COUNT];

/* KEY_COUNT if there is none. */
enum key_id key_named(const char *name);

/* Of all the keys whose bits are set. */
uint32_t keys_traits(uint32_t keys);

/* The bits of the keys that have a `settle`. */
uint32_t keys_provisional(void);

#endif
