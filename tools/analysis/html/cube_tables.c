/*
 * Turns a breakdown (breakdown.h) into tables. A cube becomes a table of numbers, whose columns
 * `actor` and `key` are rows of two other tables, which have the names.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "support/base/bits.h"
#include "tools/analysis/html/page_data.h"

enum { MOST_LINES = 2000, MOST_CONTEXTS = 20000 };

/* The key of all that were cut from a cube. */
#define OTHERS UINT32_MAX

static int64_t final_value(struct breakdown *breakdown, enum key_id key, uint64_t provisional)
{
	return all_keys[key].finalize(&breakdown->env, key, (int64_t)provisional);
}

static struct cell name_cell(const struct breakdown *breakdown, enum key_id key, int64_t value)
{
	return cell_text(dictionary_name(&breakdown->dictionaries[key], value));
}

/* A metric that is 0 throughout gets no column. */
static struct table *add_cube(struct page_data *page, const char *name, const struct cube *cube)
{
	struct table *table = PAGE_START_TABLE(page, name, "interval", "actor", "key");
	uint64_t totals[MAX_METRICS] = { 0 };

	for (uint32_t row = 0; row < cube_rows(cube); row++)
		for (uint32_t i = 0; i < cube->metric_count; i++)
			totals[i] += cube_values(cube, row)[i];
	for (uint32_t i = 0; i < cube->metric_count; i++)
		if (totals[i])
			table_set_total(table, table_add_column(table, cube->metrics[i]->name, 0),
					cell_count(totals[i]));
	for (uint32_t row = 0; row < cube_rows(cube); row++) {
		const struct cube_position *at = cube_position(cube, row);

		table_add(table, cell_count(at->cycle >> cube->interval_bits));
		table_add(table, cell_count(at->actor));
		table_add(table,
			  cell_if(at->key != OTHERS, cell_count(at->key >> cube->group_bits)));
		for (uint32_t i = 0; i < cube->metric_count; i++)
			if (totals[i])
				table_add(table, cell_count(cube_values(cube, row)[i]));
	}
	table_add_fact(table, "interval", 0, cell_count(UINT64_C(1) << cube->interval_bits));
	return table;
}

static struct table *add_fitted_cube(struct page_data *page, const char *name,
				     struct breakdown *breakdown, enum cube_id id)
{
	breakdown_fit(breakdown, id);
	return add_cube(page, name, &breakdown->cubes[id]);
}

static void renumber_actor(const void *numbers, struct cube_position *position)
{
	position->actor = ((const uint32_t *)numbers)[position->actor];
}

static void renumber_key(const void *numbers, struct cube_position *position)
{
	position->key = ((const uint32_t *)numbers)[position->key];
}

static void renumber_upper_key(const void *numbers, struct cube_position *position)
{
	position->key = (uint64_t)((const uint32_t *)numbers)[position->key >> 32] << 32 |
			(uint32_t)position->key;
}

static void add_slices(struct page_data *page, const struct slices *slices, const uint32_t *actors)
{
	struct table *table =
		PAGE_START_TABLE(page, "slices", "actor", "start", "length", "cycles", "sleep");

	for (const struct slice *at = slices->all.items; at != vector_end(&slices->all); at++) {
		table_add(table, cell_count(actors[at->actor]));
		table_add(table, cell_count(at->start));
		table_add(table, cell_count(at->end - at->start));
		table_add(table, cell_count(at->cycles));
		table_add(table, cell_count(at->is_sleep));
	}
	table_add_fact(table, "resolution", 0, cell_count(UINT64_C(1) << slices->merge_bits));
}

/* Tasks of one name become one, as in a query. */
static void add_actors(struct page_data *page, struct breakdown *breakdown)
{
	struct table *table = PAGE_START_TABLE(page, "actors", "task", "handler", "cpu");
	uint32_t *numbers = must_calloc(breakdown->actors.count, sizeof(*numbers));
	struct intern_table named = { 0 };

	for (uint32_t i = 0; i < breakdown->actors.count; i++) {
		const struct actor *actor = intern_data(&breakdown->actors, i);
		const int64_t names[] = { final_value(breakdown, KEY_TASK, actor->task),
					  final_value(breakdown, KEY_HANDLER, actor->handler),
					  actor->cpu };

		numbers[i] = must_intern(&named, names, sizeof(names));
		if (numbers[i] < table_row_count(table))
			continue;
		table_add(table, name_cell(breakdown, KEY_TASK, names[0]));
		table_add(table,
			  cell_if(actor->handler, name_cell(breakdown, KEY_HANDLER, names[1])));
		table_add(table, cell_count(actor->cpu));
	}
	for (enum cube_id id = 0; named.count < breakdown->actors.count && id < CUBE_COUNT; id++)
		cube_merge(&breakdown->cubes[id], renumber_actor, numbers);
	add_slices(page, &breakdown->slices, numbers);
	intern_clear(&named);
	free(numbers);
}

/* A function's inclusive cost is that of its outermost contexts, so recursion counts once. */
static void add_inclusive_cycles(struct breakdown *breakdown, const struct call_tree *tree)
{
	struct cube *functions = &breakdown->cubes[CUBE_FUNCTIONS];
	const struct cube *contexts = &breakdown->cubes[CUBE_CONTEXTS];
	size_t inclusive = cube_find_metric(functions, &inclusive_metric);
	size_t cycles = cube_find_metric(contexts, metric_named("cycles"));

	cube_widen(functions, contexts->interval_bits, 0);
	for (uint32_t row = 0; row < cube_rows(contexts); row++) {
		struct cube_position position = *cube_position(contexts, row);

		for (const struct context *at = tree_context(tree, (uint32_t)position.key);
		     at->function; at = tree_context(tree, at->parent)) {
			position.key = at->function->number;
			if (at->level == 1)
				cube_at(functions, position)[inclusive] +=
					cube_values(contexts, row)[cycles];
		}
	}
}

static void add_totals(struct page_data *page, const struct table *costs)
{
	const struct table_column *columns = table_columns(costs);

	for (size_t i = 0; i < table_column_count(costs); i++)
		if (columns[i].total.type == CELL_COUNT &&
		    strcmp(columns[i].name, inclusive_metric.name) != 0)
			table_add_fact(page_table(page, "run"), columns[i].name, 0,
				       columns[i].total);
}

/* The image and the address tell functions of one name apart. */
static void add_functions(struct page_data *page, struct breakdown *breakdown,
			  const struct call_tree *tree)
{
	struct table *table =
		PAGE_START_TABLE(page, "functions", "function", "image", "address", "calls");
	uint32_t count = names_function_count(tree->names);
	uint64_t *calls = must_calloc(count, sizeof(*calls));

	for (uint32_t i = CONTEXT_ROOT + 1; i < tree_size(tree); i++)
		calls[tree_context(tree, i)->function->number] += tree_context(tree, i)->calls;
	for (uint32_t i = 0; i < count; i++) {
		const struct function *function = names_function_numbered(tree->names, i);
		const struct symbol *symbol = function->symbol;

		table_add(table, cell_text(function->name));
		table_add(table, cell_text(function->program ? function->program->name : NULL));
		table_add(table, symbol ? cell_address(symbol->address) : cell_none());
		table_add(table, cell_count(calls[i]));
	}
	free(calls);
	add_inclusive_cycles(breakdown, tree);
	add_totals(page, add_fitted_cube(page, "function_costs", breakdown, CUBE_FUNCTIONS));
}

static void add_lines(struct page_data *page, struct breakdown *breakdown)
{
	struct table *table = PAGE_START_TABLE(page, "lines", "line", "function");
	struct cube *cube = &breakdown->cubes[CUBE_LINES];
	uint32_t all = breakdown->lines.count, count;
	uint32_t *leaders = rank_cube_keys(cube, all, &count);
	uint32_t *numbers = must_calloc(all, sizeof(*numbers));

	for (uint32_t i = 0; i < count; i++) {
		const struct function_line *line = intern_data(&breakdown->lines, leaders[i]);

		numbers[leaders[i]] = i < MOST_LINES ? i : OTHERS;
		if (i >= MOST_LINES)
			continue;
		table_add(table, name_cell(breakdown, KEY_LINE,
					   final_value(breakdown, KEY_LINE, (uint64_t)line->line)));
		table_add(table, cell_count((uint64_t)line->function));
	}
	table->omitted_rows = count - table_row_count(table);
	cube_merge(cube, renumber_key, numbers);
	add_fitted_cube(page, "line_costs", breakdown, CUBE_LINES);
	free(numbers);
	free(leaders);
}

static uint32_t count_at_least(const struct totals *inclusive, uint32_t count, uint64_t cycles)
{
	uint32_t found = 0;

	for (uint32_t i = 0; i < count; i++)
		found += totals_cycles(&inclusive[i]) >= cycles;
	return found;
}

/* The cheapest contexts count as their callers. A caller is never cheaper, so a tree remains. */
static void add_contexts(struct page_data *page, struct breakdown *breakdown,
			 const struct call_tree *tree)
{
	struct table *table = PAGE_START_TABLE(page, "contexts", "parent", "function", "calls");
	struct totals *inclusive = tree_inclusive(tree);
	uint32_t *numbers = must_calloc(tree_size(tree), sizeof(*numbers));
	uint64_t least = 0;

	while (count_at_least(inclusive, tree_size(tree), least) > MOST_CONTEXTS)
		least += least / 4 + 1;
	for (uint32_t i = 0; i < tree_size(tree); i++) {
		const struct context *context = tree_context(tree, i);
		bool is_root = i == CONTEXT_ROOT;

		if (!is_root && totals_cycles(&inclusive[i]) < least) {
			numbers[i] = numbers[context->parent];
			continue;
		}
		numbers[i] = (uint32_t)table_row_count(table);
		table_add(table, is_root ? cell_none() : cell_count(numbers[context->parent]));
		table_add(table, is_root ? cell_none() : cell_count(context->function->number));
		table_add(table, cell_count(context->calls));
	}
	if (least)
		page_note(page, "flame",
			  "%zu calling contexts of under %" PRIu64
			  " cycles each are left out. Their callers include their cost.",
			  tree_size(tree) - table_row_count(table), least);
	cube_merge(&breakdown->cubes[CUBE_CONTEXTS], renumber_key, numbers);
	add_fitted_cube(page, "context_costs", breakdown, CUBE_CONTEXTS);
	free(inclusive);
	free(numbers);
}

struct place_numbering {
	struct breakdown *breakdown;
	struct intern_table *places;
};

static void number_place(const void *self, struct cube_position *position)
{
	const struct place_numbering *numbering = self;
	const int64_t names[] = { (int64_t)(position->key >> 32),
				  final_value(numbering->breakdown, KEY_SECTION,
					      (uint32_t)position->key) };

	position->key = must_intern(numbering->places, names, sizeof(names));
}

static void add_places(struct page_data *page, struct breakdown *breakdown)
{
	struct table *table = PAGE_START_TABLE(page, "places", "region", "section");
	struct intern_table places = { 0 };

	cube_merge(&breakdown->cubes[CUBE_PLACES], number_place,
		   &(struct place_numbering){ breakdown, &places });
	for (uint32_t i = 0; i < places.count; i++) {
		const int64_t *names = intern_data(&places, i);

		table_add(table, name_cell(breakdown, KEY_REGION, names[0]));
		table_add(table, name_cell(breakdown, KEY_SECTION, names[1]));
	}
	add_fitted_cube(page, "place_costs", breakdown, CUBE_PLACES);
	intern_clear(&places);
}

/* Objects of one name become one, as in a query. */
static void add_objects(struct page_data *page, struct breakdown *breakdown)
{
	struct table *table = PAGE_START_TABLE(page, "objects", "object");
	uint32_t count = guest_count(breakdown->env.guest, ENTITY_OBJECT);
	uint32_t *numbers = must_calloc(count, sizeof(*numbers));

	for (uint32_t i = 0; i < count; i++)
		numbers[i] = (uint32_t)final_value(breakdown, KEY_OBJECT, i);
	for (uint32_t i = 0; i < breakdown->dictionaries[KEY_OBJECT].names.count; i++)
		table_add(table, name_cell(breakdown, KEY_OBJECT, i));
	cube_merge(&breakdown->cubes[CUBE_OBJECTS], renumber_key, numbers);
	cube_merge(&breakdown->cubes[CUBE_LOCATIONS], renumber_upper_key, numbers);
	add_fitted_cube(page, "object_costs", breakdown, CUBE_OBJECTS);
	free(numbers);
}

static void add_heat_cube(struct page_data *page, const char *name, const struct cube *cube)
{
	table_add_fact(add_cube(page, name, cube), "group_bytes", 0,
		       cell_count(UINT64_C(1) << cube->group_bits));
}

/* The cube by actor serves for the whole run too, unless it is the coarser. */
static void add_heat(struct page_data *page, struct breakdown *breakdown)
{
	struct cube *heat = &breakdown->cubes[CUBE_HEAT];
	struct cube *by_actor = &breakdown->cubes[CUBE_ACTOR_HEAT];
	struct cube *locations = &breakdown->cubes[CUBE_LOCATIONS];
	struct table *table = PAGE_START_TABLE(page, "locations", "object", "address");

	breakdown_fit(breakdown, CUBE_HEAT);
	breakdown_fit(breakdown, CUBE_LOCATIONS);
	breakdown_fit(breakdown, CUBE_ACTOR_HEAT);
	cube_widen(heat, 0, locations->group_bits);
	cube_widen(locations, 0, heat->group_bits);
	cube_widen(by_actor, 0, heat->group_bits);
	add_heat_cube(page, "heat", by_actor);
	if (heat->group_bits < by_actor->group_bits)
		add_heat_cube(page, "fine_heat", heat);
	for (uint32_t i = 0; i < locations->metric_count; i++)
		table_add_column(table, locations->metrics[i]->name, 0);
	for (uint32_t row = 0; row < cube_rows(locations); row++) {
		uint64_t key = cube_position(locations, row)->key;

		table_add(table, cell_count(key >> 32));
		table_add(table, cell_address((uint32_t)key));
		for (uint32_t i = 0; i < locations->metric_count; i++)
			table_add(table, cell_count(cube_values(locations, row)[i]));
	}
}

void page_add_breakdown(struct page_data *page, struct breakdown *breakdown)
{
	const struct call_tree *tree = calls_tree(breakdown->env.calls);
	struct table *causes = PAGE_START_TABLE(page, "causes", "cause");

	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		table_add(causes, cell_text(cause_name(cause)));
	add_actors(page, breakdown);
	add_functions(page, breakdown, tree);
	add_lines(page, breakdown);
	add_contexts(page, breakdown, tree);
	if (!reader_has_addresses(breakdown->env.recording->reader))
		return;
	add_places(page, breakdown);
	add_objects(page, breakdown);
	add_heat(page, breakdown);
}

void page_add_classic_heat(struct page_data *page, struct breakdown *breakdown)
{
	breakdown_drain(breakdown);
	breakdown_fit(breakdown, CUBE_HEAT);
	add_heat_cube(page, "heat", &breakdown->cubes[CUBE_HEAT]);
	add_totals(page, page_table(page, "heat"));
}
