/* Where a sample leaves a saving uncertain, reads the recording again and times all of the run. */
#ifndef TOOLS_ANALYSIS_WHATIF_RECHECK_H
#define TOOLS_ANALYSIS_WHATIF_RECHECK_H

#include "tools/analysis/whatif/trial.h"

/*
 * `trial` has not been run, and has only shifts. Returns false, with `gain` unchanged, if the
 * recording cannot be read again, as from a pipe.
 */
bool recheck(const struct recording *recording, const struct trial *trial, struct gain *gain);

#endif
