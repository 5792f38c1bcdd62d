/* The report --savings: the few changes that would save most. See doc/reference/caches.md. */
#ifndef TOOLS_ANALYSIS_WHATIF_SAVINGS_H
#define TOOLS_ANALYSIS_WHATIF_SAVINGS_H

#include "tools/analysis/whatif/caches.h"
#include "tools/analysis/whatif/rebuild.h"

struct savings;

/*
 * Call before replay_run. `caches` has STUDY_MISS_RATES on the same replay, and must outlive the
 * result. A recording that allows no prediction is no failure: its table says why in a note.
 */
struct savings *savings_attach(struct replay *replay, const struct caches *caches,
			       struct error *err);
void savings_destroy(struct savings *savings);

/*
 * Fills an empty table, after replay_run and before replay_destroy, once. The largest saving is
 * first. Columns: kind ("cache", "place", "function-order" or "field-order"), change (in words),
 * saving (cycles), percent (of the run's cycles), command.
 */
void savings_table(struct savings *savings, struct table *table);

/* Prints the whole report, from a replay of its own. */
bool savings_report(struct recording *recording, const struct rebuild_request *request, FILE *out,
		    struct error *err);

#endif
