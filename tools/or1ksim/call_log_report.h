/* Reads or1ksim's text call log and prints the table of or1k-elf-profile. */
#ifndef TOOLS_OR1KSIM_CALL_LOG_REPORT_H
#define TOOLS_OR1KSIM_CALL_LOG_REPORT_H

#include "tools/analysis/replay/recording.h"

/* With `cumulative`, a function's cycles include its callees'. `warnings` may be NULL. */
bool call_log_report(struct recording *recording, bool cumulative, FILE *out, FILE *warnings,
		     struct error *err);

#endif
