/*
 * --record-from and --record-until: a gate (support/trace/recorder/setup.h) that lets one part of
 * the raw trace through to the recordings. It works from the trace alone, on the recorder's thread,
 * so the run is the same with it as without.
 */
#ifndef TOOLS_MACHINE_RECORDED_PART_H
#define TOOLS_MACHINE_RECORDED_PART_H

#include "support/config/config.h"
#include "support/image/image.h"
#include "support/trace/recorder/setup.h"

struct recorded_part;

bool recorded_part_is_wanted(const struct config *config);

/* Leaves `*part` NULL if the whole run is to be recorded. The arguments must outlive the part. */
bool recorded_part_open(struct recorded_part **part, const struct config *config,
			struct image *image, const struct recording_context *context,
			struct error *err);

/* NULL for a NULL part. */
const struct recording_gate *recorded_part_gate(const struct recorded_part *part);

/* Once the recorder is closed: fails if the part never began, and warns if it never ended. */
bool recorded_part_check(const struct recorded_part *part, const struct reporter *reporter,
			 struct error *err);

void recorded_part_close(struct recorded_part *part);

#endif
