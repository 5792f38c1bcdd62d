#include "tools/profiler/profiler.h"

#include <sys/stat.h>

#include "tools/analysis/calls/tree.h"
#include "tools/analysis/command.h"
#include "tools/or1ksim/call_log_report.h"

enum { DEFAULT_DEPTH = 2, DEFAULT_RECURSION = 8 };

static const struct report flat = { "the flat profile", flat_report,
				    TAKES_FILTER | TAKES_COSTS | TAKES_INLINES | TAKES_CUMULATIVE };

static const struct report exports[] = {
#define PROFILER_EXPORT(kind, function, takes) { kind, function, takes },
#include "tools/analysis/reports/reports.def"
};

static const char *export_choice(size_t index)
{
	return index < ARRAY_LENGTH(exports) ? exports[index].name : NULL;
}

static bool read_export(const struct argument *argument)
{
	size_t index;

	return argument_choose(argument, &index) &&
	       choose_report(argument->settings, &exports[index], argument->err);
}

static bool read_metric(const struct argument *argument)
{
	struct report_request *request = argument->settings;

	request->has_metric = true;
	return measure_named(argument->value, &request->measure, argument->err);
}

static bool read_depth(const struct argument *argument)
{
	struct report_request *request = argument->settings;

	return read_count(argument, 0, UINT32_MAX, &request->depth);
}

static bool read_recursion(const struct argument *argument)
{
	struct report_request *request = argument->settings;

	return read_count(argument, 1, MAX_RECURSION_LEVEL, &request->recursion);
}

/* clang-format off */
static const struct option_spec table[] = {
	{ .help = "Reports" },
#define PROFILER_REPORT REPORT_OPTION
#include "tools/analysis/reports/reports.def"
	{ "export", 0, "KIND", "%s, for other tools", read_export, .choice = export_choice },

	{ .help = "Options" },
	{ "filename", 'f', "FILE",
	  "the recording; - is standard input [the newer of sim.profile and sim.mprofile]",
	  REQUEST_TEXT(recordings[0]) },
	{ "output", 'o', "FILE", "write the report there",
	  REQUEST_TEXT(output_path), .group = TAKES_OUTPUT },
	{ "format", 0, "FORMAT", "%s [table]",
	  read_format, .choice = format_choice, .flags = OPTION_REPEATS, .group = TAKES_FORMAT },
	{ "metric", 0, "METRIC", "the cost to rank by, such as dmisses [cycles]",
	  read_metric, .choice = metric_choice, .group = TAKES_METRIC },
	{ "metrics", 0, "M", .choice = metric_choice, .alias_of = "metric" },
	{ "sort", 0, "M", .choice = metric_choice, .alias_of = "metric" },
	{ "function", 0, "NAME", "only this function",
	  REQUEST_TEXT(function), .group = TAKES_FUNCTION },
	{ "where", 0, "EXPR", "only the costs for which it is true, as in mprofiler: "
	  "'task==\"logger\" && inside(\"flush\")'",
	  REQUEST_TEXT(query.where), .group = TAKES_FILTER },
	{ "phases", 0, "F,...", "for --where: entering one of these functions starts a phase",
	  REQUEST_TEXT(query.phases), .group = TAKES_FILTER },
	{ "top", 0, "N", "only the first N; 0 is all",
	  read_top, .flags = OPTION_REPEATS, .group = TAKES_TOP },
	{ "depth", 0, "N", "callers that tell contexts apart [2]",
	  read_depth, .flags = OPTION_REPEATS, .group = TAKES_DEPTH },
	{ "recursion", 0, "N", "levels of recursion that tell contexts apart [8]",
	  read_recursion, .flags = OPTION_REPEATS, .group = TAKES_DEPTH },
	{ "inlines", 0, NULL, "count inlined functions as functions of their own",
	  REQUEST_FLAG(inlines), .group = TAKES_INLINES },
	{ "image", 0, "FILE[@OFFSET]", "another ELF file whose code ran; may be repeated",
	  read_image, .flags = OPTION_REPEATS, .group = TAKES_IMAGES },
	{ "sysroot", 0, "FOLDER", "where a Linux guest's files are, if not where sim was told",
	  OPTION_PATH(struct report_request, sysroot), .group = TAKES_IMAGES },
	{ "source", 0, "FOLDER", "where the source files are now",
	  REQUEST_TEXT(source_folder), .group = TAKES_SOURCE },
	HELP_OPTIONS(0),

	{ .help = "Budgets" },
	BUDGET_OPTIONS(struct report_request, 0),

	{ .help = "As in or1ksim, also for the call log of 'sim --enable-profile'" },
	{ "generate", 'g', "FILE", .alias_of = "filename" },
	{ "cumulative", 'c', NULL, "go by inclusive cycles",
	  REQUEST_FLAG(cumulative), .group = TAKES_CUMULATIVE },
	{ "quiet", 'q', NULL, "no warnings", REQUEST_FLAG(quiet) },
};
/* clang-format on */

static const struct program_spec profiler = {
	.name = "profiler",
	.synopsis = "[REPORT] [OPTION...]",
	.summary = "Tells where the cycles went in a recording made by 'sim --profile' or "
		   "'sim --mprofile'. With no REPORT it lists each function's calls and costs.",
	.epilogue = "Example: profiler --graph --function main",
	.options = table,
	.option_count = ARRAY_LENGTH(table),
};

/* Names an option that or1ksim's call log cannot serve. Empty if none was given. */
static struct error beyond_call_log(const struct report_request *request)
{
	const struct option_spec *option =
		command_line_find(&request->line, ~(uint32_t)(TAKES_CUMULATIVE | TAKES_OUTPUT));
	struct error name = { "" };

	if (request->report != &flat)
		error_set(&name, "%s", request->report->name);
	else if (option)
		error_set(&name, "--%s", option->name);
	return name;
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/*
 * Whether the file is of a format that lacks what the report needs. A damaged file does not count,
 * as reading it tells the user of the damage. Only a regular file can be read twice.
 */
static bool cannot_serve(const struct report_request *request, const char *path,
			 const struct stat *status)
{
	struct recording recording;
	struct error ignored;
	bool lacks;

	if (!S_ISREG(status->st_mode))
		return false;
	if (recording_open(&recording, path, &(struct reporter){ 0 }, &ignored))
		lacks = !recording.reader;
	else
		lacks = recording.is_call_log && beyond_call_log(request).message[0];
	recording_close(&recording);
	return lacks;
}

/* Without -f: the newer of the two usual files, or the other if only that one can serve. */
static bool find_recording(struct report_request *request, struct error *err)
{
	static const char *const names[] = { "sim.profile", "sim.mprofile" };
	struct stat status[2];
	bool exists[2];
	size_t newer, older;

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		exists[i] = stat(names[i], &status[i]) == 0;
	if (!exists[0] && !exists[1])
		return fail(err, "there is no sim.profile or sim.mprofile here; "
				 "record one with 'sim --profile', or name one with -f");
	newer = !exists[0] || (exists[1] && is_later(status[1].st_mtim, status[0].st_mtim));
	older = !newer;
	request->recordings[0] = names[newer];
	if (!exists[older] || !cannot_serve(request, names[newer], &status[newer]) ||
	    cannot_serve(request, names[older], &status[older]))
		return true;
	request->recordings[0] = names[older];
	/* The two files of one run are finished within a moment of each other. */
	return status[newer].st_mtim.tv_sec <= status[older].st_mtim.tv_sec + 1 ||
	       fail(err,
		    "%s is in or1ksim's format, which cannot serve, and %s is of an earlier run; "
		    "record again with 'sim --profile', or name that one with -f",
		    names[newer], names[older]);
}

static bool settle_options(struct report_request *request, struct error *err)
{
	const struct command_line *line = &request->line;
	const struct option_spec *refused;

	if (line->operand_count)
		return fail(err, "unexpected argument '%s'; name a recording with -f",
			    line->operands[0]);
	if (!request->report)
		request->report = &flat;
	refused = command_line_find(line, ~(request->report->takes | TAKES_IMAGES | TAKES_OUTPUT));
	if (refused)
		return fail(err, "--%s does not apply to %s", refused->name, request->report->name);
	if (request->query.phases && !request->query.where)
		return fail(err, "--phases needs the key phase in --where");
	if (request->cumulative && request->has_metric)
		return fail(err, "-c applies only to the flat profile of cycles");
	if (!command_line_option(line, "depth")->is_given)
		request->depth = DEFAULT_DEPTH;
	if (!request->recursion)
		request->recursion = DEFAULT_RECURSION;
	request->recording_count = 1;
	return (request->has_metric || measure_named("cycles", &request->measure, err)) &&
	       (request->recordings[0] || find_recording(request, err));
}

static bool print_call_log(struct report_request *request, struct recording *recording,
			   struct error *err)
{
	struct error option = beyond_call_log(request);

	if (option.message[0])
		return fail(err,
			    "%s is or1ksim's call log; %s needs a recording by 'sim --profile'",
			    recording->name, option.message);
	return call_log_report(recording, request->cumulative, request->out,
			       request->quiet ? NULL : request->host->messages, err);
}

static bool make_report(struct report_request *request, struct error *err)
{
	struct recording recording = { 0 };
	bool done = choose_budgets(request, err) && settle_options(request, err) &&
		    (report_open(request, request->recordings[0], &recording, err) ||
		     recording.is_call_log) &&
		    report_make_into(request->output_path,
				     recording.is_call_log ? print_call_log : request->report->make,
				     request, &recording, err);

	recording_close(&recording);
	return done;
}

int profiler_run(const struct report_host *host, int argc, char **argv)
{
	return command_run(&profiler, make_report, host, argc, argv);
}
