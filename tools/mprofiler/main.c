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

static bool open_recording(const struct options *options, const char *path,
			   struct recording *recording, struct error *err)
{
	struct reporter reporter = command_reporter(program);

	if (!recording_open(recording, path, &reporter, err))
		return false;
	recording->further_images = options->images;
	recording->further_image_count = options->image_count;
	recording->source_folder = options->source_folder;
	return true;
}

/* Leaves the last one open, in `source`. */
static bool read_files(const struct options *options, struct query *query,
		       struct recording *recording, struct error *err)
{
	for (size_t i = 0; i < options->path_count; i++) {
		recording_close(recording);
		if (!open_recording(options, options->paths[i], recording, err) ||
		    !query_read(query, recording, err))
			return false;
	}
	return true;
}

static bool read_baseline(const struct options *options, struct query *query,
			  struct recording *recording, struct error *err)
{
	if (!open_recording(options, options->argument, recording, err) ||
	    !query_read(query, recording, err))
		return false;
	query_keep_as_baseline(query);
	return true;
}

static bool print_query(const struct options *options, const struct query_request *request,
			struct recording *recording, struct error *err)
{
	struct query *query = query_create(request, err);
	bool done = query &&
		    (!options->argument || read_baseline(options, query, recording, err)) &&
		    read_files(options, query, recording, err) &&
		    query_print(query, options->format, stdout, err);

	query_destroy(query);
	return done;
}

static bool print_classic_view(const struct options *options, struct recording *recording,
			       struct error *err)
{
	struct query_request request = view_as_histogram(&options->view, &options->request);
	struct query *query = query_create(&request, err);
	bool done = query && read_files(options, query, recording, err) &&
		    view_print(&options->view, query, recording, stdout, err);

	query_destroy(query);
	return done;
}

/* A classic view becomes a table as soon as an option asks for one. */
static bool make_default(const struct options *options, struct recording *recording,
			 struct error *err)
{
	struct query_request request = options->request;

	if (!(options->given & (TAKES_GROUPS | TAKES_SORT | TAKES_TOP | TAKES_FORMAT)))
		return print_classic_view(options, recording, err);
	if (!request.by)
		request = view_as_table(&options->view, &request);
	return print_query(options, &request, recording, err);
}

static bool make_comparison(const struct options *options, struct recording *recording,
			    struct error *err)
{
	struct query_request request = options->request;

	if (!request.by)
		request.by = "function";
	return print_query(options, &request, recording, err);
}

static bool make_caches(const struct options *options, struct recording *recording,
			struct error *err)
{
	struct caches_request request = { .format = options->format, .top = options->request.top };

	if (!request.top)
		request.top = options->request.ranked_top;
	return caches_parse_studies(options->argument, &request.studies, err) &&
	       caches_report(recording, &request, stdout, err);
}

static bool make_placement(const struct options *options, struct recording *recording,
			   struct error *err)
{
	struct place_request request = { options->argument, options->format, options->request.top };

	return place_report(recording, &request, stdout, err);
}

static bool make_pages(const struct options *options, struct recording *recording,
		       struct error *err)
{
	struct pages_report report = { 0 };
	bool done = pages_report(recording, &options->request, &report, err);

	if (options->format == FORMAT_JSON)
		report.pages.next = &report.tasks;
	done = done && table_print(&report.pages, options->format, stdout, err);
	table_free(&report.pages);
	table_free(&report.tasks);
	return done;
}

static bool make_html(const struct options *options, struct recording *recording, struct error *err)
{
	const struct report_files wanted = { options->paths, options->images, options->path_count,
					     options->image_count, options->argument };
	struct file_set files = { 0 };
	bool done = (strcmp(wanted.output, "-") == 0 || command_add_files(&wanted, &files, err)) &&
		    html_report(recording, wanted.output, err);

	file_set_close(&files);
	return done;
}

static bool make_dump(const struct options *options, struct recording *recording, struct error *err)
{
	if (options->view.on_terminal)
		recording->progress = (struct read_progress){ 0 };
	return dump_report(recording, options->view.range, stdout, err);
}

static bool print_table(const struct options *options, struct table *table, struct error *err)
{
	if (!table_sort(table, options->request.sort, err))
		return false;
	table_keep(table, options->request.top);
	return table_print(table, options->format, stdout, err);
}

static bool print_guest_view(const struct options *options, enum guest_view view,
			     struct recording *recording, struct error *err)
{
	struct guest_tables tables = { 0 };
	bool done = guest_report(recording, view, &tables, err) &&
		    print_table(options, &tables.main, err);

	guest_tables_free(&tables);
	return done;
}

static bool make_stacks(const struct options *options, struct recording *recording,
			struct error *err)
{
	return print_guest_view(options, GUEST_VIEW_STACKS, recording, err);
}

static bool make_heap(const struct options *options, struct recording *recording, struct error *err)
{
	return print_guest_view(options, GUEST_VIEW_HEAP, recording, err);
}

static bool make_interrupts(const struct options *options, struct recording *recording,
			    struct error *err)
{
	return print_guest_view(options, GUEST_VIEW_INTERRUPTS, recording, err);
}

static bool make_dma(const struct options *options, struct recording *recording, struct error *err)
{
	struct table table = { 0 };
	bool done = dma_report(recording, &table, err) && print_table(options, &table, err);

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
	struct recording recording = { 0 };
	bool done;

	if (options->text) {
		fputs(options->text, stdout);
		return text_flush(stdout, err);
	}
	done = (chosen->takes & TAKES_FILES ||
		open_recording(options, options->paths[0], &recording, err)) &&
	       chosen->make(options, &recording, err);
	/* After a failure too, which may only be a consequence. */
	done = recording_check_memory(&recording, err) && done;
	recording_close(&recording);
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
