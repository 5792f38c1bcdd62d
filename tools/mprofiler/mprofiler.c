#include "tools/mprofiler/mprofiler.h"

#include <inttypes.h>
#include <unistd.h>

#include "support/base/number.h"
#include "tools/analysis/command.h"
#include "tools/analysis/query/keys.h"

enum { DEFAULT_GROUP_BITS = 2, DEFAULT_RANKED_ROWS = 30 };

static bool choose_view(const struct argument *argument, enum view_kind kind)
{
	struct classic_view *view = &((struct report_request *)argument->settings)->view;

	if (view->is_chosen && view->kind != kind)
		return fail(argument->err,
			    "-d, -p, -a, -w and -m each choose a view; ask for one at a time");
	view->kind = kind;
	view->is_chosen = true;
	return true;
}

static bool read_view(const struct argument *argument)
{
	return choose_view(argument, *(const enum view_kind *)argument->option->data);
}

/* As in or1ksim, any start of a view's name will do. */
static bool read_mode(const struct argument *argument)
{
	static const char *const names[] = { [VIEW_DETAIL] = "detailed",
					     [VIEW_PRETTY] = "pretty",
					     [VIEW_ACCESS] = "access",
					     [VIEW_WIDTH] = "width" };
	struct report_request *request = argument->settings;
	const char *word = argument->value;

	request->view.header = true;
	for (uint32_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (*word && strncasecmp(word, names[i], strlen(word)) == 0)
			return choose_view(argument, i);
	return fail(argument->err, "unknown mode '%s'; use detail, pretty, access or width", word);
}

static bool read_group(const struct argument *argument)
{
	struct report_request *request = argument->settings;

	request->query.has_group_bits = true;
	return read_count(argument, 0, MAX_GROUP_BITS, &request->query.group_bits);
}

static bool read_site_depth(const struct argument *argument)
{
	struct report_request *request = argument->settings;

	return read_count(argument, 1, MAX_SITE_DEPTH, &request->query.sites.depth);
}

static bool read_interval(const struct argument *argument)
{
	const uint32_t units = NUMBER_BARE | NUMBER_CYCLES | NUMBER_PICOSECONDS;
	struct query_request *query = &((struct report_request *)argument->settings)->query;
	struct number length;

	if (!number_parse(argument->value, units, &length) || !length.is_whole || !length.whole ||
	    length.whole > INT64_MAX)
		return fail(
			argument->err,
			"--interval takes cycles or a time, such as 10000, 50us or 2ms, not '%s'%s",
			argument->value, number_advice(argument->value, units));
	query->interval = length.unit == NUMBER_PICOSECONDS ? 0 : length.whole;
	query->interval_ps = length.unit == NUMBER_PICOSECONDS ? length.whole : 0;
	return true;
}

static bool read_recording(const struct argument *argument)
{
	struct report_request *request = argument->settings;

	if (request->recording_count == MAX_RECORDINGS)
		return fail(argument->err, "-f can be given at most %d times", MAX_RECORDINGS);
	request->recordings[request->recording_count++] = argument->value;
	return true;
}

static const char *key_choice(size_t index)
{
	return index < NAMED_KEY_COUNT ? all_keys[index].name : NULL;
}

static const char *key_or_metric_choice(size_t index)
{
	return index < NAMED_KEY_COUNT ? key_choice(index) : metric_choice(index - NAMED_KEY_COUNT);
}

#define VIEW(kind) read_view, .data = &(const enum view_kind){ kind }, .group = TAKES_VIEW

/* clang-format off */
static const struct option_spec table[] = {
	{ .help = "By address; with FROM and TO, untouched groups are listed too" },
	{ "detail", 'd', NULL, "reads, writes and fetches (the default)", VIEW(VIEW_DETAIL) },
	{ "pretty", 'p', NULL, "the total, with a logarithmic bar", VIEW(VIEW_PRETTY) },
	{ "access", 'a', NULL, "the total", VIEW(VIEW_ACCESS) },
	{ "width", 'w', NULL, "8-, 16- and 32-bit accesses", VIEW(VIEW_WIDTH) },
	{ "mode", 'm', "VIEW", "one of those by name; or1ksim's header, and -g 0",
	  read_mode, .group = TAKES_VIEW },
	{ "group", 'g', "BITS", "count groups of 2^BITS bytes [2]",
	  read_group, .flags = OPTION_REPEATS, .group = TAKES_KEY_SETTINGS },

	{ .help = "By anything" },
	{ "by", 0, "KEY,...", "a row for each value of these keys: %s; or NAME=EXPR, as in "
	  "'bank=addr>>13&3'", REQUEST_TEXT(query.by),
	  .choice = key_choice, .flags = OPTION_PREFERRED, .group = TAKES_GROUPS },
	{ "where", 0, "EXPR", "only the accesses for which it is true, as in "
	  "'function==\"main\" && addr>=0x8000'",
	  REQUEST_TEXT(query.where), .group = TAKES_FILTER },
	{ "object", 0, "NAME", "only the accesses to this object",
	  REQUEST_TEXT(query.object), .group = TAKES_FILTER },
	{ "metrics", 0, "M,...", "the columns: %s",
	  REQUEST_TEXT(query.metrics), .choice = metric_choice, .group = TAKES_GROUPS },
	{ "metric", 0, "M", .choice = metric_choice, .alias_of = "metrics" },
	{ "sort", 0, "M",
	  "largest first, or in the order of a key; also a column of another report",
	  REQUEST_TEXT(query.sort), .choice = key_or_metric_choice, .group = TAKES_SORT },
	{ "top", 0, "N", "only the first N rows; 0 is all [30 of a ranked table]",
	  read_top, .flags = OPTION_REPEATS, .group = TAKES_TOP },
	{ "format", 0, "FORMAT", "%s [table]",
	  read_format, .choice = format_choice, .flags = OPTION_REPEATS, .group = TAKES_FORMAT },
	{ "interval", 0, "TIME", "the length of an interval: cycles, or 10us, 5ms, 1s",
	  read_interval, .flags = OPTION_REPEATS, .group = TAKES_KEY_SETTINGS },
	{ "phases", 0, "F,...", "entering one of these functions starts a phase",
	  REQUEST_TEXT(query.phases), .group = TAKES_KEY_SETTINGS },
	{ "wrappers", 0, "F,...", "the calls of these functions are the sites of heap blocks",
	  REQUEST_TEXT(query.sites.wrappers), .group = TAKES_SITES },
	{ "site-depth", 0, "N", "tell those sites apart by N frames of the call stack [1]",
	  read_site_depth, .flags = OPTION_REPEATS, .group = TAKES_SITES },

	{ .help = "Other reports" },
#define MPROFILER_REPORT REPORT_OPTION
#include "tools/analysis/reports/reports.def"

	{ .help = "Budgets" },
	BUDGET_OPTIONS(struct report_request, 0),

	{ .help = "Other options" },
	{ "filename", 'f', "FILE", "the recording; - is standard input [sim.mprofile]; several are "
	  "added up, or told apart by the key run", read_recording, .flags = OPTION_REPEATS },
	{ "image", 0, "FILE[@OFFSET]", "a further program whose code ran, for its names",
	  read_image, .flags = OPTION_REPEATS, .group = TAKES_IMAGES },
	{ "sysroot", 0, "FOLDER", "where a Linux guest's files are, if not where sim was told",
	  OPTION_PATH(struct report_request, sysroot), .group = TAKES_IMAGES },
	{ "source", 0, "FOLDER", "where the source files for --html are",
	  REQUEST_TEXT(source_folder), .group = TAKES_SOURCE },
	{ "geometry", 0, "CACHE,...", "the caches for --caches to predict, such as dcache:16K:4:32, "
	  "or all", REQUEST_TEXT(geometries), .group = TAKES_GEOMETRY },
	{ "link-map", 0, "FILE", "the linker's map, which tells the program's input sections",
	  OPTION_PATH(struct report_request, link_map), .group = TAKES_LINK_MAP },
	HELP_OPTIONS(0),
};
/* clang-format on */

static const struct program_spec mprofiler = {
	.name = "mprofiler",
	.synopsis = "[OPTION...] [FROM [TO]]",
	.summary = "Counts the accesses in a recording made by 'sim --mprofile'. FROM and TO are "
		   "inclusive addresses, decimal or 0x hexadecimal.",
	.epilogue = "Example: mprofiler --by object,line --sort dmisses --top 10",
	.options = table,
	.option_count = ARRAY_LENGTH(table),
};

static bool read_range(struct report_request *request, struct error *err)
{
	char **words = request->line.operands;
	size_t count = request->line.operand_count;
	int64_t ends[] = { 0, UINT32_MAX };

	if (count > 2)
		return fail(err, "'%s' is one argument too many; give FROM and TO", words[2]);
	for (size_t i = 0; i < count; i++)
		if (!number_parse_integer(words[i], NUMBER_SIZE, 0, UINT32_MAX, &ends[i]))
			return fail(err, "'%s' is not a 32-bit address such as 4096 or 0x1000%s",
				    words[i],
				    access(words[i], F_OK) ? number_advice(words[i], NUMBER_SIZE)
							   : "; name a file with -f");
	if (ends[0] > ends[1])
		return fail(err, "FROM (0x%" PRIx64 ") is above TO (0x%" PRIx64 ")", ends[0],
			    ends[1]);
	request->view.range = (struct range){ (uint64_t)ends[0], (uint64_t)ends[1] + 1 };
	request->view.empty_rows = count == 2;
	request->query.range = &request->view.range;
	return true;
}

static bool check_report(const struct report_request *request, struct error *err)
{
	const struct report *report = request->report;
	const struct option_spec *refused = command_line_find(&request->line, ~report->takes);

	if (request->line.operand_count && !(report->takes & TAKES_RANGE))
		return fail(err, "%s does not take FROM and TO", report->name);
	if (request->recording_count > 1 && !(report->takes & TAKES_FILES))
		return fail(err, "%s does not take more than one -f", report->name);
	return !refused || fail(err, "%s does not take --%s", report->name, refused->name);
}

/* With no other report: a classic view, or a table by keys. */
static bool choose_accesses(struct report_request *request, struct error *err)
{
	static const struct report accesses = { "--by", accesses_report, TAKES_QUERY };
	struct query_request *query = &request->query;

	request->report = &accesses;
	/* --interval, --phases and the like are of no use without their keys. */
	if (!query->by && !query->where && !request->view.is_chosen) {
		if (query->interval || query->interval_ps)
			query->by = query->phases ? "interval,phase" : "interval";
		else if (query->phases)
			query->by = "phase";
		else if (query->sites.wrappers || query->sites.depth)
			query->by = "allocation";
	}
	if (request->geometries)
		return fail(err, "--geometry goes only with --caches");
	if (request->link_map)
		return fail(err,
			    "--link-map goes only with --place, --function-order and --savings");
	if (request->source_folder)
		return fail(err, "--source goes only with --html");
	if ((request->image_count || request->sysroot) && !query->by && !query->where &&
	    !query->object)
		return fail(err, "--%s needs --by or --where",
			    request->sysroot ? "sysroot" : "image");
	return !query->by || check_report(request, err);
}

static bool make_report(struct report_request *request, struct error *err)
{
	struct recording recording = { 0 };
	bool done;

	if (!read_range(request, err) || !choose_budgets(request, err) ||
	    !(request->report ? check_report(request, err) : choose_accesses(request, err)))
		return false;
	if (!request->recording_count)
		request->recordings[request->recording_count++] = "sim.mprofile";
	if (!request->query.has_group_bits && !request->view.header)
		request->query.group_bits = DEFAULT_GROUP_BITS;
	if (request->format == FORMAT_TABLE && !command_line_find(&request->line, TAKES_TOP))
		request->query.ranked_top = DEFAULT_RANKED_ROWS;
	request->query.top = request->top;
	request->view.group_bits = request->query.group_bits;
	request->view.on_terminal = isatty(fileno(request->out));
	done = report_open(request, request->recordings[0], &recording, err) &&
	       report_make_into(NULL, request->report->make, request, &recording, err);
	recording_close(&recording);
	return done;
}

int mprofiler_run(const struct report_host *host, int argc, char **argv)
{
	return command_run(&mprofiler, make_report, host, argc, argv);
}
