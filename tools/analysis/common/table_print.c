/* Prints a table (table.h) in each of the output formats. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "support/base/bits.h"
#include "support/base/json.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/common/table.h"
#include "tools/analysis/common/text.h"

/* A column wider than WIDEST_COLUMN goes to the end of the line, so as not to widen every row. */
enum { WIDEST_COLUMN = 48, NUMBER_BYTES = 40 };

struct number_text {
	char text[NUMBER_BYTES];
};

/* How the table format shows a column. */
struct column_layout {
	int width;
	bool shown, to_the_left, overlong;
};

/* Formats a count by hand: a report can have tens of millions, and snprintf is too slow. */
static const char *spell_count(uint64_t count, struct number_text *digits)
{
	char *at = digits->text + NUMBER_BYTES - 1;

	*at = '\0';
	do {
		*--at = (char)('0' + count % 10);
		count /= 10;
	} while (count);
	return at;
}

static const char *spell_address(uint64_t address, struct number_text *digits)
{
	char *end = digits->text + NUMBER_BYTES - 1, *at = end;

	*at = '\0';
	for (; address || end - at < 8; address /= 16)
		*--at = "0123456789abcdef"[address % 16];
	*--at = 'x';
	*--at = '0';
	return at;
}

static const char *spell(const struct cell *cell, enum table_format format,
			 struct number_text *digits)
{
	static const char *const nothing[] = { "-", "", "null" };
	bool for_people = format == FORMAT_TABLE;
	char *to = digits->text;

	switch (cell->type) {
	case CELL_NONE:
		return nothing[format];
	case CELL_TEXT:
		return cell->text;
	case CELL_FLAG:
		return cell->count ? "true" : "false";
	case CELL_COUNT:
		return spell_count(cell->count, digits);
	case CELL_CHANGE:
		snprintf(to, NUMBER_BYTES, "%s%" PRId64, for_people && cell->change > 0 ? "+" : "",
			 cell->change);
		break;
	case CELL_ADDRESS:
		return spell_address(cell->count, digits);
	case CELL_PERCENT:
	case CELL_REAL:
		if (!isfinite(cell->real))
			return nothing[format];
		/* Nearly every share in a long table is this, and printf is slow. */
		if (for_people && cell->type == CELL_PERCENT && cell->real > 0 && cell->real < 0.04)
			return "0.0";
		if (for_people)
			snprintf(to, NUMBER_BYTES, "%.*f", cell->type == CELL_REAL ? 2 : 1,
				 cell->real);
		else
			snprintf(to, NUMBER_BYTES, "%.15g", cell->real);
	}
	return to;
}

static void put_cell(FILE *out, const struct cell *cell, enum table_format format)
{
	struct number_text digits;
	const char *text = spell(cell, format, &digits);

	if (format == FORMAT_TABLE && cell->type == CELL_TEXT)
		text_put_plain(out, text);
	else if (format == FORMAT_CSV && cell->type == CELL_TEXT)
		text_put_csv(out, text);
	else
		fputs_unlocked(text, out);
}

/* NULL past the last row. */
static const struct cell *row_at(const struct table *table, size_t row)
{
	const struct row_maker *maker = &table->maker;

	if (maker->make)
		return row < maker->count ? maker->make(maker->self, row) : NULL;
	return row < table_row_count(table) ? table_row(table, row) : NULL;
}

static bool has_totals(const struct table *table)
{
	for (size_t i = 0; i < table_column_count(table); i++)
		if (table_columns(table)[i].total.type != CELL_NONE)
			return true;
	return false;
}

/* With NULL for `cells`, writes the names of the columns. */
static void put_csv_row(const struct table *table, const struct cell *cells, FILE *out)
{
	const char *separator = "";

	for (size_t i = 0; i < table_column_count(table); i++) {
		const struct table_column *column = &table_columns(table)[i];
		struct cell cell = cells ? cells[i] : cell_text(column->name);

		if (column->flags & COLUMN_FOR_PEOPLE)
			continue;
		fputs_unlocked(separator, out);
		put_cell(out, &cell, FORMAT_CSV);
		separator = ",";
	}
	fputc('\n', out);
}

static void put_csv(const struct table *table, FILE *out)
{
	const struct cell *cells;

	put_csv_row(table, NULL, out);
	for (size_t row = 0; !ferror(out) && (cells = row_at(table, row)); row++)
		put_csv_row(table, cells, out);
}

static void put_json_cell(struct json *json, const char *name, const struct cell *cell)
{
	struct number_text digits;
	const char *text = spell(cell, FORMAT_JSON, &digits);

	if (cell->type == CELL_TEXT || cell->type == CELL_ADDRESS)
		json_string(json, name, text);
	else
		json_literal(json, name, text);
}

/* With NULL for `cells`, writes the totals. */
static void put_json_row(struct json *json, const struct table *table, const struct cell *cells)
{
	json_begin_object(json, cells ? NULL : "totals", JSON_INLINE);
	for (size_t i = 0; i < table_column_count(table); i++) {
		const struct table_column *column = &table_columns(table)[i];

		if (!(column->flags & COLUMN_FOR_PEOPLE) &&
		    (cells || column->total.type != CELL_NONE))
			put_json_cell(json, column->name, cells ? &cells[i] : &column->total);
	}
	json_end(json);
}

/* JSON has a place only for the first table's totals. */
static void put_json(const struct table *first, FILE *out)
{
	struct json json = { .sink = text_file_sink, .self = out };
	bool with_totals = has_totals(first);
	const struct cell *cells;

	json_begin_object(&json, NULL, JSON_INDENTED);
	for (const struct table *table = first; table; table = table->next) {
		for (size_t i = 0; i < table->facts.count; i++) {
			const struct table_fact *fact = &table->facts.items[i];

			if (!(fact->flags & COLUMN_FOR_PEOPLE))
				put_json_cell(&json, fact->name, &fact->value);
		}
		json_begin_array(&json, table->name ? table->name : "rows", JSON_INDENTED);
		for (size_t row = 0; !ferror(out) && (cells = row_at(table, row)); row++)
			put_json_row(&json, table, cells);
		json_end(&json);
	}
	if (with_totals)
		put_json_row(&json, first, NULL);
	json_end(&json);
}

static int width_of(const struct cell *cell)
{
	struct number_text digits;
	int width = 0;

	for (const char *at = spell(cell, FORMAT_TABLE, &digits); *at; at++)
		width += (*at & 0xc0) != 0x80;
	return width;
}

static void fit(struct column_layout *layout, struct cell cell)
{
	int width = width_of(&cell);

	layout->overlong |= width > WIDEST_COLUMN;
	if (width > layout->width)
		layout->width = width < WIDEST_COLUMN ? width : WIDEST_COLUMN;
}

static bool is_blank(const struct cell *cell)
{
	return cell->type == CELL_NONE || (cell->type == CELL_TEXT ? !*cell->text : !cell->count);
}

static void fit_row(const struct table *table, const struct cell *cells,
		    struct column_layout *layouts)
{
	for (size_t i = 0; i < table_column_count(table); i++) {
		if (table_columns(table)[i].flags & COLUMN_FOR_PROGRAMS)
			continue;
		fit(&layouts[i], cells[i]);
		layouts[i].shown |= !is_blank(&cells[i]);
		layouts[i].to_the_left |= cells[i].type == CELL_ADDRESS ||
					  (cells[i].type == CELL_TEXT && *cells[i].text);
	}
}

static void lay_out(const struct table *table, struct column_layout *layouts)
{
	const struct cell *cells;

	for (size_t i = 0; i < table_column_count(table); i++) {
		const struct table_column *column = &table_columns(table)[i];

		layouts[i].shown = !(column->flags & COLUMN_FOR_PROGRAMS) &&
				   (!(column->flags & COLUMN_SPARSE) || !is_blank(&column->total));
		fit(&layouts[i], cell_text(column->name));
		fit(&layouts[i], i || !has_totals(table) ? column->total : cell_text("total"));
	}
	for (size_t row = 0; (cells = row_at(table, row)); row++)
		fit_row(table, cells, layouts);
}

/* Writes the pending `spaces` only if text follows. Returns the number now pending. */
static int put_aligned(const struct cell *cell, const struct column_layout *layout, int spaces,
		       FILE *out)
{
	int width = width_of(cell);
	int padding = width < layout->width ? layout->width - width : 0;

	spaces += layout->to_the_left ? 0 : padding;
	if (width) {
		while (spaces--)
			putc_unlocked(' ', out);
		put_cell(out, cell, FORMAT_TABLE);
		spaces = 0;
	}
	return spaces + 2 + (layout->to_the_left ? padding : 0);
}

static void put_line(const struct cell *cells, const struct column_layout *layouts, size_t count,
		     FILE *out)
{
	int spaces = 0;

	for (size_t i = 0; i < count; i++)
		if (layouts[i].shown && !layouts[i].overlong)
			spaces = put_aligned(&cells[i], &layouts[i], spaces, out);
	for (size_t i = 0; i < count; i++)
		if (layouts[i].shown && layouts[i].overlong)
			spaces = put_aligned(&cells[i], &layouts[i], spaces, out);
	fputc('\n', out);
}

static void put_lines(const struct table *table, FILE *out)
{
	const struct table_column *columns = table_columns(table);
	size_t count = table_column_count(table);
	struct column_layout *layouts = must_calloc(count, sizeof(*layouts));
	struct cell *line = must_calloc(count, sizeof(*line));
	const struct cell *cells;

	lay_out(table, layouts);
	for (size_t i = 0; i < count; i++)
		line[i] = cell_text(columns[i].name);
	put_line(line, layouts, count, out);
	for (size_t row = 0; !ferror(out) && (cells = row_at(table, row)); row++)
		put_line(cells, layouts, count, out);
	if (table->omitted_rows)
		fprintf(out, "... %" PRIu64 " more row%s\n", table->omitted_rows,
			table->omitted_rows == 1 ? "" : "s");
	for (size_t i = 0; i < count; i++)
		line[i] = columns[i].total.type != CELL_NONE ? columns[i].total
							     : cell_text(i ? "" : "total");
	if (has_totals(table))
		put_line(line, layouts, count, out);
	free(layouts);
	free(line);
}

static void put_facts(const struct table *table, FILE *out)
{
	size_t count;
	const struct table_fact *facts = table_facts(table, &count);
	const char *separator = "\n";
	struct column_layout names = { 0 };

	for (size_t i = 0; i < count; i++)
		if (!(facts[i].flags & COLUMN_FOR_PROGRAMS))
			fit(&names, cell_text(facts[i].name));
	for (size_t i = 0; i < count; i++) {
		if (facts[i].flags & COLUMN_FOR_PROGRAMS ||
		    (facts[i].flags & COLUMN_SPARSE && is_blank(&facts[i].value)))
			continue;
		fprintf(out, "%s%-*s  ", separator, names.width, facts[i].name);
		put_cell(out, &facts[i].value, FORMAT_TABLE);
		fputc('\n', out);
		separator = "";
	}
}

static void put_table(const struct table *table, FILE *out)
{
	if (table->title) {
		text_put_plain(out, table->title);
		fputs("\n\n", out);
	}
	put_lines(table, out);
	put_facts(table, out);
}

bool table_print(const struct table *table, enum table_format format, FILE *out, struct error *err)
{
	if (format == FORMAT_CSV)
		put_csv(table, out);
	if (format == FORMAT_JSON)
		put_json(table, out);
	for (; format == FORMAT_TABLE && table; table = table->next) {
		put_table(table, out);
		if (table->next)
			fputc('\n', out);
	}
	return text_flush(out, err);
}
