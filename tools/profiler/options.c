#include "tools/profiler/options.h"

#include <getopt.h>

#include "support/base/budget.h"
#include "support/base/command_line.h"
#include "support/base/number.h"
#include "tools/analysis/common/command.h"

static const char usage[] =
	"Usage: profiler [REPORT] [OPTION...]\n"
	"Tells where the cycles went in a recording made by 'sim --profile' or\n"
	"'sim --mprofile'. With no REPORT it lists each function's calls and costs.\n"
	"\n"
	"Reports:\n"
	"      --graph          each function with its callers and callees\n"
	"      --contexts       each function by its callers and its level of recursion\n"
	"      --blocks         basic blocks, with executions and branches taken\n"
	"      --annotate=NAME  a function's source and instructions, with their costs\n"
	"      --coverage       the code of each function that never ran\n"
	"      --compare=OLD    what changed in each function since that recording\n"
	"      --export=KIND    callgrind, folded, lcov or perfetto, for other tools\n"
	"\n"
	"Options:\n"
	"  -f, --filename=FILE  the recording; - is standard input\n"
	"                       [the newer of sim.profile and sim.mprofile]\n"
	"  -o, --output=FILE    write the report there\n"
	"      --format=FORMAT  table, csv or json [table]\n"
	"      --metric=METRIC  the cost to rank by, such as dmisses [cycles]\n"
	"      --metrics=M      the same\n"
	"      --sort=M         the same\n"
	"      --function=NAME  only this function\n"
	"      --top=N          only the first N; 0 is all\n"
	"      --depth=N        callers that tell contexts apart [2]\n"
	"      --recursion=N    levels of recursion that tell contexts apart [8]\n"
	"      --inlines        count inlined functions as functions of their own\n"
	"      --image=FILE[@OFFSET]\n"
	"                       another ELF file whose code ran; may be repeated\n"
	"      --source=FOLDER  where the source files are now\n"
	"  -h, --help           print this text\n"
	"  -v, --version        print the version\n"
	"\n"
	"Budgets:\n" BUDGET_USAGE "\n"
	"As in or1ksim, also for the call log of 'sim --enable-profile':\n"
	"  -g, --generate=FILE  the same as -f\n"
	"  -c, --cumulative     go by inclusive cycles\n"
	"  -q, --quiet          no warnings\n"
	"\n"
	"Example: profiler --graph --function main\n";

/* In the order of `names`. Those before OPTION_IMAGE suit only some reports. */
enum option_code {
	OPTION_FORMAT,
	OPTION_METRIC,
	OPTION_FUNCTION,
	OPTION_TOP,
	OPTION_DEPTH,
	OPTION_RECURSION,
	OPTION_INLINES,
	OPTION_SOURCE,
	OPTION_IMAGE,
	OPTION_GRAPH,
	OPTION_CONTEXTS,
	OPTION_BLOCKS,
	OPTION_ANNOTATE,
	OPTION_COVERAGE,
	OPTION_COMPARE,
	OPTION_EXPORT,
	OPTION_COUNT,
	LONG_ONLY = 256,
};

static const struct option names[] = {
	{ "format", required_argument, NULL, LONG_ONLY + OPTION_FORMAT },
	{ "metric", required_argument, NULL, LONG_ONLY + OPTION_METRIC },
	{ "function", required_argument, NULL, LONG_ONLY + OPTION_FUNCTION },
	{ "top", required_argument, NULL, LONG_ONLY + OPTION_TOP },
	{ "depth", required_argument, NULL, LONG_ONLY + OPTION_DEPTH },
	{ "recursion", required_argument, NULL, LONG_ONLY + OPTION_RECURSION },
	{ "inlines", no_argument, NULL, LONG_ONLY + OPTION_INLINES },
	{ "source", required_argument, NULL, LONG_ONLY + OPTION_SOURCE },
	{ "image", required_argument, NULL, LONG_ONLY + OPTION_IMAGE },
	{ "graph", no_argument, NULL, LONG_ONLY + OPTION_GRAPH },
	{ "contexts", no_argument, NULL, LONG_ONLY + OPTION_CONTEXTS },
	{ "blocks", no_argument, NULL, LONG_ONLY + OPTION_BLOCKS },
	{ "annotate", required_argument, NULL, LONG_ONLY + OPTION_ANNOTATE },
	{ "coverage", no_argument, NULL, LONG_ONLY + OPTION_COVERAGE },
	{ "compare", required_argument, NULL, LONG_ONLY + OPTION_COMPARE },
	{ "export", required_argument, NULL, LONG_ONLY + OPTION_EXPORT },
	{ "metrics", required_argument, NULL, LONG_ONLY + OPTION_METRIC },
	{ "sort", required_argument, NULL, LONG_ONLY + OPTION_METRIC },
	{ "filename", required_argument, NULL, 'f' },
	{ "generate", required_argument, NULL, 'g' },
	{ "output", required_argument, NULL, 'o' },
	{ "cumulative", no_argument, NULL, 'c' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'v' },
	{ 0 },
};

#define TAKES(option) (1U << OPTION_##option)
#define TAKES_ROWS (TAKES(FORMAT) | TAKES(FUNCTION) | TAKES(TOP))
#define TAKES_COSTS (TAKES_ROWS | TAKES(METRIC))

static const struct profiler_report flat = { "the flat profile",
					     .takes = TAKES_COSTS | TAKES(INLINES) };

/* The flat profile in a chosen metric is that of contexts without callers. */
static const struct profiler_report flat_by_metric = { "the flat profile", .view = contexts_view };

static const struct profiler_report reports[OPTION_COUNT] = {
	[OPTION_GRAPH] = { "--graph", NEEDS_INLINES, TAKES_COSTS | TAKES(INLINES),
			   .view = graph_view },
	[OPTION_CONTEXTS] = { "--contexts", 0,
			      TAKES_COSTS | TAKES(INLINES) | TAKES(DEPTH) | TAKES(RECURSION),
			      .view = contexts_view },
	[OPTION_BLOCKS] = { "--blocks", NEEDS_INSTRUCTIONS, TAKES_COSTS, .view = blocks_view },
	[OPTION_ANNOTATE] = { "--annotate", NEEDS_INSTRUCTIONS,
			      TAKES(FORMAT) | TAKES(METRIC) | TAKES(SOURCE),
			      .view = annotation_view },
	[OPTION_COVERAGE] = { "--coverage", NEEDS_INSTRUCTIONS, TAKES_ROWS, .view = coverage_view },
	[OPTION_COMPARE] = { "--compare", .takes = TAKES(FORMAT) | TAKES(METRIC) | TAKES(TOP) },
};

static const struct profiler_report exports[] = {
	{ "callgrind", NEEDS_INSTRUCTIONS | NEEDS_SITES, TAKES(SOURCE), NULL, export_callgrind },
	{ "folded", 0, TAKES(METRIC) | TAKES(INLINES), NULL, export_folded },
	{ "lcov", NEEDS_INSTRUCTIONS, TAKES(SOURCE), NULL, export_lcov },
	{ "perfetto", NEEDS_TIMELINE, 0, NULL, export_perfetto },
};

static bool choose(struct profiler_options *options, const struct profiler_report *report,
		   struct error *err)
{
	if (options->report != &flat)
		return fail(err, "%s and %s are two reports; ask for one at a time",
			    options->report->name, report->name);
	options->report = report;
	return true;
}

static bool choose_export(struct profiler_options *options, const char *word, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(exports); i++)
		if (strcmp(word, exports[i].name) == 0)
			return choose(options, &exports[i], err);
	return fail(err, "unknown export '%s'; use callgrind, folded, lcov or perfetto", word);
}

static bool parse_count(enum option_code code, uint32_t least, uint32_t most, uint32_t *count,
			struct error *err)
{
	int64_t value;

	if (!number_parse_integer(optarg, NUMBER_BARE, least, most, &value))
		return fail(err, "--%s takes a number from %u to %u, not '%s'%s", names[code].name,
			    (unsigned)least, (unsigned)most, optarg,
			    number_advice(optarg, NUMBER_BARE));
	*count = (uint32_t)value;
	return true;
}

static bool apply_long(struct profiler_options *options, enum option_code code, struct error *err)
{
	struct view_request *request = &options->request;

	switch (code) {
	case OPTION_FORMAT:
		return table_parse_format(optarg, &options->format, err);
	case OPTION_METRIC:
		return measure_named(optarg, &request->measure, err);
	case OPTION_FUNCTION:
		request->function = optarg;
		return true;
	case OPTION_TOP:
		return parse_count(code, 0, UINT32_MAX, &request->top, err);
	case OPTION_DEPTH:
		return parse_count(code, 0, UINT32_MAX, &request->depth, err);
	case OPTION_RECURSION:
		return parse_count(code, 1, MAX_RECURSION_LEVEL, &request->recursion, err);
	case OPTION_INLINES:
		options->inlines = true;
		return true;
	case OPTION_SOURCE:
		request->source_folder = optarg;
		return true;
	case OPTION_IMAGE:
		if (options->image_count == MAX_IMAGES)
			return fail(err, "at most %d images can be named", MAX_IMAGES);
		options->images[options->image_count++] = optarg;
		return true;
	case OPTION_EXPORT:
		return choose_export(options, optarg, err);
	case OPTION_ANNOTATE:
		request->function = optarg;
		break;
	case OPTION_COMPARE:
		options->baseline_path = optarg;
		break;
	default:
		break;
	}
	return choose(options, &reports[code], err);
}

static bool apply_short(struct profiler_options *options, int option, char **argv,
			struct error *err)
{
	if (option == 'f' || option == 'g')
		options->path = optarg;
	else if (option == 'o')
		options->output_path = strcmp(optarg, "-") == 0 ? NULL : optarg;
	else if (option == 'c')
		options->cumulative = true;
	else if (option == 'q')
		options->quiet = true;
	else if (option == 'h')
		options->text = usage;
	else if (option == 'v')
		options->text = "profiler (Orrery) " ORRERY_VERSION "\n";
	else
		return command_reject_option("profiler", option, argv, err);
	return true;
}

static bool settle(struct profiler_options *options, uint32_t given, struct error *err)
{
	for (uint32_t code = 0; code < OPTION_IMAGE; code++)
		if ((given & ~options->report->takes) >> code & 1)
			return fail(err, "--%s does not apply to %s", names[code].name,
				    options->report->name);
	if (options->cumulative && (options->report != &flat || given & TAKES(METRIC)))
		return fail(err, "-c applies only to the flat profile of cycles");
	if (options->report == &flat && given & TAKES(METRIC)) {
		options->report = &flat_by_metric;
		options->request.depth = 0;
		options->request.recursion = 1;
	}
	options->request.for_people = options->format == FORMAT_TABLE;
	return true;
}

bool profiler_options_parse(struct profiler_options *options, int argc, char **argv,
			    struct error *err)
{
	static const int repeatable[] = { LONG_ONLY + OPTION_IMAGE,	LONG_ONLY + OPTION_FORMAT,
					  LONG_ONLY + OPTION_TOP,	LONG_ONLY + OPTION_DEPTH,
					  LONG_ONLY + OPTION_RECURSION, 0 };
	struct command_line line = { .options = names, .repeatable = repeatable };
	uint32_t given = 0;

	*options = (struct profiler_options){ .report = &flat,
					      .request = { .depth = 2, .recursion = 8 } };
	if (!measure_named("cycles", &options->request.measure, err))
		return false;
	for (int option; (option = getopt_long(argc, argv, ":f:g:o:cqhv", names, NULL)) != -1;) {
		if (!command_line_note(&line, option == 'g' ? 'f' : option, optarg, err))
			return false;
		if (option < LONG_ONLY ? !apply_short(options, option, argv, err)
				       : !apply_long(options, option - LONG_ONLY, err))
			return false;
		if (option >= LONG_ONLY) {
			given |= 1U << (option - LONG_ONLY);
			options->needs_recording = names[option - LONG_ONLY].name;
		}
	}
	if (optind != argc)
		return fail(err, "unexpected argument '%s'; name a recording with -f",
			    argv[optind]);
	return settle(options, given, err);
}
