/* The execution, binary and memory logs that a configuration asks for. */
#ifndef TOOLS_OR1KSIM_LOGS_H
#define TOOLS_OR1KSIM_LOGS_H

#include <stdbool.h>

#include "support/base/error.h"

struct logs;
struct machine;

/* Opens the files, but empties none. `*logs` stays NULL if none is wanted; the rest accept that. */
bool logs_open(struct logs **logs, struct machine *machine, struct error *err);

/* Has the machine's processor report to the logs. */
void logs_connect(struct logs *logs);

bool logs_flush(struct logs *logs, struct error *err);

void logs_close(struct logs *logs);

#endif
