/*
 * profiler --contexts: each function once for every chain of its nearest callers and every level of
 * recursion. A group is one such row, which adds up the contexts (calls/tree.h) that look alike.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/reports/profile_tables.h"

struct context_group {
	const char *path;
	const struct function *function;
	uint32_t level;
	uint64_t calls, self, inclusive;
};

struct grouping {
	const struct profile *profile;
	const struct report_request *request;
	struct intern_table keys; /* the function's number, then the path */
	struct bytes key;
	uint32_t *group_of; /* by context */
	struct context_group *groups;
};

static void append_text(struct bytes *bytes, const char *text)
{
	bytes_append(bytes, text, strlen(text));
}

/* Appends the callers' names. Direct recursion is named once, since the level shows its depth. */
static void append_callers(struct grouping *grouping, const struct context *callee, uint32_t depth)
{
	const struct call_tree *tree = grouping->profile->tree;
	const struct context *caller = tree_context(tree, callee->parent);

	while (caller->function == callee->function && !callee->folded) {
		callee = caller;
		caller = tree_context(tree, callee->parent);
	}
	if (!depth || !caller->function)
		return;
	if (!callee->folded)
		append_callers(grouping, caller, depth - 1);
	append_text(&grouping->key, callee->folded ? FOLDED_CALLS : caller->function->name);
	append_text(&grouping->key, ";");
}

static uint32_t number_group(struct grouping *grouping, const struct context *context,
			     uint32_t level)
{
	struct bytes *key = &grouping->key;
	char suffix[16] = "";

	if (level > 1)
		snprintf(suffix, sizeof(suffix), "'%" PRIu32, level);
	key->size = 0;
	bytes_append(key, &context->function->number, sizeof(uint32_t));
	append_callers(grouping, context, grouping->request->depth);
	append_text(key, context->function->name);
	bytes_append(key, suffix, strlen(suffix) + 1);
	check_allocation(!key->failed);
	return must_intern(&grouping->keys, key->data, key->size);
}

static bool is_outermost(const struct grouping *grouping, uint32_t number)
{
	const struct call_tree *tree = grouping->profile->tree;

	if (tree_context(tree, number)->level == 1)
		return true;
	for (uint32_t above = number; (above = tree_context(tree, above)->parent) != CONTEXT_ROOT;)
		if (grouping->group_of[above] == grouping->group_of[number])
			return false;
	return true;
}

static void add_context(struct grouping *grouping, uint32_t number)
{
	const struct context *context = tree_context(grouping->profile->tree, number);
	struct measure measure = grouping->request->measure;
	uint32_t level = (uint32_t)min_u64(context->level, grouping->request->recursion);
	uint32_t found = number_group(grouping, context, level);
	struct context_group *group = &grouping->groups[found];

	grouping->group_of[number] = found;
	group->path = (const char *)intern_data(&grouping->keys, found) + sizeof(uint32_t);
	group->function = context->function;
	group->level = level;
	group->calls += context->calls;
	group->self += measure_of(measure, &context->self);
	if (is_outermost(grouping, number))
		group->inclusive += measure_of(measure, &grouping->profile->inclusive[number]);
}

static int compare_groups(const void *left, const void *right)
{
	const struct context_group *a = left, *b = right;

	if (a->self != b->self)
		return a->self < b->self ? 1 : -1;
	return strcmp(a->path, b->path);
}

static void fill_table(const struct grouping *grouping, struct table *table)
{
	const struct report_request *request = grouping->request;
	uint64_t total = measure_of(request->measure, &grouping->profile->totals);

	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "context", "function", "level");
	table_add_column(table, "calls", 0);
	add_cost_columns(table, request);
	table_add_column(table, request->depth ? "context" : "function", COLUMN_FOR_PEOPLE);
	qsort(grouping->groups, grouping->keys.count, sizeof(struct context_group), compare_groups);
	for (uint32_t i = 0; i < grouping->keys.count; i++) {
		const struct context_group *group = &grouping->groups[i];

		if (!request_selects(request, group->function))
			continue;
		table_add(table, cell_text(group->path));
		table_add(table, cell_text(group->function->name));
		table_add(table, cell_count(group->level));
		table_add(table, group->function->inlined ? cell_none() : cell_count(group->calls));
		table_add(table, cell_count(group->self));
		table_add(table, cell_count(group->inclusive));
		table_add(table, cell_percent((double)group->inclusive, total));
		table_add(table, cell_text(group->path));
	}
	table_keep(table, request->top);
}

static bool tabulate(const struct profile *profile, const struct report_request *request,
		     struct table *table, struct error *err)
{
	uint32_t count = tree_size(profile->tree);
	struct grouping grouping = { .profile = profile, .request = request };

	if (!request_check_function(profile, request, err))
		return false;
	grouping.group_of = must_calloc(count, sizeof(*grouping.group_of));
	grouping.groups = must_calloc(count, sizeof(*grouping.groups));
	for (uint32_t i = CONTEXT_ROOT + 1; i < count; i++)
		if (profile_has_context(profile, i))
			add_context(&grouping, i);
	fill_table(&grouping, table);
	intern_clear(&grouping.keys);
	bytes_free(&grouping.key);
	free(grouping.group_of);
	free(grouping.groups);
	return true;
}

bool contexts_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return profile_print_table(request, recording, 0, tabulate, err);
}
