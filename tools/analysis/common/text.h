/* Output helpers for reports: quoting a CSV field, and checking that all output was written. */
#ifndef TOOLS_ANALYSIS_COMMON_TEXT_H
#define TOOLS_ANALYSIS_COMMON_TEXT_H

#include <stdbool.h>
#include <stdio.h>

#include "support/base/error.h"
#include "support/base/text.h"

/* Writes one field. Text that a spreadsheet would take for a formula gets a leading apostrophe. */
void text_put_csv(FILE *out, const char *text);

/* Flushes the report, and fails if any of it was lost. */
bool text_flush(FILE *out, struct error *err);

#endif
