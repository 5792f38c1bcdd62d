/* The timing models' part of a snapshot. States that they could not compute with are refused. */
#ifndef CPU_TIMING_SNAPSHOT_H
#define CPU_TIMING_SNAPSHOT_H

#include "cpu/timing/pipeline.h"
#include "support/base/snapshot.h"

void pipeline_snapshot(struct pipeline *pipeline, const struct timing_config *config,
		       struct snapshot *snapshot);
void timed_memory_snapshot(struct timed_memory *memory, struct snapshot *snapshot);

#endif
