#include "support/trace/version2/migration.h"

void version2_charge_map(struct charge_map *map)
{
	*map = (struct charge_map){
		.cause_count = 9,
		.counter_count = 5,
		.kinds = { CAUSE_ISSUE, CAUSE_HAZARD, CAUSE_BRANCH, CAUSE_MULDIV, CAUSE_IMISS,
			   CAUSE_DMISS, CAUSE_STORE_BUFFER, CAUSE_DEVICE, CAUSE_IDLE,
			   CAUSE_COUNT + EVENT_COUNTER_IMISS, CAUSE_COUNT + EVENT_COUNTER_DMISS,
			   CAUSE_COUNT + EVENT_COUNTER_ITLB_MISS,
			   CAUSE_COUNT + EVENT_COUNTER_DTLB_MISS,
			   CAUSE_COUNT + EVENT_COUNTER_MISPREDICTION },
	};
}
