#include "tools/analysis/common/table.h"

#include <stdarg.h>
#include <stdlib.h>

#include "support/base/nearest.h"
#include "tools/analysis/common/alloc.h"

void table_free(struct table *table)
{
	vector_free(&table->columns);
	vector_free(&table->cells);
	vector_free(&table->facts);
	intern_clear(&table->texts);
	*table = (struct table){ 0 };
}

static struct cell own_cell(struct table *table, struct cell cell)
{
	return cell.type == CELL_TEXT ? cell_text(must_intern_text(&table->texts, cell.text))
				      : cell;
}

size_t table_add_column(struct table *table, const char *name, uint32_t flags)
{
	must_push(&table->columns,
		  (struct table_column){ .name = must_intern_text(&table->texts, name),
					 .flags = flags });
	return table->columns.count - 1;
}

void table_add_columns(struct table *table, uint32_t flags, const char *const *names)
{
	for (; *names; names++)
		table_add_column(table, *names, flags);
}

void table_add(struct table *table, struct cell cell)
{
	must_push(&table->cells, own_cell(table, cell));
}

void table_add_format(struct table *table, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = must_vasprintf(format, arguments);
	va_end(arguments);
	table_add(table, cell_text(text));
	free(text);
}

void table_add_bit_numbers(struct table *table, uint32_t bits)
{
	char text[32 * sizeof("31,")];
	size_t length = 0;

	for (; bits; bits &= bits - 1)
		length += (size_t)snprintf(text + length, sizeof(text) - length, "%s%d",
					   length ? "," : "", __builtin_ctz(bits));
	table_add(table, cell_text(length ? text : NULL));
}

void table_set_total(struct table *table, size_t column, struct cell total)
{
	if (column < table_column_count(table))
		table->columns.items[column].total = own_cell(table, total);
}

void table_add_fact(struct table *table, const char *name, uint32_t flags, struct cell value)
{
	struct table_fact fact = { must_intern_text(&table->texts, name), flags,
				   own_cell(table, value) };

	must_push(&table->facts, fact);
}

void table_add_note(struct table *table, const char *note)
{
	table_add_fact(table, "note", 0, cell_text(note));
}

void table_keep(struct table *table, uint64_t count)
{
	size_t rows = table_row_count(table);

	if (!count || count >= rows)
		return;
	table->omitted_rows += rows - count;
	table->cells.count = count * table_column_count(table);
}

static int by_column(const void *left, const void *right, void *column)
{
	const struct cell *a = (const struct cell *)left + *(size_t *)column;
	const struct cell *b = (const struct cell *)right + *(size_t *)column;

	if (a->type != b->type || a->type == CELL_NONE)
		return (int)b->type - (int)a->type;
	if (a->type == CELL_TEXT)
		return strcmp(a->text, b->text);
	if (a->type == CELL_ADDRESS)
		return (a->count > b->count) - (a->count < b->count);
	if (a->type == CELL_CHANGE)
		return (a->change < b->change) - (a->change > b->change);
	if (a->type == CELL_PERCENT || a->type == CELL_REAL)
		return (a->real < b->real) - (a->real > b->real);
	return (a->count < b->count) - (a->count > b->count);
}

bool table_sort(struct table *table, const char *column, struct error *err)
{
	struct nearest nearest = { .wanted = column };
	size_t number;

	if (!column)
		return true;
	number = table_find_column(table, column);
	if (number == SIZE_MAX) {
		for (size_t i = 0; i < table_column_count(table); i++)
			nearest_consider(&nearest, table_columns(table)[i].name);
		return nearest_fail(&nearest, "column", err);
	}
	if (table_row_count(table))
		qsort_r(table->cells.items, table_row_count(table),
			table_column_count(table) * sizeof(struct cell), by_column, &number);
	return true;
}

size_t table_find_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table_column_count(table); i++)
		if (strcmp(table_columns(table)[i].name, name) == 0)
			return i;
	return SIZE_MAX;
}
