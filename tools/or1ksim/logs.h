/* The execution, binary and memory logs that a configuration asks for. */
#ifndef TOOLS_OR1KSIM_LOGS_H
#define TOOLS_OR1KSIM_LOGS_H

#include "tools/machine/machine.h"

/* Call before machine_start. Opens the files without emptying them; the machine closes them. */
bool logs_attach(struct machine *machine, struct error *err);

#endif
