/* mprofiler --function-order: the order of functions that avoids most I-cache conflicts. */
#ifndef TOOLS_ANALYSIS_WHATIF_FUNCTION_ORDER_H
#define TOOLS_ANALYSIS_WHATIF_FUNCTION_ORDER_H

#include "tools/analysis/whatif/rebuild.h"

/* Zero-initialised is empty. */
struct function_order {
	const struct linked_section *section; /* NULL if no function can be named */
	uint32_t first_piece;		      /* before which the functions go */
	struct unit_list units;		      /* none unless that saves cycles */
	uint64_t saving;
	int64_t saved_misses;
	struct notes notes;
};

/* Fails, with the cause, if no order can matter. */
bool function_order_find(const struct rebuild *rebuild, struct function_order *order,
			 struct error *err);
void function_order_free(struct function_order *order);

/* FORMAT_TABLE is the linker script fragment. */
bool function_order_report(struct recording *recording, const struct rebuild_request *request,
			   FILE *out, struct error *err);

#endif
