/* Code coverage: every instruction of the images, with its counts, including those never run. */
#ifndef TOOLS_ANALYSIS_CALLS_COVERAGE_H
#define TOOLS_ANALYSIS_CALLS_COVERAGE_H

#include "tools/analysis/calls/profile.h"

/* An instruction counts as executed also if its every attempt ended in an exception. */
typedef void coverage_visitor(void *self, const struct instruction *insn);

/* Visits each function's instructions by address. The profile must have NEEDS_INSTRUCTIONS. */
void coverage_visit(const struct profile *profile, coverage_visitor *visit, void *self);

#endif
