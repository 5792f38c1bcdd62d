/* The execution, binary and memory logs that a configuration asks for. */
#ifndef TOOLS_SIM_LOGS_LOGS_H
#define TOOLS_SIM_LOGS_LOGS_H

#include <stdbool.h>

#include "support/error.h"

struct logs;
struct machine;

/* Opens the files, but empties none. `*logs` stays NULL if none is wanted; the rest accept that. */
bool logs_open(struct logs **logs, const struct machine *machine, struct error *err);

/* Whether the path, which may be NULL, names the regular file of a log. */
bool logs_write_file(const struct logs *logs, const char *path);

/* Empties the files. */
bool logs_start(struct logs *logs, struct error *err);

/* Has the machine's processor report to the logs. */
void logs_connect(struct logs *logs);

bool logs_flush(struct logs *logs, struct error *err);

/* Removes the files that it created, if the logs never started. */
void logs_close(struct logs *logs);

#endif
