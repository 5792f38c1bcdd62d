/* profiler --graph: each function between its callers and its callees. */

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/reports/profile_tables.h"

enum relation { RELATION_CALLER, RELATION_SELF, RELATION_INLINED, RELATION_CALLEE };

/* A row of the table. A call gives two rows: one listed with the caller, one with the callee. */
struct graph_link {
	const struct function *function, *other; /* the latter is NULL for the root */
	enum relation relation;
	uint64_t calls, self, inclusive;
	uint64_t rank; /* the function's inclusive cost */
};

struct graph {
	const struct profile *profile;
	const struct report_request *request;
	KEYED_VECTOR(struct graph_link) links;
};

static struct graph_link *link_for(struct graph *graph, const struct function *function,
				   enum relation relation, const struct function *other)
{
	uint32_t key[] = { function->number, relation, other ? other->number : UINT32_MAX };
	struct graph_link *link = keyed_at(&graph->links, key, sizeof(key));

	if (!link->function)
		*link = (struct graph_link){ .function = function,
					     .other = other,
					     .relation = relation };
	return link;
}

static void add_to(struct graph_link *link, uint64_t calls, uint64_t self, uint64_t inclusive)
{
	link->calls += calls;
	link->self += self;
	link->inclusive += inclusive;
}

/* The function of a calling context (calls/tree.h), or the one that it is inlined in. */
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

		if (!profile_has_context(profile, i))
			continue;
		if (profile_host(profile, i) != i)
			link_for(graph, host_function(graph, i), RELATION_INLINED,
				 context->function)
				->self += measure_of(measure, &context->self);
		else if (context->level == 1)
			add_call(graph, context->parent, context->function, 0,
				 measure_of(measure, &profile->inclusive[i]));
	}
	for (uint32_t i = 0; i < tree_arc_count(tree); i++)
		if (profile_has_arc(profile, tree_arc(tree, i)))
			add_call(graph, tree_arc(tree, i)->from,
				 tree_context(tree, tree_arc(tree, i)->to)->function,
				 tree_arc(tree, i)->calls, 0);
}

static const char *other_name(const struct graph_link *link)
{
	return link->other ? link->other->name : ROOT_NAME;
}

static int compare_links(const void *left, const void *right)
{
	const struct graph_link *a = left, *b = right;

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

static void add_row(const struct graph *graph, const struct graph_link *link, struct table *table)
{
	static const char *const relations[] = { "caller", "self", "inlined", "callee" };
	static const char *const marks[] = { "    < ", "", "    = ", "    > " };
	struct cell blank = is_for_people(graph->request) ? cell_text("") : cell_none();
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

static void add_rows(const struct graph *graph, struct table *table)
{
	const struct report_request *request = graph->request;
	uint32_t latest = UINT32_MAX, shown = 0;

	for (const struct graph_link *link = graph->links.items; link < vector_end(&graph->links);
	     link++) {
		if (!request_selects(request, link->function) &&
		    !(link->relation == RELATION_INLINED && request_selects(request, link->other)))
			continue;
		if (link->function->number != latest) {
			if (request->top && shown == request->top)
				return;
			if (shown++ && is_for_people(request))
				add_blank_row(table);
			latest = link->function->number;
		}
		add_row(graph, link, table);
	}
}

static bool tabulate(const struct profile *profile, const struct report_request *request,
		     struct table *table, struct error *err)
{
	struct graph graph = { .profile = profile, .request = request };

	if (!request_check_function(profile, request, err))
		return false;
	table->title = "Each function, below its callers (<) and above what is inlined in it (=) "
		       "and its callees (>)";
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "function", "relation", "other");
	table_add_column(table, "calls", 0);
	add_cost_columns(table, request);
	table_add_column(table, "function", COLUMN_FOR_PEOPLE);
	find_links(&graph);
	for (size_t i = 0, count = graph.links.count; i < count; i++) {
		const struct function *function = graph.links.items[i].function;
		uint64_t rank = link_for(&graph, function, RELATION_SELF, function)->inclusive;

		graph.links.items[i].rank = rank;
	}
	vector_sort(&graph.links, compare_links);
	add_rows(&graph, table);
	keyed_free(&graph.links);
	return true;
}

bool graph_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return profile_print_table(request, recording, NEEDS_INLINES, tabulate, err);
}
