/* A remedy is the lines of configuration that would get the guest past where it has stopped. */
#ifndef TOOLS_CHECK_HANGS_REMEDY_H
#define TOOLS_CHECK_HANGS_REMEDY_H

#include <stdio.h>

#include "cpu/core/observer.h"
#include "tools/check/hangs/flow.h"

struct remedy {
	char condition[96]; /* under which the lines are right, to follow "if" */
	char lines[256];    /* empty if there is no remedy */
};

/* For an exception: a bank or a memory, if it is a load or store at an unmapped address. */
struct remedy remedy_for_exception(const struct machine *machine,
				   const struct exception_entry *entry);

/* For an endless poll of a device: the behaviour that would end it, if the device is a bank. */
struct remedy remedy_for_poll(const struct machine *machine, const struct loop_input *polled);

void remedy_print(FILE *out, const struct machine *machine, const struct remedy *remedy);

#endif
