/* Each function between its callers and its callees. */
#include <stdlib.h>

#include "tools/analysis/common/keyed_list.h"
#include "tools/analysis/reports/profile_views.h"

enum relation { RELATION_CALLER, RELATION_SELF, RELATION_INLINED, RELATION_CALLEE };

/* One row. A call has two: one with the caller, and one with the callee. */
struct link {
	const struct function *function, *other; /* the latter is NULL for the root */
	enum relation relation;
	uint64_t calls, self, inclusive;
	uint64_t rank; /* the function's inclusive cost */
};

struct graph {
	const struct profile *profile;
	const struct view_request *request;
	struct keyed_list links;
	struct link discarded; /* takes what there is no memory for */
};

static struct link *link_for(struct graph *graph, const struct function *function,
			     enum relation relation, const struct function *other)
{
	uint32_t key[] = { function->number, relation, other ? other->number : UINT32_MAX };
	struct link *link = keyed_item(&graph->links, key, sizeof(key), sizeof(*link));

	if (!link)
		return &graph->discarded;
	if (!link->function)
		*link = (struct link){ .function = function, .other = other, .relation = relation };
	return link;
}

static void add_to(struct link *link, uint64_t calls, uint64_t self, uint64_t inclusive)
{
	link->calls += calls;
	link->self += self;
	link->inclusive += inclusive;
}

static const struct function *host_function(const struct graph *graph, uint32_t context)
{
	return tree_context(graph->profile->tree, profile_host(graph->profile, context))->function;
}

static void add_call(struct graph *graph, uint32_t from, const struct function *callee,
		     uint64_t calls, uint64_t inclusive)
{
	const struct function *caller = host_function(graph, from);

	add_to(link_for(graph, callee, RELATION_CALLER, caller), calls, 0, inclusive);
	if (caller)
		add_to(link_for(graph, caller, RELATION_CALLEE, callee), calls, 0, inclusive);
}

static void find_links(struct graph *graph)
{
	const struct profile *profile = graph->profile;
	const struct call_tree *tree = profile->tree;
	struct measure measure = graph->request->measure;

	for (const struct profile_row *row = profile->rows;
	     row < profile->rows + profile->row_count; row++)
		add_to(link_for(graph, row->function, RELATION_SELF, row->function), row->calls,
		       measure_of(measure, &row->self), measure_of(measure, &row->inclusive));
	for (uint32_t i = CONTEXT_ROOT + 1; i < tree_size(tree); i++) {
		const struct context *context = tree_context(tree, i);

		if (profile_host(profile, i) != i)
			link_for(graph, host_function(graph, i), RELATION_INLINED,
				 context->function)
				->self += measure_of(measure, &context->self);
		else if (context->level == 1)
			add_call(graph, context->parent, context->function, 0,
				 measure_of(measure, &profile->inclusive[i]));
	}
	for (uint32_t i = 0; i < tree_arc_count(tree); i++)
		add_call(graph, tree_arc(tree, i)->from,
			 tree_context(tree, tree_arc(tree, i)->to)->function,
			 tree_arc(tree, i)->calls, 0);
}

static const char *other_name(const struct link *link)
{
	return link->other ? link->other->name : ROOT_NAME;
}

static int compare_links(const void *left, const void *right)
{
	const struct link *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank < b->rank ? 1 : -1;
	if (a->function != b->function)
		return a->function->number < b->function->number ? -1 : 1;
	if (a->relation != b->relation)
		return a->relation < b->relation ? -1 : 1;
	if (a->self + a->inclusive != b->self + b->inclusive)
		return a->self + a->inclusive < b->self + b->inclusive ? 1 : -1;
	return strcmp(other_name(a), other_name(b));
}

static void add_row(const struct graph *graph, const struct link *link, struct table *table)
{
	static const char *const relations[] = { "caller", "self", "inlined", "callee" };
	static const char *const marks[] = { "    < ", "", "    = ", "    > " };
	struct cell blank = graph->request->for_people ? cell_text("") : cell_none();
	bool is_inlined = link->relation == RELATION_INLINED;
	bool has_self = is_inlined || link->relation == RELATION_SELF;
	const struct function *callee =
		link->relation == RELATION_CALLEE ? link->other : link->function;
	uint64_t total = measure_of(graph->request->measure, &graph->profile->totals);

	table_add(table, cell_text(link->function->name));
	table_add(table, cell_text(relations[link->relation]));
	table_add(table,
		  link->relation == RELATION_SELF ? cell_none() : cell_text(other_name(link)));
	table_add(table, is_inlined || callee->inlined ? blank : cell_count(link->calls));
	table_add(table, has_self ? cell_count(link->self) : blank);
	table_add(table, is_inlined ? blank : cell_count(link->inclusive));
	table_add(table, is_inlined ? blank : cell_percent((double)link->inclusive, total));
	table_add_format(table, "%s%s", marks[link->relation], other_name(link));
}

static void add_blank_row(struct table *table)
{
	for (size_t i = 0; i < table_column_count(table); i++)
		table_add(table, cell_text(""));
}

static void add_rows(const struct graph *graph, const struct link *links, size_t count,
		     struct table *table)
{
	const struct view_request *request = graph->request;
	uint32_t latest = UINT32_MAX, shown = 0;

	for (const struct link *link = links; link < links + count; link++) {
		if (!view_selects(request, link->function) &&
		    !(link->relation == RELATION_INLINED && view_selects(request, link->other)))
			continue;
		if (link->function->number != latest) {
			if (request->top && shown == request->top)
				return;
			if (shown++ && request->for_people)
				add_blank_row(table);
			latest = link->function->number;
		}
		add_row(graph, link, table);
	}
}

bool graph_view(const struct profile *profile, const struct view_request *request,
		struct table *table, struct error *err)
{
	struct graph graph = { .profile = profile, .request = request };
	struct link *links;
	size_t count;

	if (!view_check_function(profile, request, err))
		return false;
	table->title = "Each function, below its callers (<) and above what is inlined in it (=) "
		       "and its callees (>)";
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "function", "relation", "other");
	table_add_column(table, "calls", 0);
	view_add_cost_columns(table, request);
	table_add_column(table, "function", COLUMN_FOR_PEOPLE);
	find_links(&graph);
	links = LIST_ITEMS(struct link, graph.links.items);
	count = graph.links.failed ? 0 : graph.links.keys.count;
	for (size_t i = 0; i < count; i++)
		links[i].rank =
			link_for(&graph, links[i].function, RELATION_SELF, links[i].function)
				->inclusive;
	if (count) {
		qsort(links, count, sizeof(*links), compare_links);
		add_rows(&graph, links, count, table);
	}
	keyed_list_clear(&graph.links);
	return !graph.links.failed || fail_no_memory(err);
}
