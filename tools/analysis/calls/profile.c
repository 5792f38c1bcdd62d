#include "tools/analysis/calls/profile.h"

#include <stdlib.h>

#include "support/image/debug_files.h"
#include "tools/analysis/common/alloc.h"

uint32_t profile_host(const struct profile *profile, uint32_t context)
{
	while (context != CONTEXT_ROOT && !(profile->needs & NEEDS_INLINED_ROWS) &&
	       tree_context(profile->tree, context)->function->inlined)
		context = tree_context(profile->tree, context)->parent;
	return context;
}

bool profile_has_cost(const struct profile *profile, const struct totals *cost)
{
	return !profile->is_part || !all_zero((const uint8_t *)cost, sizeof(*cost));
}

static uint64_t link_order(const struct function *function)
{
	return function->symbol
		       ? (uint64_t)function->program->number << 32 | function->symbol->address
		       : UINT64_MAX;
}

static int compare_rows(const void *first, const void *second)
{
	const struct profile_row *a = first, *b = second;
	uint64_t a_cycles = totals_cycles(&a->self);
	uint64_t b_cycles = totals_cycles(&b->self);

	if (a_cycles != b_cycles)
		return a_cycles < b_cycles ? 1 : -1;
	if (link_order(a->function) != link_order(b->function))
		return link_order(a->function) < link_order(b->function) ? -1 : 1;
	return strcmp(a->function->name, b->function->name);
}

/* A function's inclusive cost is that of its outermost contexts, so recursion counts once. */
static void add_context(struct profile *profile, uint32_t number)
{
	const struct context *context = tree_context(profile->tree, number);
	const struct function *function =
		tree_context(profile->tree, profile_host(profile, number))->function;
	struct profile_row *row = &profile->rows[function->number];

	row->function = function;
	row->calls += context->calls;
	row->longest_call = max_u64(row->longest_call, context->longest_call);
	totals_add(&row->self, &context->self, 1);
	if (context->function == function && context->level == 1)
		totals_add(&row->inclusive, &profile->inclusive[number], 1);
}

static void list_rows(struct profile *profile)
{
	uint32_t count = names_function_count(profile->names);

	profile->inclusive = tree_inclusive(profile->tree);
	profile->rows = must_calloc(count, sizeof(*profile->rows));
	profile->totals = profile->inclusive[CONTEXT_ROOT];
	for (uint32_t i = CONTEXT_ROOT + 1; i < tree_size(profile->tree); i++)
		if (profile_has_context(profile, i))
			add_context(profile, i);
	for (uint32_t i = 0; i < count; i++)
		if (profile->rows[i].function)
			profile->rows[profile->row_count++] = profile->rows[i];
	qsort(profile->rows, profile->row_count, sizeof(*profile->rows), compare_rows);
}

static bool has_symbols(const struct program *program)
{
	size_t count;

	image_symbols(program->image, &count);
	return count != 0;
}

static bool has_run(const struct profile *profile, const struct program *program)
{
	for (size_t i = 0; i < profile->row_count; i++)
		if (profile->rows[i].function->program == program)
			return true;
	return false;
}

static void check_images(const struct profile *profile, const struct recording *recording)
{
	const struct program *program;

	if (!recording->further_image_count && !recording_has_symbols(recording) &&
	    !image_debug_problem(recording->image))
		report_warning(&recording->reporter,
			       "%s has no symbols; record an ELF file that is not stripped, "
			       "or name one with --image",
			       recording->name);
	for (uint32_t i = 0; (program = names_program(profile->names, i)); i++)
		if (program->source == PROGRAM_NAMED && !program->was_refused &&
		    !program->only_lends && !profile->is_part && !has_run(profile, program))
			report_warning(&recording->reporter,
				       has_symbols(program) ? "no function of %s ran"
							    : "%s has no symbols",
				       program->name);
}

static void check_totals(struct profile *profile, const struct recording *recording)
{
	const struct totals *counted = reader_totals(recording->reader);

	profile->complete = counted != NULL;
	if (counted && !profile->is_part &&
	    memcmp(counted, &profile->totals, SIMULATED_TOTALS_SIZE) != 0)
		report_warning(&recording->reporter,
			       "the blocks in %s do not add up to the totals at its end",
			       recording->name);
}

static bool ask_for_trackers(struct profile *profile, struct error *err)
{
	struct call_tracker *calls = replay_tracker(profile->replay, &calls_tracker, err);
	struct call_options options = {
		.inlines = profile->needs & (NEEDS_INLINES | NEEDS_INLINED_ROWS),
		.sites = profile->needs & NEEDS_SITES,
		.times_calls = profile->needs & NEEDS_LONGEST_CALLS,
		.timeline = profile->needs & NEEDS_TIMELINE ? &profile->timeline : NULL,
	};

	if (!calls)
		return false;
	profile->calls = calls;
	profile->tree = calls_tree(calls);
	profile->names = profile->tree->names;
	calls_configure(calls, options);
	if (!(profile->needs & NEEDS_INSTRUCTIONS))
		return true;
	profile->instructions = replay_tracker(profile->replay, &instructions_tracker, err);
	return profile->instructions != NULL;
}

bool profile_prepare(struct profile *profile, struct recording *recording, uint32_t needs,
		     struct error *err)
{
	*profile = (struct profile){ .needs = needs, .replay = replay_create(recording, err) };
	return profile->replay && ask_for_trackers(profile, err);
}

bool profile_run_edited(struct profile *profile, profile_editor *edit, void *self,
			struct error *err)
{
	const struct recording *recording = profile->replay->recording;

	if (!replay_run(profile->replay, err) || (edit && !edit(self, err)))
		return false;
	profile->is_part = edit != NULL;
	list_rows(profile);
	profile->timing_model = profile->replay->context->timing_model;
	profile->timed = context_is_timed(profile->replay->context);
	check_totals(profile, recording);
	check_images(profile, recording);
	return true;
}

bool profile_run(struct profile *profile, struct error *err)
{
	return profile_run_edited(profile, NULL, NULL, err);
}

void profile_free(struct profile *profile)
{
	replay_destroy(profile->replay);
	timeline_free(&profile->timeline);
	free(profile->inclusive);
	free(profile->rows);
}
