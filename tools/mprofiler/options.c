#include "tools/mprofiler/options.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <unistd.h>

#include "support/base/budget.h"
#include "support/base/command_line.h"
#include "support/base/number.h"
#include "tools/analysis/common/command.h"

static const char usage[] =
	"Usage: mprofiler [OPTION...] [FROM [TO]]\n"
	"Counts the accesses in a recording made by 'sim --mprofile'. FROM and TO are\n"
	"inclusive addresses, decimal or 0x hexadecimal.\n"
	"\n"
	"By address; with FROM and TO, untouched groups are listed too:\n"
	"  -d, --detail         reads, writes and fetches (the default)\n"
	"  -p, --pretty         the total, with a logarithmic bar\n"
	"  -a, --access         the total\n"
	"  -w, --width          8-, 16- and 32-bit accesses\n"
	"  -m, --mode=VIEW      one of those by name, with or1ksim's header and -g 0\n"
	"  -g, --group=BITS     count groups of 2^BITS bytes [2]\n"
	"\n"
	"By anything:\n"
	"      --by=KEY,...     a row for each value of these keys\n"
	"      --where=EXPR     only such accesses: 'function==\"main\" && addr>=0x8000'\n"
	"      --object=NAME    only the accesses to this object\n"
	"      --metrics=M,...  the columns\n"
	"      --metric=M       the same\n"
	"      --sort=M         largest first, or in the order of a key; also a column\n"
	"                       of --pages, --stacks, --heap, --interrupts or --dma\n"
	"      --top=N          only the first N rows; 0 is all [30 of a ranked table]\n"
	"      --format=FORMAT  table, csv or json [table]\n"
	"      --interval=TIME  the length of an interval: cycles, or 10us, 5ms, 1s\n"
	"      --phases=F,...   entering one of these functions starts a phase\n"
	"  Keys: address page cacheline set region section object field allocation size\n"
	"    lifetime function line block context task cpu mode kind width interval\n"
	"    phase run addr paddr pc cycle, or NAME=EXPR as in 'bank=addr>>13&3'\n"
	"  Metrics: accesses reads writes fetches bytes cycles imisses dmisses tlbmisses\n"
	"    itlbmisses dtlbmisses mispredictions, and the cycles of each cause: issue\n"
	"    hazard branch muldiv imiss dmiss store_buffer device idle\n"
	"\n"
	"Other reports:\n"
	"      --compare=OLD    what changed since that recording, by function or --by\n"
	"      --caches[=PART]  rates: misses with other geometries; working-set: over\n"
	"                       time; evictions: which objects evict each other\n"
	"      --place=REGION   what saves most cycles there, for the linker script\n"
	"      --pages          the touched pages, the holes between them, their tasks\n"
	"      --stacks         how deep each stack got, and in which function\n"
	"      --heap           blocks by allocation site: sizes, lifetimes, peak, leaks\n"
	"      --interrupts     counts, latencies, and the code that held off the worst\n"
	"      --dma            what each device read and wrote by itself\n"
	"      --html=FILE      one page for a browser: heat map, flame graph, tables\n"
	"      --dump           every access in order: kind, width, address, PC, and\n"
	"                       with an MMU on, physical address and address space\n"
	"\n"
	"Budgets:\n" BUDGET_USAGE "\n"
	"Other options:\n"
	"  -f, --filename=FILE  the recording; - is standard input [sim.mprofile];\n"
	"                       several are added up, or told apart by the key run\n"
	"      --image=FILE[@OFFSET]\n"
	"                       a further program whose code ran, for its names\n"
	"      --source=FOLDER  where the source files for --html are\n"
	"  -h, --help           print this text\n"
	"  -v, --version        print the version\n"
	"\n"
	"Example: mprofiler --by object,line --sort dmisses --top 10\n";

enum {
	OPTION_BY = 256,
	OPTION_WHERE,
	OPTION_OBJECT,
	OPTION_METRICS,
	OPTION_SORT,
	OPTION_TOP,
	OPTION_FORMAT,
	OPTION_INTERVAL,
	OPTION_PHASES,
	OPTION_IMAGE,
	OPTION_SOURCE,
	OPTION_FIRST_REPORT,
};

enum { DEFAULT_GROUP_BITS = 2, DEFAULT_RANKED_ROWS = 30, MAX_REPORTS = 32 };

static const struct option common_options[] = {
	{ "detail", no_argument, NULL, 'd' },
	{ "pretty", no_argument, NULL, 'p' },
	{ "access", no_argument, NULL, 'a' },
	{ "width", no_argument, NULL, 'w' },
	{ "mode", required_argument, NULL, 'm' },
	{ "group", required_argument, NULL, 'g' },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "where", required_argument, NULL, OPTION_WHERE },
	{ "object", required_argument, NULL, OPTION_OBJECT },
	{ "metrics", required_argument, NULL, OPTION_METRICS },
	{ "metric", required_argument, NULL, OPTION_METRICS },
	{ "sort", required_argument, NULL, OPTION_SORT },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "interval", required_argument, NULL, OPTION_INTERVAL },
	{ "phases", required_argument, NULL, OPTION_PHASES },
	{ "filename", required_argument, NULL, 'f' },
	{ "image", required_argument, NULL, OPTION_IMAGE },
	{ "source", required_argument, NULL, OPTION_SOURCE },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'v' },
};

static bool parse_number(const char *text, uint32_t forms, uint32_t limit, uint32_t *number)
{
	int64_t value = 0;
	bool good = number_parse_integer(text, forms, 0, limit, &value);

	*number = (uint32_t)value;
	return good;
}

static bool choose_view(struct options *options, enum view_kind kind, struct error *err)
{
	if (options->has_view && options->view.kind != kind)
		return fail(err, "-d, -p, -a, -w and -m each choose a view; ask for one at a time");
	options->view.kind = kind;
	options->has_view = true;
	return true;
}

static bool parse_mode(struct options *options, const char *word, struct error *err)
{
	static const char *const names[] = {
		[VIEW_DETAIL] = "detailed",
		[VIEW_PRETTY] = "pretty",
		[VIEW_ACCESS] = "access",
		[VIEW_WIDTH] = "width",
	};

	options->view.header = true;
	for (uint32_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (*word && strncasecmp(word, names[i], strlen(word)) == 0)
			return choose_view(options, i, err);
	return fail(err, "unknown mode '%s'; use detail, pretty, access or width", word);
}

static bool parse_top(struct options *options, const char *text, struct error *err)
{
	uint32_t top;

	if (!parse_number(text, NUMBER_BARE, UINT32_MAX, &top))
		return fail(err, "--top takes a number of rows, not '%s'%s", text,
			    number_advice(text, NUMBER_BARE));
	options->request.top = top;
	options->given |= TAKES_TOP;
	return true;
}

static bool parse_interval(struct query_request *request, const char *text, struct error *err)
{
	const uint32_t units = NUMBER_BARE | NUMBER_CYCLES | NUMBER_PICOSECONDS;
	struct number length;

	if (!number_parse(text, units, &length) || !length.is_whole || !length.whole ||
	    length.whole > INT64_MAX)
		return fail(
			err,
			"--interval takes cycles or a time, such as 10000, 50us or 2ms, not '%s'%s",
			text, number_advice(text, units));
	*(length.unit == NUMBER_PICOSECONDS ? &request->interval_ps : &request->interval) =
		length.whole;
	return true;
}

static bool add_file(const char **files, size_t *count, const char *option, struct error *err)
{
	if (*count == MAX_FILES)
		return fail(err, "%s can be given at most %d times", option, MAX_FILES);
	files[(*count)++] = optarg;
	return true;
}

static bool set_text(struct options *options, const char **field, enum option_group group)
{
	*field = optarg;
	options->given |= group;
	return true;
}

static bool choose_report(struct options *options, const struct report *report, struct error *err)
{
	if (options->report && options->report != report)
		return fail(err, "--%s and --%s are two reports; ask for one at a time",
			    options->report->option, report->option);
	options->report = report;
	options->argument = optarg;
	return true;
}

/* getopt takes an optional argument only after '='. A word that is no address is meant as one. */
static void take_detached_argument(const struct report *report, int argc, char **argv)
{
	if (report->has_argument == optional_argument && !optarg && optind < argc &&
	    isalpha((unsigned char)argv[optind][0]))
		optarg = argv[optind++];
}

static bool apply_query_option(struct options *options, int option, char **argv, struct error *err)
{
	struct query_request *request = &options->request;

	switch (option) {
	case OPTION_BY:
		return set_text(options, &request->by, TAKES_GROUPS);
	case OPTION_WHERE:
		return set_text(options, &request->where, TAKES_FILTER);
	case OPTION_OBJECT:
		return set_text(options, &request->object, TAKES_FILTER);
	case OPTION_METRICS:
		return set_text(options, &request->metrics, TAKES_GROUPS);
	case OPTION_SORT:
		return set_text(options, &request->sort, TAKES_SORT);
	case OPTION_PHASES:
		return set_text(options, &request->phases, TAKES_KEY_SETTINGS);
	case OPTION_TOP:
		return parse_top(options, optarg, err);
	case OPTION_FORMAT:
		options->given |= TAKES_FORMAT;
		return table_parse_format(optarg, &options->format, err);
	case OPTION_INTERVAL:
		options->given |= TAKES_KEY_SETTINGS;
		return parse_interval(request, optarg, err);
	default:
		return command_reject_option("mprofiler", option, argv, err);
	}
}

static bool apply_option(struct options *options, int option, char **argv, struct error *err)
{
	switch (option) {
	case 'd':
		return choose_view(options, VIEW_DETAIL, err);
	case 'p':
		return choose_view(options, VIEW_PRETTY, err);
	case 'a':
		return choose_view(options, VIEW_ACCESS, err);
	case 'w':
		return choose_view(options, VIEW_WIDTH, err);
	case 'm':
		return parse_mode(options, optarg, err);
	case 'g':
		options->request.has_group_bits = true;
		options->given |= TAKES_KEY_SETTINGS;
		return parse_number(optarg, NUMBER_BARE, MAX_GROUP_BITS,
				    &options->request.group_bits) ||
		       fail(err, "-g takes a number of bits from 0 to %d, not '%s'%s",
			    MAX_GROUP_BITS, optarg, number_advice(optarg, NUMBER_BARE));
	case 'f':
		return add_file(options->paths, &options->path_count, "-f", err);
	case OPTION_SOURCE:
		return set_text(options, &options->source_folder, TAKES_SOURCE);
	case OPTION_IMAGE:
		options->given |= TAKES_IMAGES;
		return add_file(options->images, &options->image_count, "--image", err);
	case 'h':
		options->text = usage;
		return true;
	case 'v':
		options->text = "mprofiler (Orrery) " ORRERY_VERSION "\n";
		return true;
	default:
		return apply_query_option(options, option, argv, err);
	}
}

static bool parse_range(struct view *view, int count, char **words, struct error *err)
{
	uint32_t ends[] = { 0, UINT32_MAX };

	if (count > 2)
		return fail(err, "'%s' is one argument too many; give FROM and TO", words[2]);
	for (int i = 0; i < count; i++)
		if (!parse_number(words[i], NUMBER_SIZE, UINT32_MAX, &ends[i]))
			return fail(err, "'%s' is not a 32-bit address such as 4096 or 0x1000%s",
				    words[i],
				    access(words[i], F_OK) ? number_advice(words[i], NUMBER_SIZE)
							   : "; name a file with -f");
	if (ends[0] > ends[1])
		return fail(err, "FROM (0x%" PRIx32 ") is above TO (0x%" PRIx32 ")", ends[0],
			    ends[1]);
	view->range = (struct range){ ends[0], ends[1] + UINT64_C(1) };
	view->empty_rows = count == 2;
	return true;
}

static bool check_combination(const struct options *options, struct error *err)
{
	static const char *const groups[] = {
		"FROM and TO",
		"--where or --object",
		"--by or --metrics",
		"--top",
		"--format",
		"more than one -f",
		"--sort",
		"-g, --interval or --phases",
		"--image",
		"--source",
	};
	const struct report *report = options->report;
	uint32_t refused = report ? options->given & ~report->takes : 0;

	if (!report && options->source_folder)
		return fail(err, "--source goes only with --html");
	if (!report && options->image_count && !options->request.by &&
	    !(options->given & TAKES_FILTER))
		return fail(err, "--image needs --by or --where");
	if (refused)
		return fail(err, "--%s does not take %s", report->option,
			    groups[__builtin_ctz(refused)]);
	if (options->has_view && (report || options->request.by))
		return fail(err, "--%s does not go with -d, -p, -a, -w or -m",
			    report ? report->option : "by");
	return true;
}

/* --interval and --phases are of no use without their keys. */
static void imply_key(struct options *options)
{
	struct query_request *request = &options->request;

	if (request->by || request->where || options->report || options->has_view)
		return;
	if (request->interval || request->interval_ps)
		request->by = request->phases ? "interval,phase" : "interval";
	else if (request->phases)
		request->by = "phase";
	if (request->by)
		options->given |= TAKES_GROUPS;
}

static void apply_defaults(struct options *options)
{
	imply_key(options);
	if (!options->path_count)
		options->paths[options->path_count++] = "sim.mprofile";
	if (options->path_count > 1)
		options->given |= TAKES_FILES;
	if (!options->request.has_group_bits && !options->view.header)
		options->request.group_bits = DEFAULT_GROUP_BITS;
	if (options->format == FORMAT_TABLE && !(options->given & TAKES_TOP))
		options->request.ranked_top = DEFAULT_RANKED_ROWS;
	options->request.range = &options->view.range;
	options->view.group_bits = options->request.group_bits;
	options->view.on_terminal = isatty(STDOUT_FILENO);
}

bool options_read(struct options *options, const struct report *reports, int argc, char **argv,
		  struct error *err)
{
	struct option names[ARRAY_LENGTH(common_options) + MAX_REPORTS + 1] = { { 0 } };
	static const int repeatable[] = { 'f',		 OPTION_IMAGE,	  'g', OPTION_TOP,
					  OPTION_FORMAT, OPTION_INTERVAL, 0 };
	struct command_line line = { .options = names, .repeatable = repeatable };
	struct option *name = mempcpy(names, common_options, sizeof(common_options));

	for (int i = 0; i < MAX_REPORTS && reports[i].option; i++)
		*name++ = (struct option){ reports[i].option, reports[i].has_argument, NULL,
					   OPTION_FIRST_REPORT + i };
	for (int option; (option = getopt_long(argc, argv, ":dpawm:g:f:hv", names, NULL)) != -1;) {
		const struct report *report = option >= OPTION_FIRST_REPORT
						      ? &reports[option - OPTION_FIRST_REPORT]
						      : NULL;

		if (report)
			take_detached_argument(report, argc, argv);
		/* An optional argument that is left out is a choice too: all of the report. */
		if (!command_line_note(&line, option, report && !optarg ? "" : optarg, err))
			return false;
		if (report ? !choose_report(options, report, err)
			   : !apply_option(options, option, argv, err))
			return false;
	}
	if (optind < argc)
		options->given |= TAKES_RANGE;
	apply_defaults(options);
	return parse_range(&options->view, argc - optind, argv + optind, err) &&
	       check_combination(options, err);
}
