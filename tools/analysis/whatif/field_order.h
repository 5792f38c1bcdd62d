/* mprofiler --field-order: for each struct, the order of fields that saves most cycles. */
#ifndef TOOLS_ANALYSIS_WHATIF_FIELD_ORDER_H
#define TOOLS_ANALYSIS_WHATIF_FIELD_ORDER_H

#include "tools/analysis/whatif/field_layout.h"
#include "tools/analysis/whatif/rebuild.h"

struct field_advice {
	uint32_t shape; /* struct_uses.h */
	struct field_layout before, after;
	struct estimate saving;
};

/* Zero-initialised is empty. */
struct field_orders {
	/* By shape. A struct that cannot be laid out has no fields. */
	VECTOR(struct struct_fields) structs;
	VECTOR(struct field_pins) pins;

	VECTOR(struct field_advice) advice; /* the largest saving first, each for itself */
	struct notes notes;
};

/* `name` is that of one struct, or NULL for all. Fails, with the cause, if nothing can be tried. */
bool field_orders_find(const struct rebuild *rebuild, const char *name, struct field_orders *orders,
		       struct error *err);
void field_orders_free(struct field_orders *orders);

/* Notes what the program may do that the new order would break. */
void field_orders_note_risks(const struct rebuild *rebuild, const struct field_advice *advice,
			     struct notes *notes);

bool field_order_report(struct recording *recording, const struct rebuild_request *request,
			FILE *out, struct error *err);

#endif
