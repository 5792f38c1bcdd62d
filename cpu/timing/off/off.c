/* No timing, and no caches. mprofiler --caches assumes mor1kx's policy for such a recording. */
#include "cpu/timing/model.h"

const struct timing_model off_timing = { .charges_nothing = true,
					 .caches = { .wrong_path_fetches = true } };
