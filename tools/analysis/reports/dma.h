/* What the reports of DMA transfers share. */
#ifndef TOOLS_ANALYSIS_REPORTS_DMA_H
#define TOOLS_ANALYSIS_REPORTS_DMA_H

#include "support/trace/context.h"

/* The name of the device at `base`, which a TRACE_DMA event gives. */
const char *dma_device_name(const struct recording_context *context, uint32_t base);

#endif
