/*
 * Inside a retimer (retime.h) of several cores. Each core has a retimer of its own, and they snoop
 * each other's stores and share the bus, L2 and SDRAM.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_RETIME_CORES_H
#define TOOLS_ANALYSIS_WHATIF_RETIME_CORES_H

#include "tools/analysis/whatif/retime.h"

struct retimed_cores;

/*
 * Cores that share an L2 or SDRAM can lock into step, at one of several speeds. Those that are
 * perturbed are stalled now and then, as by --schedule-seed, and so show whether their speed is
 * such a one.
 */
struct retimed_cores *cores_create(const struct retimer_setup *setup,
				   const struct path_codes *codes, bool is_perturbed);
void cores_destroy(struct retimed_cores *cores);
uint32_t cores_lines_held(const struct retimed_cores *cores, enum cache_level level);

/* As retimer_run and retimer_run_path. */
struct retimed cores_run_as_recorded(struct retimed_cores *cores, const uint32_t *steps,
				     size_t count);
struct retimed cores_run_in_time(struct retimed_cores *cores, const struct path *path,
				 const uint32_t *steps);

#endif
