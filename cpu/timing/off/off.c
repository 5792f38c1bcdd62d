/* No timing, and no caches. */
#include "cpu/timing/model.h"

const struct timing_model off_timing = { .charges_nothing = true };
