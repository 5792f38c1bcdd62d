#include "tools/analysis/query/plan.h"

#include "support/base/nearest.h"

uint32_t plan_slot_of(const struct query_plan *plan, enum key_id key)
{
	for (uint32_t i = 0; i < plan->slot_count; i++)
		if (plan->slots[i].key == key)
			return i;
	return MAX_SLOTS;
}

static bool is_late(const struct expr_node *node)
{
	return node->keys & keys_provisional();
}

/* Gives each key of the node a slot. A late node may not use `cycle`: rows would be unbounded. */
static bool keep_keys_apart(struct query_plan *plan, const struct expr_node *node,
			    struct error *err)
{
	if (node->keys & KEY_BIT(KEY_CYCLE) && is_late(node))
		return fail(err,
			    "%s: cycle and %s can only be joined by && outside all other operators",
			    plan->parser.option,
			    all_keys[first_key(node->keys & keys_provisional())].name);
	for (enum key_id key = 0; key < KEY_COUNT; key++)
		if (node->keys & KEY_BIT(key) && plan_slot_of(plan, key) == MAX_SLOTS)
			plan->slots[plan->slot_count++] = (struct slot){ .key = key };
	return true;
}

static const struct plan_column *column_named(const struct query_plan *plan, const char *name)
{
	for (uint32_t i = 0; i < plan->column_count; i++)
		if (strcmp(plan->columns[i].name, name) == 0)
			return &plan->columns[i];
	return NULL;
}

static bool refuse_metric_as_column(const char *name, struct error *err)
{
	return fail(err, "--by: %s is the name of a metric; call the expression something else",
		    name);
}

/* NAME=EXPR hides a metric that is not shown anyway, so that a new metric breaks no query. */
static bool parse_column(struct query_plan *plan, struct plan_column *column, struct error *err)
{
	struct expr_parser *parser = &plan->parser;

	if (!parser_word(parser, column->name))
		return parser_expected(parser, "a key or NAME=EXPR");
	if (column_named(plan, column->name))
		return fail(err, "--by names %s twice", column->name);
	column->key = KEY_COUNT;
	if (!parser_accept(parser, "=")) {
		column->key = key_named(column->name);
		column->node = parser_key(parser, column->name);
	} else if (metric_named(column->name) && metric_named(column->name)->flags & METRIC_USUAL) {
		return refuse_metric_as_column(column->name, err);
	} else {
		column->node = parser_expression(parser);
	}
	if (!column->node)
		return false;
	plan->keys |= column->node->keys;
	column->slot = MAX_SLOTS;
	if (column->key != KEY_COUNT || is_late(column->node))
		return keep_keys_apart(plan, column->node, err);
	column->slot = plan->slot_count++;
	plan->slots[column->slot] = (struct slot){ KEY_COUNT, column->node };
	return true;
}

static bool parse_columns(struct query_plan *plan, const char *text, struct error *err)
{
	struct expr_parser *parser = &plan->parser;

	parser_start(parser, "--by", text, err);
	do {
		if (plan->column_count == MAX_COLUMNS)
			return fail(err, "--by takes at most %d keys", MAX_COLUMNS);
		if (!parse_column(plan, &plan->columns[plan->column_count], err))
			return false;
		plan->column_count++;
	} while (parser_accept(parser, ","));
	return !*parser->at || parser_expected(parser, "a comma, or NAME= before an expression,");
}

static void add_hidden_column(struct query_plan *plan, enum key_id key)
{
	plan->columns[plan->column_count++] =
		(struct plan_column){ .key = key, .slot = plan->slot_count };
	plan->slots[plan->slot_count++] = (struct slot){ .key = key };
	plan->keys |= KEY_BIT(key);
}

static void add_client_columns(struct query_plan *plan, const struct query_client *client)
{
	add_hidden_column(plan, KEY_TALLY);
	if (client->code_value)
		add_hidden_column(plan, KEY_CLIENT_CODE);
	if (client->by_context)
		add_hidden_column(plan, KEY_CONTEXT_NUMBER);
}

static bool add_filter(struct query_plan *plan, const struct expr_node *node, struct error *err)
{
	struct filter *filter;

	if (!node)
		return false;
	if (node->operation == OP_LOGICAL_AND)
		return add_filter(plan, node->operands[0], err) &&
		       add_filter(plan, node->operands[1], err);
	filter = is_late(node) ? &plan->late : &plan->early;
	if (filter->count == MAX_TERMS)
		return fail(err, "--where: too many terms");
	filter->terms[filter->count++] = node;
	plan->keys |= node->keys;
	plan->filtered_keys |= node->keys;
	return !is_late(node) || keep_keys_apart(plan, node, err);
}

/* A filter may use the names that --by has defined. */
static bool parse_filter(struct query_plan *plan, const char *text, struct error *err)
{
	struct expr_parser *parser = &plan->parser;
	struct expr_definition definitions[MAX_COLUMNS];
	const struct expr_node *node;

	for (uint32_t i = 0; i < plan->column_count; i++)
		if (plan->columns[i].key == KEY_COUNT)
			definitions[parser->definition_count++] =
				(struct expr_definition){ plan->columns[i].name,
							  plan->columns[i].node };
	parser->definitions = definitions;
	parser_start(parser, "--where", text, err);
	node = parser_expression(parser);
	parser->definitions = NULL;
	parser->definition_count = 0;
	if (node && *parser->at)
		return parser_expected(parser, "an operator");
	return add_filter(plan, node, err);
}

static void add_metric(struct query_plan *plan, const struct metric *metric)
{
	for (uint32_t i = 0; i < plan->metric_count; i++)
		if (plan->metrics[i] == metric)
			return;
	plan->metrics[plan->metric_count++] = metric;
	plan->counters |= metric->counters;
}

static bool parse_metrics(struct query_plan *plan, const char *text, struct error *err)
{
	struct expr_parser *parser = &plan->parser;
	char name[MAX_WORD];

	if (!text) {
		for (uint32_t i = 0; i < metric_count; i++)
			if (!column_named(plan, all_metrics[i].name))
				add_metric(plan, &all_metrics[i]);
		return true;
	}
	parser_start(parser, "--metrics", text, err);
	do {
		if (!parser_word(parser, name))
			return parser_expected(parser, "a metric");
		if (!metric_named(name))
			return metric_fail_unknown(&(struct nearest){ .wanted = name }, err);
		if (column_named(plan, name))
			return refuse_metric_as_column(name, err);
		add_metric(plan, metric_named(name));
	} while (parser_accept(parser, ","));
	return !*parser->at || parser_expected(parser, "a comma");
}

static bool parse_sort(struct query_plan *plan, const char *name, struct error *err)
{
	struct nearest nearest = { .wanted = name };

	plan->sort_column = column_named(plan, name);
	plan->sort_metric = plan->sort_column ? NULL : metric_named(name);
	if (plan->sort_metric)
		add_metric(plan, plan->sort_metric);
	if (plan->sort_metric || plan->sort_column)
		return true;
	if (key_named(name) != KEY_COUNT)
		return fail(err, "--sort %s needs that key in --by", name);
	for (uint32_t i = 0; i < plan->column_count; i++)
		nearest_consider(&nearest, plan->columns[i].name);
	return metric_fail_unknown(&nearest, err);
}

bool plan_make(struct query_plan *plan, const struct query_request *request, struct error *err)
{
	plan->parser.dictionaries = plan->dictionaries;
	if (request->client)
		add_client_columns(plan, request->client);
	return (request->client || parse_columns(plan, request->by, err)) &&
	       (!request->where || parse_filter(plan, request->where, err)) &&
	       (!request->object ||
		add_filter(plan, parser_match(&plan->parser, KEY_OBJECT, request->object), err)) &&
	       parse_metrics(plan, request->metrics, err) &&
	       (!request->sort || parse_sort(plan, request->sort, err));
}

void plan_free(struct query_plan *plan)
{
	for (enum key_id key = 0; key < KEY_COUNT; key++)
		dictionary_free(&plan->dictionaries[key]);
}
