/* The report --caches: how other caches would have fared. See doc/reference/caches.md. */
#ifndef TOOLS_ANALYSIS_WHATIF_CACHES_H
#define TOOLS_ANALYSIS_WHATIF_CACHES_H

#include "tools/analysis/common/table.h"
#include "tools/analysis/replay/replay.h"

/* A study is one table of the report, with these columns. `cache` is "icache" or "dcache". */
enum cache_study {
	/*
	 * cache (also "l2"), size, ways, line, sets, accesses, misses, miss_rate (0 to 1), recorded
	 * (a flag), cycles, change (in cycles). Its note says what is left out or not exact.
	 */
	STUDY_MISS_RATES,
	/* interval (its first cycle), code_bytes, data_bytes */
	STUDY_WORKING_SET,
	/* cache, object, evicted_by, evictions */
	STUDY_EVICTIONS,
	STUDY_COUNT
};

struct caches;

/*
 * Call before replay_run. `studies` has a bit for each study wanted. Adds two parallel passes, and
 * predicts fewer geometries than --caches does.
 */
struct caches *caches_attach(struct replay *replay, uint32_t studies, struct error *err);
void caches_destroy(struct caches *caches);

/* Fills an empty table, after replay_run and before replay_destroy. */
void caches_table(const struct caches *caches, enum cache_study study, struct table *table);

/* After replay_run: whether other caches might have led the run elsewhere, and if so, why. */
bool caches_path_may_differ(const struct caches *caches, struct error *reason);

struct caches_request {
	uint32_t studies;
	const char *geometries; /* the value of --geometry, or NULL */
	bool is_brief;		/* a long run gets fewer geometries */
	enum table_format format;
	uint64_t top; /* the most pairs of evictions; 0 is all */
};

/* Parses the value of --caches. NULL means all studies. */
bool caches_parse_studies(const char *word, uint32_t *studies, struct error *err);

/* Prints the whole report, from a replay of its own. */
bool caches_report(struct recording *recording, const struct caches_request *request, FILE *out,
		   struct error *err);

#endif
