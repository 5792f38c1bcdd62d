/* The figures of a finished run: as JSON for scripts, and in short for people. */
#ifndef TOOLS_SIM_STATS_H
#define TOOLS_SIM_STATS_H

#include "tools/run/run.h"

/* In the order of enum engine. */
extern const char *const engine_names[];

void write_stats(struct output *out, const struct machine *machine, const struct outcome *outcome);
void print_summary(struct output *out, const struct machine *machine);

/* What --verbose says before the run. */
void print_board(struct output *out, const struct machine *machine);

#endif
