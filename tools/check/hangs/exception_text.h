/* An exception in words: which access, to what, and why it failed. */
#ifndef TOOLS_CHECK_HANGS_EXCEPTION_TEXT_H
#define TOOLS_CHECK_HANGS_EXCEPTION_TEXT_H

#include <stdio.h>

#include "tools/check/hangs/exceptions.h"
#include "tools/machine/inspect/names.h"

void print_exception(FILE *out, const struct machine *machine, const struct exception_entry *entry);

/* The variable, register or device that the exception concerns. May be empty. */
struct address_name exception_object(const struct machine *machine,
				     const struct exception_entry *entry);

/* Whether the instruction could not even be fetched, so that the fault lies with a jump. */
bool failed_to_fetch(const struct machine *machine, const struct exception_entry *entry);

/* Prints the last few exceptions, or nothing if there were none. */
void print_recent_exceptions(FILE *out, const struct machine *machine,
			     const struct exceptions *exceptions);

#endif
