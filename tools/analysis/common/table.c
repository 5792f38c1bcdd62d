#include "tools/analysis/common/table.h"

#include <stdarg.h>
#include <stdlib.h>

#include "support/base/nearest.h"
#include "tools/analysis/common/text.h"

void table_free(struct table *table)
{
	bytes_free(&table->columns);
	bytes_free(&table->cells);
	bytes_free(&table->facts);
	intern_clear(&table->texts);
	*table = (struct table){ 0 };
}

static const char *own_text(struct table *table, const char *text)
{
	uint32_t number = intern(&table->texts, text, strlen(text) + 1);

	table->out_of_memory |= number == INTERN_FAILED;
	return number == INTERN_FAILED ? "" : intern_data(&table->texts, number);
}

static struct cell own_cell(struct table *table, struct cell cell)
{
	return cell.type == CELL_TEXT ? cell_text(own_text(table, cell.text)) : cell;
}

size_t table_add_column(struct table *table, const char *name, uint32_t flags)
{
	struct table_column column = { .name = own_text(table, name), .flags = flags };
	size_t number = table_column_count(table);

	bytes_append(&table->columns, &column, sizeof(column));
	return number;
}

void table_add_columns(struct table *table, uint32_t flags, const char *const *names)
{
	for (; *names; names++)
		table_add_column(table, *names, flags);
}

void table_add(struct table *table, struct cell cell)
{
	cell = own_cell(table, cell);
	bytes_append(&table->cells, &cell, sizeof(cell));
}

void table_add_format(struct table *table, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = text_format(format, arguments);
	va_end(arguments);
	table->out_of_memory |= !text;
	table_add(table, cell_text(text));
	free(text);
}

void table_set_total(struct table *table, size_t column, struct cell total)
{
	struct table_column *columns = (void *)table->columns.data;

	if (column < table_column_count(table))
		columns[column].total = own_cell(table, total);
}

void table_add_fact(struct table *table, const char *name, uint32_t flags, struct cell value)
{
	struct table_fact fact = { own_text(table, name), flags, own_cell(table, value) };

	bytes_append(&table->facts, &fact, sizeof(fact));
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
	table->cells.size = count * table_column_count(table) * sizeof(struct cell);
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
		qsort_r(table->cells.data, table_row_count(table),
			table_column_count(table) * sizeof(struct cell), by_column, &number);
	return true;
}

bool table_check(const struct table *table, struct error *err)
{
	for (; table; table = table->next)
		if (table->out_of_memory || table->columns.failed || table->cells.failed ||
		    table->facts.failed)
			return fail_no_memory(err);
	return true;
}

size_t table_find_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table_column_count(table); i++)
		if (strcmp(table_columns(table)[i].name, name) == 0)
			return i;
	return SIZE_MAX;
}
