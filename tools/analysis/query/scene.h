/* What the keys consult while one recording is read. */
#ifndef TOOLS_ANALYSIS_QUERY_SCENE_H
#define TOOLS_ANALYSIS_QUERY_SCENE_H

#include "tools/analysis/calls/tracker.h"
#include "tools/analysis/guest/guest.h"
#include "tools/analysis/query/keys.h"
#include "tools/analysis/query/lifetimes.h"
#include "tools/analysis/query/query.h"

/* Without a chosen length, it is multiplied by `growth` whenever there would be too many. */
struct intervals {
	uint64_t length;
	uint32_t limit, growth;
};

static inline int64_t interval_start(const struct intervals *intervals, int64_t cycle)
{
	return cycle == NO_VALUE ? cycle : cycle - (int64_t)((uint64_t)cycle % intervals->length);
}

struct scene {
	/* Set before scene_open: */
	const struct query_request *request;
	struct source *source;
	struct replay *replay;		 /* NULL for a classic file */
	struct vocabulary *vocabularies; /* one for each key */
	struct intervals *intervals;
	uint32_t keys; /* the bits of those in use */
	uint32_t group_bits;

	/* NULL unless a key needs them: */
	struct names *names;
	struct call_tracker *calls;
	struct guest *guest;

	int64_t run, kinds[3], modes[2];
	int64_t *regions; /* the name of each, and last that of all other addresses */
	struct lifetimes lifetimes;
	struct intern_table files;
	const char **short_files; /* after the replay */
	bool out_of_memory;
};

/* Asks for the trackers, and warns of keys that the recording cannot tell. */
bool scene_open(struct scene *scene, struct error *err);

/* After the replay: lets the vocabularies know the names that exist but were not accessed. */
void scene_teach(struct scene *scene);
void scene_close(struct scene *scene);

/* The keys of keys_code.c and keys_guest.c, for the table in keys.c. */
int64_t function_value(struct scene *scene, struct access *access);
int64_t block_value(struct scene *scene, struct access *access);
int64_t line_value(struct scene *scene, struct access *access);
int64_t line_settle(struct scene *scene, enum key_id id, int64_t value);
int64_t context_value(struct scene *scene, struct access *access);
int64_t context_settle(struct scene *scene, enum key_id id, int64_t value);

int64_t task_value(struct scene *scene, struct access *access);
int64_t phase_value(struct scene *scene, struct access *access);
int64_t section_value(struct scene *scene, struct access *access);
int64_t object_value(struct scene *scene, struct access *access);
int64_t field_value(struct scene *scene, struct access *access);
int64_t allocation_value(struct scene *scene, struct access *access);
int64_t size_value(struct scene *scene, struct access *access);
int64_t lifetime_value(struct scene *scene, struct access *access);
int64_t lifetime_settle(struct scene *scene, enum key_id id, int64_t value);
int64_t noun_settle(struct scene *scene, enum key_id id, int64_t value);

/* NOUN_COUNT unless the guest tracker numbers the key's values. */
enum guest_noun key_noun(enum key_id id);

#endif
