/* Findings and backtraces in words, for people and as JSON. */
#ifndef TOOLS_CHECK_FINDINGS_TEXT_H
#define TOOLS_CHECK_FINDINGS_TEXT_H

#include <stdio.h>

#include "tools/check/findings.h"
#include "tools/machine/inspect/backtrace.h"

enum { MAX_BACKTRACE_LINES = 2 * BACKTRACE_DEPTH };

/* The lines of a backtrace, in which an inlined function has its own. Returns their number. */
size_t backtrace_lines(struct image *image, const struct backtrace *backtrace,
		       struct frame lines[MAX_BACKTRACE_LINES]);
void backtrace_print(FILE *out, struct image *image, const struct backtrace *backtrace);

void finding_print_to(FILE *out, struct image *image, const char *heading,
		      const struct finding *finding);
void finding_print(const struct findings *findings, const struct kept_finding *kept);

/*
 * A stream to the user, after all that the guest has printed so far. NULL if there is none.
 * Closing it sends the text.
 */
FILE *findings_open_messages(const struct findings *findings);

#endif
