/* profiler: where the cycles of a recorded run went. */
#include <getopt.h>
#include <sys/stat.h>

#include "tools/analysis/calls/profile_report.h"
#include "tools/analysis/command.h"
#include "tools/analysis/text.h"

static const char program[] = "profiler";

static const char usage[] =
	"Usage: profiler [OPTION...]\n"
	"Lists the calls, cycles and misses of each function in a recording made by\n"
	"'sim --profile' or 'sim --mprofile'.\n"
	"\n"
	"  -f, --filename=FILE  the recording; - is standard input\n"
	"                       [the newer of sim.profile and sim.mprofile]\n"
	"  -g, --generate=FILE  the same, in or1ksim's spelling\n"
	"      --format=FORMAT  table, csv or json [table]\n"
	"  -h, --help           show this text\n"
	"  -v, --version        show the version\n";

enum { OPTION_FORMAT = 256 };

struct options {
	const char *path;
	const char *text; /* to show instead of a report */
	enum table_format format;
};

static bool parse_arguments(struct options *options, int argc, char **argv, struct error *err)
{
	static const struct option names[] = {
		{ "filename", required_argument, NULL, 'f' },
		{ "generate", required_argument, NULL, 'g' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, ":f:g:hv", names, NULL)) != -1;) {
		if (option == 'f' || option == 'g')
			options->path = optarg;
		else if (option == 'h')
			options->text = usage;
		else if (option == 'v')
			options->text = "profiler (Orrery) " ORRERY_VERSION "\n";
		else if (option != OPTION_FORMAT)
			return command_reject_option(program, option, argv, err);
		else if (!table_parse_format(optarg, &options->format, err))
			return false;
	}
	return optind == argc ||
	       fail(err, "unexpected argument '%s'; name a recording with -f", argv[optind]);
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool find_recording(const char **path, struct error *err)
{
	static const char *const names[] = { "sim.profile", "sim.mprofile" };
	struct timespec newest = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		struct stat status;

		if (stat(names[i], &status) != 0 ||
		    (*path && (!is_later(status.st_mtim, newest) || source_is_classic(names[i]))))
			continue;
		*path = names[i];
		newest = status.st_mtim;
	}
	return *path || fail(err, "there is no sim.profile or sim.mprofile here; "
				  "record one with 'sim --profile', or name one with -f");
}

static bool report(struct options *options, struct error *err)
{
	struct reporter reporter = command_reporter(program);
	struct source source;
	struct profile profile = { 0 };
	bool done;

	if (options->text) {
		fputs(options->text, stdout);
		return text_flush(stdout, err);
	}
	if (!options->path && !find_recording(&options->path, err))
		return false;
	done = source_open(&source, options->path, &reporter, err) &&
	       profile_gather(&profile, &source, 0, err) &&
	       profile_report(&profile, options->format, stdout, err);
	profile_free(&profile);
	source_close(&source);
	return done;
}

int main(int argc, char **argv)
{
	struct options options = { .format = FORMAT_TABLE };
	struct error err;

	return command_status(program,
			      parse_arguments(&options, argc, argv, &err) && report(&options, &err),
			      &err);
}
