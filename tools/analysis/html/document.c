#include "tools/analysis/html/document.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "support/base/bytes_stream.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/html/assets.h"

/* JavaScript rounds larger numbers, so they go as strings. */
#define LARGEST_EXACT (UINT64_C(1) << 53)

static const char *const type_names[] = {
	[CELL_NONE] = "count",	 [CELL_TEXT] = "text",	     [CELL_COUNT] = "count",
	[CELL_CHANGE] = "count", [CELL_ADDRESS] = "address", [CELL_PERCENT] = "percent",
	[CELL_REAL] = "real",	 [CELL_FLAG] = "flag",
};

static void put_cell(FILE *out, struct cell cell)
{
	bool is_real = cell.type == CELL_REAL || cell.type == CELL_PERCENT;

	if (cell.type == CELL_NONE || (is_real && !isfinite(cell.real)))
		fputs("null", out);
	else if (is_real)
		fprintf(out, "%.9g", cell.real);
	else if (cell.type == CELL_TEXT)
		text_put_json(out, cell.text);
	else if (cell.type == CELL_CHANGE)
		fprintf(out, "%" PRId64, cell.change);
	else
		fprintf(out, cell.count > LARGEST_EXACT ? "\"%" PRIu64 "\"" : "%" PRIu64,
			cell.count);
}

/* Text if any of its cells is. */
static enum cell_type column_type(const struct table *table, size_t column)
{
	enum cell_type type = CELL_NONE;

	for (size_t row = 0; row < table_row_count(table) && type != CELL_TEXT; row++)
		if (table_row(table, row)[column].type != CELL_NONE)
			type = table_row(table, row)[column].type;
	return type;
}

/* A column with its total, or a fact with its value. */
static void put_named(FILE *out, const char *name, enum cell_type type, const char *role,
		      struct cell cell)
{
	fputs("{\"name\":", out);
	text_put_json(out, name);
	fprintf(out, ",\"type\":\"%s\",\"%s\":", type_names[type], role);
	put_cell(out, cell);
	fputc('}', out);
}

static void put_columns(FILE *out, const struct table *table)
{
	const struct table_column *columns = table_columns(table);

	for (size_t i = 0; i < table_column_count(table); i++) {
		fputs(i ? "," : "", out);
		put_named(out, columns[i].name, column_type(table, i), "total", columns[i].total);
	}
}

static void put_facts(FILE *out, const struct table *table)
{
	size_t count;
	const struct table_fact *facts = table_facts(table, &count);
	const char *separator = "";

	for (size_t i = 0; i < count; i++) {
		if (facts[i].flags & COLUMN_FOR_PROGRAMS)
			continue;
		fputs(separator, out);
		put_named(out, facts[i].name, facts[i].value.type, "value", facts[i].value);
		separator = ",";
	}
}

static void put_rows(FILE *out, const struct table *table)
{
	for (size_t row = 0; row < table_row_count(table); row++) {
		fputs(row ? ",[" : "[", out);
		for (size_t i = 0; i < table_column_count(table); i++) {
			fputs(i ? "," : "", out);
			put_cell(out, table_row(table, row)[i]);
		}
		fputc(']', out);
	}
}

/* Unlike --format json, this does not repeat the names in each of the heat map's many rows. */
static void put_tables(FILE *out, const struct findings *findings)
{
	const char *separator = "";

	fputc('{', out);
	for (uint32_t i = 0; i < FINDING_COUNT; i++) {
		const struct table *table = &findings->tables[i];

		if (!table->columns.count && !table->facts.count)
			continue;
		fprintf(out, "%s\"%s\":{\"columns\":[", separator, finding_table_name(i));
		put_columns(out, table);
		fputs("],\"facts\":[", out);
		put_facts(out, table);
		fputs("],\"rows\":[", out);
		put_rows(out, table);
		fprintf(out, "],\"omitted\":%" PRIu64 "}", table->omitted_rows);
		separator = ",\n";
	}
	fputc('}', out);
}

/* The caller frees it. NULL without memory. */
static char *to_json(const struct findings *findings)
{
	struct bytes json = { 0 };
	FILE *out = bytes_stream_open(&json);

	if (out)
		put_tables(out, findings);
	if (bytes_stream_close(out, &json))
		return (char *)json.data;
	bytes_free(&json);
	return NULL;
}

/* Only a '<' can end a script element or change how it is read. In JSON it is within a string. */
static void put_inert(FILE *out, const char *json)
{
	for (; *json; json++) {
		if (*json == '<')
			fputs("\\u003c", out);
		else
			fputc(*json, out);
	}
}

/* Returns what follows the mark. */
static const char *copy_until(FILE *out, const char *skeleton, const char *mark)
{
	const char *found = strstr(skeleton, mark);

	assert(found);
	fwrite(skeleton, 1, (size_t)(found - skeleton), out);
	return found + strlen(mark);
}

bool document_write(const struct findings *findings, FILE *out, struct error *err)
{
	char *json = to_json(findings);
	const char *rest;

	if (!json)
		return fail_no_memory(err);
	rest = copy_until(out, page_skeleton, "<!-- styles -->");
	fprintf(out, "<style>\n%s</style>", page_styles);
	rest = copy_until(out, rest, "<!-- data -->");
	fputs("<script id=\"data\" type=\"application/json\">\n", out);
	put_inert(out, json);
	fputs("\n</script>", out);
	rest = copy_until(out, rest, "<!-- scripts -->");
	fprintf(out, "<script>\n%s</script>%s", page_scripts, rest);
	free(json);
	return true;
}
