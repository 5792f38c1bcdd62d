/* Shares independent jobs among the host's processors. */
#ifndef TOOLS_ANALYSIS_WHATIF_JOBS_H
#define TOOLS_ANALYSIS_WHATIF_JOBS_H

#include "support/base/worker_pool.h"

/* As worker_pool_run, for any number of items. No job may wait for another. */
void jobs_run(worker_job *job, void *items, size_t item_size, size_t count);

#endif
