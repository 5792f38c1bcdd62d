/* mprofiler: what a recorded run read, wrote and fetched, and what that cost. */
#include <getopt.h>
#include <signal.h>
#include <unistd.h>

#include "tools/analysis/budgets/command.h"
#include "tools/analysis/common/command.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/html/html.h"
#include "tools/analysis/reports/dma.h"
#include "tools/analysis/reports/dump.h"
#include "tools/analysis/reports/guest_views.h"
#include "tools/analysis/reports/pages.h"
#include "tools/analysis/whatif/caches.h"
#include "tools/analysis/whatif/place.h"
#include "tools/mprofiler/options.h"

static const char program[] = "mprofiler";

static bool open_source(const struct options *options, const char *path, struct source *source,
			struct error *err)
{
	struct reporter reporter = command_reporter(program);

	if (!source_open(source, path, &reporter, err))
		return false;
	source->further_images = options->images;
	source->further_image_count = options->image_count;
	source->source_folder = options->source_folder;
	return true;
}

/* Leaves the last one open, in `source`. */
static bool read_files(const struct options *options, struct query *query, struct source *source,
		       struct error *err)
{
	for (size_t i = 0; i < options->path_count; i++) {
		source_close(source);
		if (!open_source(options, options->paths[i], source, err) ||
		    !query_read(query, source, err))
			return false;
	}
	return true;
}

static bool read_baseline(const struct options *options, struct query *query, struct source *source,
			  struct error *err)
{
	if (!open_source(options, options->argument, source, err) ||
	    !query_read(query, source, err))
		return false;
	query_keep_as_baseline(query);
	return true;
}

static bool print_query(const struct options *options, const struct query_request *request,
			struct source *source, struct error *err)
{
	struct query *query = query_create(request, err);
	bool done = query && (!options->argument || read_baseline(options, query, source, err)) &&
		    read_files(options, query, source, err) &&
		    query_print(query, options->format, stdout, err);

	query_destroy(query);
	return done;
}

static bool print_classic_view(const struct options *options, struct source *source,
			       struct error *err)
{
	struct query_request request = view_as_histogram(&options->view, &options->request);
	struct query *query = query_create(&request, err);
	bool done = query && read_files(options, query, source, err) &&
		    view_print(&options->view, query, source, stdout, err);

	query_destroy(query);
	return done;
}

/* A classic view becomes a table as soon as an option asks for one. */
static bool make_default(const struct options *options, struct source *source, struct error *err)
{
	struct query_request request = options->request;

	if (!(options->given & (TAKES_GROUPS | TAKES_SORT | TAKES_TOP | TAKES_FORMAT)))
		return print_classic_view(options, source, err);
	if (!request.by)
		request = view_as_table(&options->view, &request);
	return print_query(options, &request, source, err);
}

static bool make_comparison(const struct options *options, struct source *source, struct error *err)
{
	struct query_request request = options->request;

	if (!request.by)
		request.by = "function";
	return print_query(options, &request, source, err);
}

static bool make_caches(const struct options *options, struct source *source, struct error *err)
{
	struct caches_request request = { .format = options->format, .top = options->request.top };

	if (!request.top)
		request.top = options->request.ranked_top;
	return caches_parse_studies(options->argument, &request.studies, err) &&
	       caches_report(source, &request, stdout, err);
}

static bool make_placement(const struct options *options, struct source *source, struct error *err)
{
	struct place_request request = { options->argument, options->format, options->request.top };

	return place_report(source, &request, stdout, err);
}

static bool make_pages(const struct options *options, struct source *source, struct error *err)
{
	struct pages_report report = { 0 };
	bool done = pages_report(source, &options->request, &report, err);

	if (options->format == FORMAT_JSON)
		report.pages.next = &report.tasks;
	done = done && table_print(&report.pages, options->format, stdout, err);
	table_free(&report.pages);
	table_free(&report.tasks);
	return done;
}

static bool make_html(const struct options *options, struct source *source, struct error *err)
{
	const struct report_files wanted = { options->paths, options->images, options->path_count,
					     options->image_count, options->argument };
	struct file_set files = { 0 };
	bool done = (strcmp(wanted.output, "-") == 0 || command_add_files(&wanted, &files, err)) &&
		    html_report(source, wanted.output, err);

	file_set_close(&files);
	return done;
}

static bool make_dump(const struct options *options, struct source *source, struct error *err)
{
	if (options->view.on_terminal)
		source->progress = (struct read_progress){ 0 };
	return dump_report(source, options->view.range, stdout, err);
}

static bool print_table(const struct options *options, struct table *table, struct error *err)
{
	if (!table_sort(table, options->request.sort, err))
		return false;
	table_keep(table, options->request.top);
	return table_print(table, options->format, stdout, err);
}

static bool print_guest_view(const struct options *options, enum guest_view view,
			     struct source *source, struct error *err)
{
	struct guest_tables tables = { 0 };
	bool done =
		guest_report(source, view, &tables, err) && print_table(options, &tables.main, err);

	guest_tables_free(&tables);
	return done;
}

static bool make_stacks(const struct options *options, struct source *source, struct error *err)
{
	return print_guest_view(options, GUEST_VIEW_STACKS, source, err);
}

static bool make_heap(const struct options *options, struct source *source, struct error *err)
{
	return print_guest_view(options, GUEST_VIEW_HEAP, source, err);
}

static bool make_interrupts(const struct options *options, struct source *source, struct error *err)
{
	return print_guest_view(options, GUEST_VIEW_INTERRUPTS, source, err);
}

static bool make_dma(const struct options *options, struct source *source, struct error *err)
{
	struct table table = { 0 };
	bool done = dma_report(source, &table, err) && print_table(options, &table, err);

	table_free(&table);
	return done;
}

/* Each also has a line in the usage, in options.c. */
static const struct report reports[] = {
	{ "compare", required_argument, TAKES_ALL, make_comparison },
	{ "caches", optional_argument, TAKES_TOP | TAKES_FORMAT | TAKES_IMAGES, make_caches },
	{ "place", required_argument, TAKES_TOP | TAKES_FORMAT, make_placement },
	{ "pages", no_argument,
	  TAKES_RANGE | TAKES_FILTER | TAKES_KEY_SETTINGS | TAKES_SORT | TAKES_TOP | TAKES_FORMAT |
		  TAKES_IMAGES,
	  make_pages },
	{ "stacks", no_argument, TAKES_SORT | TAKES_TOP | TAKES_FORMAT, make_stacks },
	{ "heap", no_argument, TAKES_SORT | TAKES_TOP | TAKES_FORMAT, make_heap },
	{ "interrupts", no_argument, TAKES_SORT | TAKES_TOP | TAKES_FORMAT, make_interrupts },
	{ "dma", no_argument, TAKES_SORT | TAKES_TOP | TAKES_FORMAT, make_dma },
	{ "html", required_argument, TAKES_IMAGES | TAKES_SOURCE, make_html },
	{ "dump", no_argument, TAKES_RANGE, make_dump },
	{ 0 },
};

static bool report(const struct options *options, struct error *err)
{
	static const struct report by_default = { .takes = TAKES_ALL, .make = make_default };
	const struct report *chosen = options->report ? options->report : &by_default;
	struct source source = { 0 };
	bool done;

	if (options->text) {
		fputs(options->text, stdout);
		return text_flush(stdout, err);
	}
	done = (chosen->takes & TAKES_FILES ||
		open_source(options, options->paths[0], &source, err)) &&
	       chosen->make(options, &source, err);
	/* After a failure too, which may only be a consequence. */
	done = source_check_memory(&source, err) && done;
	source_close(&source);
	return done;
}

int main(int argc, char **argv)
{
	struct options options = { 0 };
	struct error err;

	signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and is reported */
	if (budgets_are_asked_for(argc, argv))
		return budgets_command(program, "sim.mprofile", argc, argv);
	return command_status(
		program,
		options_read(&options, reports, argc, argv, &err) && report(&options, &err), &err);
}
