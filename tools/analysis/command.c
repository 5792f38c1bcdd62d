#include "tools/analysis/command.h"

#include <sys/stat.h>

#include "support/base/number.h"
#include "tools/analysis/common/text.h"

enum { STATUS_OVER_BUDGET = 122, STATUS_BAD_INPUT = 125 };

static bool absorbs(const struct report *report, const struct report *other)
{
	return report->takes & TAKES_COMPARE && other->takes & TAKES_BASELINES;
}

bool choose_report(struct report_request *request, const struct report *report, struct error *err)
{
	const struct report *before = request->report;

	if (before && absorbs(before, report))
		return true;
	if (before && before != report && !absorbs(report, before))
		return fail(err, "%s and %s are two reports; ask for one at a time", before->name,
			    report->name);
	request->report = report;
	return true;
}

bool read_report(const struct argument *argument)
{
	struct report_request *request = argument->settings;
	const struct report *report = argument->option->data;

	if (!choose_report(request, report, argument->err))
		return false;
	if (request->report == report)
		request->argument = argument->value;
	return !(report->takes & TAKES_BASELINES) || baselines_add(&request->compared, argument);
}

const char *format_choice(size_t index)
{
	static const char *const names[] = {
		[FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json", NULL
	};

	return names[index];
}

const char *metric_choice(size_t index)
{
	return index < metric_count ? all_metrics[index].name : NULL;
}

bool read_format(const struct argument *argument)
{
	struct report_request *request = argument->settings;
	size_t index;

	if (!argument_choose(argument, &index))
		return fail(argument->err, "unknown format '%s'; use %s", argument->value,
			    option_list_choices(argument->option).message);
	request->format = (enum table_format)index;
	return true;
}

bool read_count(const struct argument *argument, uint32_t least, uint32_t most, uint32_t *count)
{
	int64_t value;

	if (!number_parse_integer(argument->value, NUMBER_BARE, least, most, &value))
		return fail(argument->err, "--%s takes a number from %u to %u, not '%s'%s",
			    argument->option->name, (unsigned)least, (unsigned)most,
			    argument->value, number_advice(argument->value, NUMBER_BARE));
	*count = (uint32_t)value;
	return true;
}

bool read_top(const struct argument *argument)
{
	struct report_request *request = argument->settings;

	return read_count(argument, 0, UINT32_MAX, &request->top);
}

bool read_image(const struct argument *argument)
{
	struct report_request *request = argument->settings;

	if (request->image_count == MAX_IMAGES)
		return fail(argument->err, "at most %d images can be named", MAX_IMAGES);
	request->images[request->image_count++] = argument->value;
	return true;
}

static bool are_same(const struct baselines *a, const struct baselines *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++)
		if (strcmp(a->paths[i], b->paths[i]) != 0)
			return false;
	return a->count == b->count;
}

/* When a budget is given, --compare is another spelling of --baseline. */
bool choose_budgets(struct report_request *request, struct error *err)
{
	static const struct report budgets = { "--budget", budgets_report,
					       TAKES_FORMAT | TAKES_IMAGES };
	const struct baselines *compared = &request->compared;
	struct baselines *baselines = &request->budgets.baselines;

	if (!request->budgets.count && !baselines->count)
		return true;
	if ((request->report && !(request->report->takes & TAKES_BASELINES)) ||
	    command_line_find(&request->line, ~budgets.takes))
		return fail(
			err,
			"--budget goes only with -f, --baseline, --format, --image and --sysroot");
	if (request->recording_count > 1)
		return fail(err, "a recording is given twice; budgets take one");
	if (compared->count && baselines->count && !are_same(compared, baselines))
		return fail(err, "the baselines are given twice; use --baseline or --compare");
	if (compared->count)
		*baselines = *compared;
	request->report = &budgets;
	return budget_request_check(&request->budgets, err);
}

static void print_message(const struct report_request *request, const char *prefix,
			  const char *message)
{
	FILE *out = request->host->messages;

	fprintf(out, "%s: %s", request->line.program->name, prefix);
	text_put_plain(out, message);
	fputc('\n', out);
}

static void print_warning(void *self, const char *message)
{
	const struct report_request *request = self;

	if (!request->quiet)
		print_message(request, "warning: ", message);
}

static bool check_source_folder(const char *folder, struct error *err)
{
	struct stat status;

	return !folder || (stat(folder, &status) == 0 && S_ISDIR(status.st_mode)) ||
	       fail(err, "--source: %s is no folder", folder);
}

int command_run(const struct program_spec *program, command_body *body,
		const struct report_host *host, int argc, char **argv)
{
	struct report_request request = { .host = host,
					  .out = host->out,
					  .reporter = { .warn = print_warning,
							.context = &request } };
	struct error err;

	if (command_line_parse(&request.line, program, &request, argc, argv, &err) &&
	    (request.line.wants_answer
		     ? command_line_answer(&request.line, host->out, &err)
		     : check_source_folder(request.source_folder, &err) && body(&request, &err)))
		return request.over_budget ? STATUS_OVER_BUDGET : 0;
	print_message(&request, "", err.message);
	return STATUS_BAD_INPUT;
}
