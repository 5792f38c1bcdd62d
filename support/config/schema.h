/* Tables that describe the sections and keys of a configuration file. */
#ifndef SUPPORT_CONFIG_SCHEMA_H
#define SUPPORT_CONFIG_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum key_type {
	KEY_FLAG,
	KEY_NUMBER,	  /* from `min` to `max` */
	KEY_POWER_OF_TWO, /* likewise */
	KEY_DURATION,	  /* a time or a frequency; held in picoseconds */
	KEY_FREQUENCY,	  /* held in hertz */
	KEY_WORD,	  /* one of `words`; held as its index */
	KEY_TEXT,
};

enum config_key_traits {
	/* The key asks for a feature that Orrery lacks. */
	KEY_UNSUPPORTED = 1 << 0,
	/* Groups of keys that have an effect only in a timing model that reads the group. */
	KEY_MEMORY_TIMING = 1 << 1, /* the delays of memories, and the store buffer */
	KEY_CACHE_TIMING = 1 << 2,  /* the delays of caches and TLBs, and the ages of lines */
	KEY_TLB_AGES = 1 << 3,
	KEY_MOR1KX = 1 << 4, /* the options of its RTL, such as the predictor */
	KEY_SYSTEM = 1 << 5, /* the arbiter, bursts, the L2 and SDRAM */
	KEY_ANY_TIMING =
		KEY_MEMORY_TIMING | KEY_CACHE_TIMING | KEY_TLB_AGES | KEY_MOR1KX | KEY_SYSTEM,
};

struct config_key {
	const char *name;
	enum key_type type;
	uint32_t traits;	   /* enum config_key_traits */
	int64_t initial, min, max; /* a text starts as NULL */
	const char *const *words;
	const char *alias;
	/* An old value, copied widely from or1ksim's sample file, that now means 0; or NULL. */
	const char *obsolete;
};

/* Lists of names end with NULL, and tables of keys with a key that has no name. */
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define KEYS(...) ((const struct config_key[]){ __VA_ARGS__, { .name = NULL } })

/* The start of a row: { NUMBER_KEY("irq", 0, 0, 31), .alias = "line" }. */
#define FLAG_KEY(key, start) .name = (key), .type = KEY_FLAG, .initial = (start)
#define NUMBER_KEY(key, start, low, high) \
	.name = (key), .type = KEY_NUMBER, .initial = (start), .min = (low), .max = (high)
#define POWER_OF_TWO_KEY(key, start, low, high) \
	.name = (key), .type = KEY_POWER_OF_TWO, .initial = (start), .min = (low), .max = (high)
#define WORD_KEY(key, start, list) \
	.name = (key), .type = KEY_WORD, .initial = (start), .words = (list)
#define TEXT_KEY(key) .name = (key), .type = KEY_TEXT

/* What a second section of one name does: add keys to the first, replace it, or add an instance. */
enum repetition { SECTION_ACCUMULATES, SECTION_REPLACES, SECTION_ADDS };

struct section_type {
	const char *name;
	enum repetition repetition;
	bool unsupported; /* Orrery does not model the unit */
	/* If not 0, a file may have this many of these sections, besides those of other types. */
	uint32_t most;
	/* If not 0, the section may have this many nested blocks: KEY in block N means dev_KEYN. */
	uint32_t units;
	const struct config_key *keys;
	const char *const *ignored_keys; /* accepted with any value; may be NULL */
};

#endif
