/* Where the recorded part of a run begins or ends: at a function, a cycle or a phase. */
#ifndef TOOLS_MACHINE_PART_BOUND_H
#define TOOLS_MACHINE_PART_BOUND_H

#include "support/base/error.h"
#include "support/trace/trace.h"
#include "tools/guest/images.h"

enum bound_kind { BOUND_NONE, BOUND_FUNCTION, BOUND_CYCLE, BOUND_PHASE };

struct part_bound {
	enum bound_kind kind;
	const char *option, *text; /* as the user typed them */
	uint64_t number;	   /* of the cycle or phase */
};

/*
 * A NULL text is BOUND_NONE. A function must be one of the image's, unless `has_sysroot` says that
 * other programs may yet be mapped.
 */
bool part_bound_parse(struct part_bound *bound, const char *option, const char *text,
		      struct image *image, bool has_sysroot, struct error *err);

/* Whether the block has the bound's function's entry or phase's mark, in the running process. */
bool part_bound_is_in(const struct part_bound *bound, const struct trace_block *block,
		      const struct guest_images *images);

/* Says why the bound was not reached by the end of the run. */
void part_bound_explain_miss(const struct part_bound *bound, uint64_t last_cycle, const char *when,
			     struct error *text);

#endif
