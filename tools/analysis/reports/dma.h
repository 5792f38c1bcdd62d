/* The view --dma: what each device read and wrote by itself. */
#ifndef TOOLS_ANALYSIS_REPORTS_DMA_H
#define TOOLS_ANALYSIS_REPORTS_DMA_H

#include "tools/analysis/common/table.h"
#include "tools/analysis/replay/recording.h"

/* Of the device that made a TRACE_DMA event. */
const char *dma_device_name(const struct recording_context *context, uint32_t base);

/* Fills an empty table with a row for each device and object, or page outside any object. */
bool dma_report(struct recording *recording, struct table *table, struct error *err);

#endif
