/* The execution, binary and memory logs that a configuration asks for. */
#ifndef TOOLS_OR1KSIM_LOGS_H
#define TOOLS_OR1KSIM_LOGS_H

#include "tools/machine/machine.h"

/* Before machine_start. Opens the files, but empties none; they are closed with the machine. */
bool logs_attach(struct machine *machine, struct error *err);

#endif
