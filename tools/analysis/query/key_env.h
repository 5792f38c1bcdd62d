/* The trackers and tables that a query's keys (keys.h) consult while one recording is read. */
#ifndef TOOLS_ANALYSIS_QUERY_KEY_ENV_H
#define TOOLS_ANALYSIS_QUERY_KEY_ENV_H

#include "tools/analysis/calls/tracker.h"
#include "tools/analysis/guest/guest.h"
#include "tools/analysis/query/keys.h"
#include "tools/analysis/query/lifetimes.h"
#include "tools/analysis/query/query.h"

/* Unless the user chose `length`, it is multiplied by `growth` to keep to `limit` intervals. */
struct intervals {
	uint64_t length;
	uint32_t limit, growth;
};

static inline int64_t interval_start(const struct intervals *intervals, int64_t cycle)
{
	return cycle == NO_VALUE ? cycle : cycle - (int64_t)((uint64_t)cycle % intervals->length);
}

struct key_env {
	/* Set before key_env_open: */
	const struct query_request *request;
	struct recording *recording;
	struct replay *replay;		 /* NULL for a classic file */
	struct dictionary *dictionaries; /* one for each key */
	struct intervals *intervals;
	key_set keys; /* those in use */
	uint32_t group_bits;

	bool names_by_entry; /* unnamed code has its context's `function`; see key_env_traits */

	/* NULL unless a key needs them: */
	struct names *names;
	struct call_tracker *calls;
	struct guest *guest;

	/* Numbers in the dictionaries: */
	int64_t run, kinds[3], modes[2];
	int64_t *regions; /* one for each region, then one for all other addresses */

	uint32_t tally; /* during query_tally */
	struct lifetimes lifetimes;
	struct intern_table files; /* the paths of the key `line` */
	VECTOR(int64_t) inside;	   /* the values of KEY_INSIDE, for the first so many contexts */
	const char **short_files;  /* of each path, once the replay has ended */
};

/*
 * Call before key_env_open. The key's traits for this recording: a function without a symbol is
 * known only by where it was called, so it depends on the context.
 */
bool key_env_traits(struct key_env *env, enum key_id id, uint32_t *traits, struct error *err);

/* Obtains the trackers (replay.h), and warns of keys for which the recording lacks the data. */
bool key_env_open(struct key_env *env, struct error *err);

/* Call after the replay. Adds the names that no access had, so that a filter may use them. */
void key_env_add_unused_names(struct key_env *env);
void key_env_close(struct key_env *env);

/* The keys of keys_code.c and keys_guest.c, for the table in keys.c. */
int64_t image_value(struct key_env *env, struct access *access);
/* With `names_by_entry`, code without a symbol has NO_VALUE, and then the second one names it. */
int64_t function_value(struct key_env *env, struct access *access);
int64_t entered_function_value(struct key_env *env, const struct access *access);
int64_t block_value(struct key_env *env, struct access *access);
int64_t line_value(struct key_env *env, struct access *access);
int64_t line_finalize(struct key_env *env, enum key_id id, int64_t value);
int64_t context_value(struct key_env *env, struct access *access);
int64_t context_finalize(struct key_env *env, enum key_id id, int64_t value);
int64_t inside_value(struct key_env *env, struct access *access);

int64_t task_value(struct key_env *env, struct access *access);
int64_t tid_value(struct key_env *env, struct access *access);
int64_t pid_value(struct key_env *env, struct access *access);
int64_t process_finalize(struct key_env *env, enum key_id id, int64_t value);
int64_t handler_value(struct key_env *env, struct access *access);
int64_t handler_finalize(struct key_env *env, enum key_id id, int64_t value);
int64_t phase_value(struct key_env *env, struct access *access);
int64_t section_value(struct key_env *env, struct access *access);
int64_t object_value(struct key_env *env, struct access *access);
int64_t field_value(struct key_env *env, struct access *access);
int64_t allocation_value(struct key_env *env, struct access *access);
int64_t size_value(struct key_env *env, struct access *access);
int64_t lifetime_value(struct key_env *env, struct access *access);
int64_t lifetime_finalize(struct key_env *env, enum key_id id, int64_t value);
int64_t entity_finalize(struct key_env *env, enum key_id id, int64_t value);

/* The kind of entity (guest.h) that the key's values number, or ENTITY_COUNT if they do not. */
enum guest_entity key_entity(enum key_id id);

#endif
