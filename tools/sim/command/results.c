#include "tools/sim/command/results.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "support/host_file.h"
#include "tools/sim/command/clashes.h"
#include "tools/sim/command/stats.h"

static bool claim(struct results *results, const struct options *options, const char *path,
		  struct error *err)
{
	if (paths_clash(path, options->program) || paths_clash(path, options->config_path))
		return refuse_to_replace(path, err);
	if (names_stdout(path) && results->take_stdout)
		return fail(err, "only one recording or --stats can go to standard output");
	results->take_stdout |= names_stdout(path);
	return true;
}

static bool add_recording(struct results *results, const struct options *options, const char *path,
			  enum recording_kind kind, struct error *err)
{
	results->recordings[results->recording_count++] =
		(struct recording_target){ .path = names_stdout(path) ? "-" : path, .kind = kind };
	if (names_stdout(path) && isatty(STDOUT_FILENO))
		return fail(err, "a recording cannot go to a terminal; name a file or use a pipe");
	return claim(results, options, path, err);
}

static const char *path_or(const struct recording_option *option, const char *configured)
{
	return option->path ? option->path : configured;
}

bool results_plan(struct results *results, const struct options *options,
		  const struct config *config, struct error *err)
{
	const struct section *sim = config_section(config, "sim");
	const char *mprofile =
		path_or(&options->mprofile, section_text(sim, "mprof_file", "sim.mprofile"));
	const char *profile =
		path_or(&options->profile, section_text(sim, "prof_file", "sim.profile"));
	bool classic = options->classic_mprofile;
	bool call_log =
		options->call_log || (section_flag(sim, "profile") && !options->profile.wanted);

	*results = (struct results){ .stats_path = options->stats_path };
	if ((options->mprofile.wanted || classic || section_flag(sim, "mprofile")) &&
	    !add_recording(results, options, mprofile,
			   classic ? RECORDING_CLASSIC : RECORDING_ACCESSES, err))
		return false;
	if ((options->profile.wanted || call_log) &&
	    !add_recording(results, options, profile,
			   call_log ? RECORDING_CALL_LOG : RECORDING_CONTROL_FLOW, err))
		return false;
	return !results->stats_path || claim(results, options, results->stats_path, err);
}

static bool cannot_write(const char *path, struct error *err)
{
	return fail(err, "cannot write to %s: %s", path, strerror(errno));
}

bool results_reserve(struct results *results, struct error *err)
{
	const char *path = results->stats_path;
	struct output *stats = &results->stats;

	stats->fd = STDOUT_FILENO;
	stats->name = "standard output";
	if (!path || names_stdout(path))
		return true;
	stats->name = path;
	stats->fd = open_unemptied(path, &results->stats_created);
	if (stats->fd < 0)
		return cannot_write(path, err);
	results->stats_opened = true;
	for (size_t i = 0; i < results->recording_count; i++)
		if (paths_clash(path, results->recordings[i].path))
			return fail(err, "%s cannot hold both a recording and the statistics",
				    path);
	return true;
}

bool results_write_stats(struct results *results, const struct machine *machine,
			 const struct outcome *outcome, struct error *err)
{
	struct output *stats = &results->stats;

	if (!results->stats_path)
		return true;
	if (results->stats_opened && !empty_if_regular(stats->fd))
		return cannot_write(stats->name, err);
	write_stats(stats, machine, outcome);
	if (!output_flush(stats, err))
		return false;
	results->stats_created = false;
	return true;
}

void results_release(struct results *results)
{
	if (results->stats_opened)
		close(results->stats.fd);
	if (results->stats_created)
		unlink(results->stats_path);
}
