/* How far a change in the cycles of a path is one in those of its run. Ask after replay_run. */
#ifndef TOOLS_ANALYSIS_WHATIF_LEEWAY_H
#define TOOLS_ANALYSIS_WHATIF_LEEWAY_H

#include "tools/analysis/whatif/path_builder.h"

/* What a saving is a share of. With one core, the cycles that are not idle. */
uint64_t path_builder_cycles(const struct path_builder *builder);

/* The share of the work that is paced (pacing.h). */
double path_builder_paced_share(const struct path_builder *builder);

/* A part of that: the share that is done until some time, so that a faster machine does more. */
double path_builder_elastic_share(const struct path_builder *builder);

/* Whether enough is paced that a change in the work's cycles is not that in the run's. */
bool path_builder_is_paced(const struct path_builder *builder);

/* Whether a kernel preempts tasks on several cores, and so may put them on others next time. */
bool path_builder_may_migrate(const struct path_builder *builder);

/* Whether a saving is large enough to stand out from what any change does by chance. */
bool path_builder_is_notable(const struct path_builder *builder, double saving);

/* Notes what pacing or interrupts do to a predicted change, if anything. */
void path_builder_note_limits(const struct path_builder *builder, struct notes *notes);

/*
 * The whole change in cycles, if the path's own is `change` and its tick handlers then take
 * `tick_cycles`. A run of another length takes another number of ticks.
 */
double path_builder_whole_change(const struct path_builder *builder, double change,
				 double tick_cycles);

#endif
