/* What explanation.c, which explains exceptions, shares with loop_explanation.c. */
#ifndef TOOLS_CHECK_HANGS_DRAFT_H
#define TOOLS_CHECK_HANGS_DRAFT_H

#include <stdio.h>

#include "tools/check/hangs/explanation.h"

/* An explanation that is being written. */
struct draft {
	struct explanation *explanation;
	struct finding *finding;
	struct machine *machine;
	FILE *what, *notes;
};

bool draft_begin(struct draft *draft, struct explanation *explanation, struct machine *machine,
		 enum finding_kind kind);
void draft_end(struct draft *draft);
void draft_name_task(struct draft *draft, uint32_t sp);
void draft_blame_exception(struct draft *draft, const struct taken_exception *taken);
void draft_double_fault(struct draft *draft, const struct taken_exception *first,
			const struct taken_exception *second);

struct trail trail_of_exception(struct machine *machine, const struct taken_exception *taken,
				const char *label);
enum finding_kind finding_for_vector(uint32_t vector);

#endif
