#include "tools/analysis/export/exports.h"

#include <inttypes.h>

#include "support/base/text.h"

static void put_stack(const struct call_tree *tree, const struct context *context, FILE *out)
{
	if (context->parent != CONTEXT_ROOT) {
		put_stack(tree, tree_context(tree, context->parent), out);
		fputs(context->folded ? ";" FOLDED_CALLS ";" : ";", out);
	}
	text_put_field(out, context->function->name, ';');
}

bool export_folded(struct profile *profile, const struct export_request *request, FILE *out,
		   struct error *err)
{
	(void)err;
	for (uint32_t i = CONTEXT_ROOT + 1; i < tree_size(profile->tree) && !ferror(out); i++) {
		const struct context *context = tree_context(profile->tree, i);
		uint64_t cost = measure_of(request->measure, &context->self);

		if (!cost)
			continue;
		put_stack(profile->tree, context, out);
		fprintf(out, " %" PRIu64 "\n", cost);
	}
	return true;
}

bool export_perfetto(struct profile *profile, const struct export_request *request, FILE *out,
		     struct error *err)
{
	uint64_t omitted = timeline_write(&profile->timeline, profile->replay->context, out);

	(void)request;
	(void)err;
	if (omitted)
		report_warning(&profile->replay->recording->reporter,
			       "the timeline leaves out its %" PRIu64 " shortest slices; it holds "
			       "at most %d calls and as many turns",
			       omitted, TIMELINE_MAX_SLICES);
	return true;
}
