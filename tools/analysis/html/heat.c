/* The heat map: accesses by address and time, and the objects at its addresses. */
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/html/page_data.h"
#include "tools/analysis/replay/histogram.h"

/* This many cells take about 3 MB of the page. */
enum { MOST_CELLS = 120000 };

enum { FETCHES, READS, WRITES, MISSES, HEAT_COUNTS };

struct heat_cell {
	uint32_t column; /* the number of an interval or of an object */
	uint32_t group;	 /* of addresses */
	uint64_t counts[HEAT_COUNTS];
};

/* By column, then by group. */
struct heat_layer {
	struct heat_cell *cells;
	size_t count;
};

static int compare_cells(const void *left, const void *right)
{
	const struct heat_cell *a = left, *b = right;

	if (a->column != b->column)
		return a->column < b->column ? -1 : 1;
	return (a->group > b->group) - (a->group < b->group);
}

/* Makes each group 2^bits times as large. */
static void merge(struct heat_layer *layer, uint32_t bits)
{
	struct heat_cell *cells = layer->cells;
	size_t kept = 0;

	for (size_t i = 0; i < layer->count; i++) {
		cells[i].group >>= bits;
		if (!kept || compare_cells(&cells[kept - 1], &cells[i]) != 0) {
			cells[kept++] = cells[i];
			continue;
		}
		for (uint32_t j = 0; j < HEAT_COUNTS; j++)
			cells[kept - 1].counts[j] += cells[i].counts[j];
	}
	layer->count = kept;
}

static uint64_t count_in(const struct cell *row, size_t column)
{
	return column == SIZE_MAX ? 0 : row[column].count;
}

/* Fills the layer from a query's table. Cells hold an object's number in `names`, not its name. */
static void read_layer(struct heat_layer *layer, const struct table *table,
		       const struct heat_rows *rows, struct intern_table *names)
{
	size_t address = table_find_column(table, "address");
	size_t start = table_find_column(table, "interval");
	size_t object = table_find_column(table, "object");
	size_t fetches = table_find_column(table, "fetches");
	size_t reads = table_find_column(table, "reads");
	size_t writes = table_find_column(table, "writes");
	size_t imisses = table_find_column(table, "imisses");
	size_t dmisses = table_find_column(table, "dmisses");

	layer->count = table_row_count(table);
	layer->cells = must_calloc(layer->count, sizeof(*layer->cells));
	for (size_t i = 0; i < layer->count; i++) {
		const struct cell *row = table_row(table, i);
		struct heat_cell *cell = &layer->cells[i];

		if (object != SIZE_MAX)
			cell->column =
				must_intern(names, row[object].text, strlen(row[object].text) + 1);
		else if (rows->interval)
			cell->column = (uint32_t)(count_in(row, start) / rows->interval);
		cell->group = (uint32_t)(count_in(row, address) >> rows->group_bits);
		cell->counts[FETCHES] = count_in(row, fetches);
		cell->counts[READS] = count_in(row, reads);
		cell->counts[WRITES] = count_in(row, writes);
		cell->counts[MISSES] = count_in(row, imisses) + count_in(row, dmisses);
	}
	qsort(layer->cells, layer->count, sizeof(*layer->cells), compare_cells);
	merge(layer, 0);
}

static void add_layer(struct page_data *page, enum page_table which, const struct heat_layer *layer)
{
	struct table *table = PAGE_START_TABLE(page, which, "column", "group", "fetches", "reads",
					       "writes", "misses");

	for (size_t i = 0; i < layer->count; i++) {
		table_add(table, cell_count(layer->cells[i].column));
		table_add(table, cell_count(layer->cells[i].group));
		for (uint32_t j = 0; j < HEAT_COUNTS; j++)
			table_add(table, cell_count(layer->cells[i].counts[j]));
	}
}

static void add_names(struct page_data *page, const struct intern_table *names)
{
	struct table *table = PAGE_START_TABLE(page, TABLE_HEAT_NAMES, "object");

	for (uint32_t i = 0; i < names->count; i++)
		table_add(table, cell_text(intern_data(names, i)));
}

void page_add_heat(struct page_data *page, const struct heat_rows *rows)
{
	struct table *heat = &page->tables[TABLE_HEAT];
	struct heat_layer times = { 0 }, objects = { 0 };
	struct intern_table names = { 0 };
	uint32_t bits = rows->group_bits;

	read_layer(&times, &rows->by_time, rows, &names);
	read_layer(&objects, &rows->by_object, rows, &names);
	for (; times.count + objects.count > MOST_CELLS && bits < MAX_GROUP_BITS; bits++) {
		merge(&times, 1);
		merge(&objects, 1);
	}
	add_layer(page, TABLE_HEAT, &times);
	add_layer(page, TABLE_HEAT_OBJECTS, &objects);
	add_names(page, &names);
	table_add_fact(heat, "interval", 0, cell_count(rows->interval));
	table_add_fact(heat, "group_bytes", 0, cell_count(UINT64_C(1) << bits));
	free(times.cells);
	free(objects.cells);
	intern_clear(&names);
}
