/* What a change does to the length of a run, and how sure that is. */
#ifndef TOOLS_ANALYSIS_WHATIF_RUN_CHANGE_H
#define TOOLS_ANALYSIS_WHATIF_RUN_CHANGE_H

#include "tools/analysis/whatif/extrapolation.h"
#include "tools/analysis/whatif/retime.h"

/* A saving is advised only if its margin is under a tenth. */
static inline bool saving_is_certain(double saving, double margin)
{
	return 10 * margin < saving;
}

/* Both are the totals of a whole path (retimer_run_path). Positive if `after` takes longer. */
struct estimate run_change(const struct path_builder *builder, const struct retimed *before,
			   const struct retimed *after);

/* With several cores, the misses that `after` would have, given those counted for `before`. */
struct estimate misses_of_cores(const struct path_builder *builder, const struct retimed *before,
				const struct retimed *after, enum cache_level level,
				uint64_t counted, uint32_t lines_held);

#endif
