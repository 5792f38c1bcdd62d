/*
 * What the predictions of a rebuild share: --place, --function-order and --field-order. One replay
 * gathers it, and each prediction then tries changes on its sample (trial.h).
 */
#ifndef TOOLS_ANALYSIS_WHATIF_REBUILD_H
#define TOOLS_ANALYSIS_WHATIF_REBUILD_H

#include "tools/analysis/whatif/free_space.h"
#include "tools/analysis/whatif/notes.h"
#include "tools/analysis/whatif/startup.h"
#include "tools/analysis/whatif/struct_uses.h"
#include "tools/analysis/whatif/trial.h"

enum rebuild_needs { NEEDS_LAYOUT = 1, NEEDS_FREE_SPACE = 2, NEEDS_STRUCTS = 4 };

/* What the command line asks of such a prediction. */
struct rebuild_request {
	const char *argument; /* of the report's option, or NULL */
	const char *link_map; /* or NULL */
	enum table_format format;
	uint64_t top; /* 0 is any number */
};

/* A search compares its candidates on at most so many excerpts, and times only the best on all. */
enum { SEARCH_EXCERPTS = 72 };

struct rebuild {
	struct replay *replay;
	struct memsys memsys;
	struct run_sample sample;
	struct link_layout layout;
	struct startup startup;
	struct free_space free_space;
	struct struct_uses structs;

	/* After rebuild_prepare, the program as it is: */
	struct trial searched, whole;
	uint64_t cycles; /* of the recorded run, without idle ones */
};

/* Fails, with the cause, if the recording allows no such prediction. */
bool rebuild_is_possible(struct replay *replay, struct error *err);

/* `needs` is enum rebuild_needs. Call before replay_run. NULL on failure. */
struct rebuild *rebuild_attach(struct replay *replay, uint32_t needs, const char *link_map,
			       struct error *err);
void rebuild_destroy(struct rebuild *rebuild);

/* Call after replay_run. */
void rebuild_prepare(struct rebuild *rebuild);

/* A trial that changes nothing yet, to be compared with `searched` or `whole`. */
struct trial rebuild_trial(const struct rebuild *rebuild, const struct trial *like);

/*
 * Makes the gain from moving pieces by these shifts exact, if the sample leaves it uncertain and
 * the recording can be read again. Frees the shifts.
 */
void rebuild_recheck(const struct rebuild *rebuild, uint32_t *shifts, struct gain *gain);

/* Whether a saving is large and certain enough to be advised. Notes why not, or what limits it. */
bool rebuild_accepts(const struct rebuild *rebuild, struct estimate saving, struct notes *notes);

/* The sentence that gives a saving. The caller frees it. */
char *rebuild_saving_text(const struct rebuild *rebuild, uint64_t saving);

/* The facts that each such report has in JSON. */
void rebuild_add_facts(const struct rebuild *rebuild, struct table *table);

/* What keeps input sections from being known or moved, or NULL. The second notes it, and warns. */
const char *rebuild_layout_caveat(const struct rebuild *rebuild, bool for_data_too);
void rebuild_warn_of_layout(const struct rebuild *rebuild, bool for_data_too, struct notes *notes);

typedef bool rebuild_printer(const struct rebuild *rebuild, const struct rebuild_request *request,
			     FILE *out, struct error *err);

/* Makes a whole report, from a replay of its own. */
bool rebuild_report(struct recording *recording, uint32_t needs, rebuild_printer *print,
		    const struct rebuild_request *request, FILE *out, struct error *err);

#endif
