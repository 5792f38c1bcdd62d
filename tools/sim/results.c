#include "tools/sim/results.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "support/host/host_file.h"
#include "tools/or1ksim/call_log.h"
#include "tools/sim/stats.h"

static bool claim_stdout(struct results *results, const char *path, struct error *err)
{
	if (names_stdout(path) && results->take_stdout)
		return fail(err, "only one recording or --stats can go to standard output");
	results->take_stdout |= names_stdout(path);
	return true;
}

static bool add_recording(struct results *results, const char *path, enum recording_kind kind,
			  struct error *err)
{
	results->recordings[results->recording_count++] = (struct recording_target){
		.path = names_stdout(path) ? "-" : path,
		.kind = kind,
		.converter = kind == RECORDING_CONVERTED ? &call_log_converter : NULL
	};
	if (names_stdout(path) && isatty(STDOUT_FILENO))
		return fail(err, "a recording cannot go to a terminal; name a file or use a pipe");
	return claim_stdout(results, path, err);
}

static const char *path_or(const struct optional_file *option, const char *configured)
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
	    !add_recording(results, mprofile, classic ? RECORDING_CLASSIC : RECORDING_ACCESSES,
			   err))
		return false;
	if ((options->profile.wanted || call_log) &&
	    !add_recording(results, profile,
			   call_log ? RECORDING_CONVERTED : RECORDING_CONTROL_FLOW, err))
		return false;
	if (results->stats_path && !claim_stdout(results, results->stats_path, err))
		return false;
	return !results->take_stdout || !options->device_log.path ||
	       !names_stdout(options->device_log.path) ||
	       fail(err, "standard output has another use in this run; name a file for the log of "
			 "devices");
}

static bool add_inputs(const struct options *options, struct file_set *files, struct error *err)
{
	for (size_t i = 0; i < options->script_parts.count; i++)
		if (!options->script_parts.items[i].command &&
		    !file_set_add_input(files, options->script_parts.items[i].argument, "a script",
					err))
			return false;
	for (size_t i = 0; i < options->budgets.baselines.count; i++)
		if (!file_set_add_input(files, options->budgets.baselines.paths[i], "the baseline",
					err))
			return false;
	return file_set_add_input(files, options->commands_path, "the file of commands", err);
}

static bool add_output(struct file_set *files, const char *path, struct file_use use,
		       struct error *err)
{
	return !path || names_stdout(path) || file_set_add(files, path, use, err);
}

bool results_add_files(const struct results *results, const struct options *options,
		       struct file_set *files, struct error *err)
{
	const struct file_use recording = { "a recording", FILE_STREAMED, FILE_RECORDING };
	const struct file_use stats = { "the statistics", FILE_REPLACED, FILE_TEXT };

	if (!add_inputs(options, files, err))
		return false;
	for (size_t i = 0; i < results->recording_count; i++)
		if (!add_output(files, results->recordings[i].path, recording, err))
			return false;
	return add_output(files, results->stats_path, stats, err);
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
	stats->fd = open_for_writing(path, 0);
	results->stats_opened = stats->fd >= 0;
	return results->stats_opened || cannot_write(path, err);
}

bool results_write_stats(struct results *results, const struct machine *machine,
			 const struct outcome *outcome, struct error *err)
{
	struct output *stats = &results->stats;

	if (!results->stats_path)
		return true;
	if (results->stats_opened && descriptor_named(stats->name) < 0 &&
	    descriptor_is_file(stats->fd, stats->name) && ftruncate(stats->fd, 0) != 0)
		return cannot_write(stats->name, err);
	write_stats(stats, machine, outcome);
	return output_flush(stats, err);
}

void results_release(struct results *results)
{
	if (results->stats_opened)
		close(results->stats.fd);
}
