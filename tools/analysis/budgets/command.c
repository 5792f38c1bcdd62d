#include "tools/analysis/budgets/command.h"

#include <getopt.h>
#include <string.h>
#include <sys/stat.h>

#include "support/base/command_line.h"
#include "tools/analysis/budgets/budgets.h"
#include "tools/analysis/common/command.h"

struct arguments {
	struct budget_request request;
	const char *path;
	enum table_format format;
};

bool budgets_are_asked_for(int argc, char *const *argv)
{
	for (int i = 1; i < argc; i++) {
		size_t length = strcspn(argv[i], "=");

		if ((length == strlen("--budget") && !strncmp(argv[i], "--budget", length)) ||
		    (length == strlen("--baseline") && !strncmp(argv[i], "--baseline", length)))
			return true;
	}
	return false;
}

/* A recording is read once for each kind of budget. */
static bool require_file(const char *path, struct error *err)
{
	struct stat status;

	if (path &&
	    (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))))
		return fail(err, "budgets need a recording in a file, not a pipe");
	return true;
}

static bool parse(struct arguments *arguments, int argc, char **argv, struct error *err)
{
	enum { BUDGET = 256, BASELINE, FORMAT };
	static const struct option options[] = {
		{ "budget", required_argument, NULL, BUDGET },
		{ "baseline", required_argument, NULL, BASELINE },
		{ "compare", required_argument, NULL, BASELINE },
		{ "format", required_argument, NULL, FORMAT },
		{ "filename", required_argument, NULL, 'f' },
		{ 0 },
	};
	static const int repeatable[] = { BUDGET, 0 };
	struct command_line line = { .options = options, .repeatable = repeatable };
	bool good = true;

	for (int option; good && (option = getopt_long(argc, argv, ":f:", options, NULL)) != -1;) {
		if (!command_line_note(&line, option, optarg, err))
			return false;
		if (option == BUDGET)
			good = budget_request_add(&arguments->request, optarg, err);
		else if (option == FORMAT)
			good = table_parse_format(optarg, &arguments->format, err);
		else if (option == BASELINE || option == 'f')
			*(option == 'f' ? &arguments->path : &arguments->request.baseline) = optarg;
		else if (option == ':')
			return fail(err, "%s needs a value", argv[optind - 1]);
		else
			return fail(err, "--budget goes only with -f, --baseline and --format");
	}
	if (good && optind < argc)
		return fail(err, "unexpected argument '%s'; name a recording with -f",
			    argv[optind]);
	return good && budget_request_check(&arguments->request, err) &&
	       require_file(arguments->path, err) && require_file(arguments->request.baseline, err);
}

int budgets_command(const char *program, const char *usual_path, int argc, char **argv)
{
	struct arguments arguments = { .path = usual_path };
	struct reporter reporter = command_reporter(program);
	struct table table = { 0 };
	struct budget_verdict verdict = { 0 };
	struct error err;
	bool done = parse(&arguments, argc, argv, &err) &&
		    budgets_check(&arguments.request, arguments.path, &reporter, &table, &verdict,
				  &err) &&
		    table_print(&table, arguments.format, stdout, &err);

	table_free(&table);
	if (done && verdict.exceeded)
		return STATUS_OVER_BUDGET;
	if (done && verdict.shortfall)
		done = fail(&err,
			    "the recording %s, so no budget can pass; "
			    "a script's 'exit' ends a guest that runs for ever",
			    verdict.shortfall);
	return command_status(program, done, &err);
}
