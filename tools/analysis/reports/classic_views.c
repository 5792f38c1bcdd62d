#include "tools/analysis/reports/classic_views.h"

#include <inttypes.h>

#include "tools/analysis/common/text.h"

enum { FOLDED_ROWS = 2 /* or more */ };

struct view_printer {
	const struct classic_view *view;
	const struct histogram *histogram;
	FILE *out;
	struct image *image; /* if rows name their symbols */
	int bar_width;	     /* to which bars are padded, to line up the symbols */
};

static uint64_t row_total(const struct histogram_row *row)
{
	return row->counts[0] + row->counts[1] + row->counts[2];
}

/* A bar grows by two characters each time the count doubles. */
static int bar_length(uint64_t count)
{
	uint32_t top = count ? log2_u64(count) : 0;

	return count < 2 ? (int)count : (int)(2 * top + 1 + (count >> (top - 1) & 1));
}

static void put_cells(FILE *out, const struct histogram_row *row, const char *marks)
{
	for (uint32_t i = 0; i < HISTOGRAM_COLUMNS; i++) {
		if (row->counts[i])
			fprintf(out, " %10" PRIu64 " %c", row->counts[i], marks[i]);
		else
			fprintf(out, " %10s %c", "", marks[i]);
	}
}

static void put_bar(const struct view_printer *printer, uint64_t count)
{
	fputc(' ', printer->out);
	for (int i = bar_length(count); i; i--)
		fputc('#', printer->out);
}

static void put_symbol(const struct view_printer *printer, const struct histogram_row *row)
{
	const struct symbol *symbol = image_symbol_at(printer->image, row->address);
	int padding = printer->bar_width ? printer->bar_width - bar_length(row_total(row)) : 0;

	if (!symbol)
		return;
	fprintf(printer->out, "%*s", padding + 2, "");
	text_put_plain(printer->out, symbol->name);
	if (row->address != symbol->address)
		fprintf(printer->out, "+0x%" PRIx32, row->address - symbol->address);
}

static void put_row(const struct view_printer *printer, const struct histogram_row *row)
{
	enum view_kind kind = printer->view->kind;

	fprintf(printer->out, "%08" PRIx32 ":", row->address);
	if (kind == VIEW_DETAIL || kind == VIEW_WIDTH)
		put_cells(printer->out, row, kind == VIEW_DETAIL ? "RWF" : "BHW");
	else
		fprintf(printer->out, " %10" PRIu64, row_total(row));
	if (kind == VIEW_PRETTY)
		put_bar(printer, row_total(row));
	if (printer->image)
		put_symbol(printer, row);
	fputc('\n', printer->out);
}

static void put_empty_rows(const struct view_printer *printer, uint64_t start, uint64_t end)
{
	uint64_t step = UINT64_C(1) << printer->view->group_bits;
	uint64_t count = (end - start + step - 1) / step;

	if (!printer->view->empty_rows)
		return;
	if (printer->view->on_terminal && count >= FOLDED_ROWS) {
		fprintf(printer->out, "%08" PRIx64 ": ... %" PRIu64 " empty rows\n", start, count);
		return;
	}
	for (; start < end && !ferror(printer->out); start += step)
		put_row(printer, &(struct histogram_row){ .address = (uint32_t)start });
}

static int longest_bar(const struct view_printer *printer)
{
	uint64_t step = UINT64_C(1) << printer->view->group_bits;
	struct histogram_row row;
	uint64_t most = 0;

	for (uint64_t at = 0; histogram_find(printer->histogram, at, &row); at = row.address + step)
		most = max_u64(most, row_total(&row));
	return bar_length(most);
}

static void put_rows(struct view_printer *printer)
{
	const struct classic_view *view = printer->view;
	uint64_t step = UINT64_C(1) << view->group_bits;
	uint64_t at = view->range.start & ~(step - 1);
	struct histogram_row row;

	if (view->header)
		fprintf(printer->out,
			"start = %08" PRIx32 " (%08" PRIx64 "); end = %08" PRIx32
			"; group_bits = %08" PRIx64 "\n",
			(uint32_t)view->range.start, at, (uint32_t)(view->range.end - 1), step - 1);
	if (printer->image && view->kind == VIEW_PRETTY)
		printer->bar_width = longest_bar(printer);
	for (; !ferror(printer->out) && histogram_find(printer->histogram, at, &row);
	     at = row.address + step) {
		put_empty_rows(printer, at, row.address);
		put_row(printer, &row);
	}
	if (at < view->range.end)
		put_empty_rows(printer, at, view->range.end);
}

struct query_request view_as_histogram(const struct classic_view *view,
				       const struct query_request *base)
{
	struct query_request request = *base;

	request.by = view->kind == VIEW_WIDTH ? "address,width" : "address,kind";
	request.metrics = "accesses";
	request.as_histogram = true;
	return request;
}

struct query_request view_as_table(const struct classic_view *view,
				   const struct query_request *base)
{
	struct query_request request = *base;

	request.by = view->kind == VIEW_WIDTH ? "address,width" : "address";
	if (!request.metrics)
		request.metrics =
			view->kind == VIEW_DETAIL ? "accesses,reads,writes,fetches" : "accesses";
	return request;
}

bool view_print(const struct classic_view *view, struct query *query, struct recording *recording,
		FILE *out, struct error *err)
{
	struct view_printer printer = { .view = view,
					.histogram = query_histogram(query, err),
					.out = out };

	if (!printer.histogram || (view->on_terminal && !recording_load_image(recording, err)))
		return false;
	printer.image = view->on_terminal ? recording->image : NULL;
	put_rows(&printer);
	return text_flush(out, err);
}
