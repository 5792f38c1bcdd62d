#include "tools/analysis/html/page_data.h"

#include <stdarg.h>
#include <stdlib.h>

#include "support/base/bits.h"

void page_free(struct page_data *page)
{
	for (size_t i = 0; i < page->tables.count; i++) {
		table_free(&page->tables.items[i]->table);
		free(page->tables.items[i]);
	}
	vector_free(&page->tables);
}

struct table *page_table(struct page_data *page, const char *name)
{
	struct page_table *added;

	for (size_t i = 0; i < page->tables.count; i++)
		if (strcmp(page->tables.items[i]->name, name) == 0)
			return &page->tables.items[i]->table;
	added = must_calloc(1, sizeof(*added));
	added->name = name;
	must_push(&page->tables, added);
	return &added->table;
}

struct table *page_start_table(struct page_data *page, const char *name, const char *const *columns)
{
	struct table *table = page_table(page, name);

	table_add_columns(table, 0, columns);
	return table;
}

void page_note(struct page_data *page, const char *view, const char *format, ...)
{
	struct table *notes = page_table(page, "notes");
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = must_vasprintf(format, arguments);
	va_end(arguments);
	if (!table_column_count(notes))
		TABLE_ADD_COLUMNS(notes, 0, "view", "text");
	table_add(notes, cell_text(view));
	table_add(notes, cell_text(text));
	free(text);
}

struct ranked {
	uint64_t weight;
	uint32_t row;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return (a->row > b->row) - (a->row < b->row);
}

/* As rank_cube_keys, for the rows of a matrix. */
static uint32_t *rank_by_any_column(const uint64_t *values, uint32_t rows, uint32_t columns,
				    uint32_t *count)
{
	struct ranked *best = must_calloc(rows, sizeof(*best));
	struct ranked *order = must_calloc(rows, sizeof(*order));
	uint32_t *leaders = must_calloc(rows, sizeof(*leaders));

	for (uint32_t column = 0; column < columns; column++) {
		uint32_t used = 0;

		for (uint32_t row = 0; row < rows; row++)
			if (values[(size_t)row * columns + column])
				order[used++] =
					(struct ranked){ values[(size_t)row * columns + column],
							 row };
		qsort(order, used, sizeof(*order), heaviest_first);
		for (uint32_t i = 0; i < used; i++) {
			uint32_t row = order[i].row;

			best[row] = (struct ranked){ max_u64(best[row].weight, rows - i), row };
		}
	}
	qsort(best, rows, sizeof(*best), heaviest_first);
	for (*count = 0; *count < rows && best[*count].weight; ++*count)
		leaders[*count] = best[*count].row;
	free(best);
	free(order);
	return leaders;
}

uint32_t *rank_cube_keys(const struct cube *cube, uint32_t keys, uint32_t *count)
{
	uint64_t *totals = must_calloc(keys, cube->metric_count * sizeof(*totals));
	uint32_t *leaders;

	for (uint32_t row = 0; row < cube_rows(cube); row++)
		for (uint32_t i = 0; i < cube->metric_count; i++)
			totals[cube_position(cube, row)->key * cube->metric_count + i] +=
				cube_values(cube, row)[i];
	leaders = rank_by_any_column(totals, keys, cube->metric_count, count);
	free(totals);
	return leaders;
}

static uint64_t magnitude_of(struct cell cell)
{
	if (cell.type == CELL_CHANGE)
		return cell.change < 0 ? -cell.count : cell.count;
	return cell.type == CELL_COUNT ? cell.count : 0;
}

static int ascending(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

void page_keep_leaders(struct table *table, uint32_t most)
{
	uint32_t rows = (uint32_t)table_row_count(table), count, *leaders;
	size_t columns = table_column_count(table);
	uint64_t *values;

	if (rows <= most)
		return;
	values = must_calloc(table->cells.count, sizeof(*values));
	for (size_t i = 0; i < table->cells.count; i++)
		values[i] = magnitude_of(table->cells.items[i]);
	leaders = rank_by_any_column(values, rows, (uint32_t)columns, &count);
	count = (uint32_t)min_u64(count, most);
	qsort(leaders, count, sizeof(*leaders), ascending);
	for (uint32_t i = 0; i < count; i++)
		memmove(&table->cells.items[i * columns], table_row(table, leaders[i]),
			columns * sizeof(struct cell));
	table_keep(table, count);
	free(leaders);
	free(values);
}
