/* Puts the page together: its skeleton, styles and scripts, and its tables as JSON. */
#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "support/base/json.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/html/page_data.h"

/* From assets.c. The skeleton has a comment where each of the styles, data and scripts go. */
extern const char page_skeleton[], page_styles[], page_scripts[];

/* JavaScript rounds numbers above this one, so they are written as strings. */
#define LARGEST_EXACT (UINT64_C(1) << 53)

static const char *const type_names[] = {
	[CELL_NONE] = "count",	  [CELL_TEXT] = "text",	      [CELL_COUNT] = "count",
	[CELL_CHANGE] = "change", [CELL_ADDRESS] = "address", [CELL_PERCENT] = "percent",
	[CELL_REAL] = "real",	  [CELL_FLAG] = "flag",
};

static void put_cell(struct json *json, const char *key, struct cell cell)
{
	bool is_real = cell.type == CELL_REAL || cell.type == CELL_PERCENT;
	char digits[24];

	if (cell.type == CELL_NONE || (is_real && !isfinite(cell.real))) {
		json_literal(json, key, "null");
	} else if (is_real) {
		json_number(json, key, "%.9g", cell.real);
	} else if (cell.type == CELL_TEXT) {
		json_string(json, key, cell.text);
	} else if (cell.type == CELL_CHANGE) {
		json_signed(json, key, cell.change);
	} else if (cell.count <= LARGEST_EXACT) {
		json_unsigned(json, key, cell.count);
	} else {
		snprintf(digits, sizeof(digits), "%" PRIu64, cell.count);
		json_string(json, key, digits);
	}
}

/* A column is text if any of its cells is. */
static enum cell_type column_type(const struct table *table, size_t column)
{
	enum cell_type type = CELL_NONE;

	for (size_t row = 0; row < table_row_count(table) && type != CELL_TEXT; row++)
		if (table_row(table, row)[column].type != CELL_NONE)
			type = table_row(table, row)[column].type;
	return type;
}

/* A column with its total, or a fact with its value. */
static void put_named(struct json *json, const char *name, enum cell_type type, const char *role,
		      struct cell cell)
{
	json_begin_object(json, NULL, JSON_COMPACT);
	json_string(json, "name", name);
	json_string(json, "type", type_names[type]);
	put_cell(json, role, cell);
	json_end(json);
}

/* Unlike --format json, rows are arrays: the heat map's are too many to repeat the names in. */
static void put_table(struct json *json, const char *name, const struct table *table)
{
	const struct table_column *columns = table->columns.items;

	json_begin_object(json, name, JSON_COMPACT);
	json_begin_array(json, "columns", JSON_COMPACT);
	for (size_t i = 0; i < table->columns.count; i++)
		put_named(json, columns[i].name, column_type(table, i), "total", columns[i].total);
	json_end(json);
	json_begin_array(json, "facts", JSON_COMPACT);
	for (const struct table_fact *at = table->facts.items; at != vector_end(&table->facts);
	     at++)
		if (!(at->flags & COLUMN_FOR_PROGRAMS))
			put_named(json, at->name, at->value.type, "value", at->value);
	json_end(json);
	json_begin_array(json, "rows", JSON_COMPACT);
	for (size_t row = 0; row < table_row_count(table); row++) {
		json_begin_array(json, NULL, JSON_COMPACT);
		for (size_t i = 0; i < table->columns.count; i++)
			put_cell(json, NULL, table_row(table, row)[i]);
		json_end(json);
	}
	json_end(json);
	json_unsigned(json, "omitted", table->omitted_rows);
	json_end(json);
}

/* Returns what follows the mark. */
static const char *copy_until(FILE *out, const char *skeleton, const char *mark)
{
	const char *found = strstr(skeleton, mark);

	assert(found);
	fwrite(skeleton, 1, (size_t)(found - skeleton), out);
	return found + strlen(mark);
}

/* The page has millions of short pieces, and no other thread writes to it. */
static void put_unlocked(void *file, const char *text, size_t size)
{
	fwrite_unlocked(text, 1, size, file);
}

static void put_page(const struct page_data *page, FILE *out)
{
	struct json json = { .sink = put_unlocked, .self = out, .in_html = true };
	const char *rest = copy_until(out, page_skeleton, "<!-- styles -->");

	fprintf(out, "<style>\n%s</style>", page_styles);
	rest = copy_until(out, rest, "<!-- data -->");
	fputs("<script id=\"data\" type=\"application/json\">\n", out);
	json_begin_object(&json, NULL, JSON_COMPACT_LINES);
	for (size_t i = 0; i < page->tables.count; i++)
		put_table(&json, page->tables.items[i]->name, &page->tables.items[i]->table);
	json_end(&json);
	fputs("</script>", out);
	rest = copy_until(out, rest, "<!-- scripts -->");
	fprintf(out, "<script>\n%s</script>%s", page_scripts, rest);
}

static bool write_page(struct report_request *request, struct recording *recording,
		       struct error *err)
{
	struct page_data page = { 0 };
	bool done = page_gather(request, recording, &page, err);

	if (done)
		put_page(&page, request->out);
	page_free(&page);
	return done && text_flush(request->out, err);
}

bool html_report(struct report_request *request, struct recording *recording, struct error *err)
{
	if (request->compared.count > 1)
		return fail(err, "--html shows two recordings side by side; give --compare once");
	return report_make_into(request->argument, write_page, request, recording, err);
}
