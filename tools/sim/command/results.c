#include "tools/sim/command/results.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/sim/command/stats.h"
#include "tools/sim/logs/logs.h"

static bool is_stdout(const char *path)
{
	return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* `b` may be NULL. Devices such as /dev/null can serve any number of purposes at once. */
static bool is_same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	if (!b || is_stdout(a) || is_stdout(b))
		return false;
	if (stat(a, &first) != 0 || stat(b, &second) != 0)
		return strcmp(a, b) == 0;
	return S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static bool refuse_input(const char *path, struct error *err)
{
	return fail(err, "%s is an input of this run; choose another name for the output", path);
}

static bool claim(struct results *results, const struct options *options, const char *path,
		  struct error *err)
{
	if (is_same_file(path, options->program) || is_same_file(path, options->config_path))
		return refuse_input(path, err);
	if (is_stdout(path) && results->take_stdout)
		return fail(err, "only one recording or --stats can go to standard output");
	results->take_stdout |= is_stdout(path);
	return true;
}

static bool add_recording(struct results *results, const struct options *options, const char *path,
			  enum recording_kind kind, struct error *err)
{
	results->recordings[results->recording_count++] =
		(struct recording_target){ .path = is_stdout(path) ? "-" : path, .kind = kind };
	if (is_stdout(path) && isatty(STDOUT_FILENO))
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

/* `path` may be NULL in these two. */
static bool spares_input(const struct channel *channel, const char *path, struct error *err)
{
	return !path || !channel_writes_file(channel, path) || refuse_input(path, err);
}

static bool avoids_result(const struct channel *channel, const char *path, struct error *err)
{
	if (!path || is_stdout(path))
		return true;
	if (channel_writes_file(channel, path))
		return fail(err, "%s takes a device's output; choose another name", path);
	return !channel_reads_file(channel, path) || refuse_input(path, err);
}

static bool check_channel(const struct results *results, const struct options *options,
			  const struct channel *channel, struct error *err)
{
	for (size_t i = 0; i < results->recording_count; i++)
		if (!avoids_result(channel, results->recordings[i].path, err))
			return false;
	return avoids_result(channel, results->stats_path, err) &&
	       spares_input(channel, options->program, err) &&
	       spares_input(channel, options->config_path, err);
}

/* `path` may be NULL. */
static bool avoids_logs(const struct logs *logs, const char *path, struct error *err)
{
	return !logs_write_file(logs, path) ||
	       fail(err, "%s has another use in this run; choose another name for the log", path);
}

static bool check_logs(const struct results *results, const struct options *options,
		       const struct logs *logs, struct error *err)
{
	for (size_t i = 0; i < results->recording_count; i++)
		if (!avoids_logs(logs, results->recordings[i].path, err))
			return false;
	return avoids_logs(logs, results->stats_path, err) &&
	       avoids_logs(logs, options->program, err) &&
	       avoids_logs(logs, options->config_path, err);
}

static const char *configured_path(const struct machine *machine, const char *section,
				   const char *key)
{
	return section_text(config_section(machine->setup.config, section), key, NULL);
}

static bool is_written(const struct results *results, const struct machine *machine,
		       const char *path)
{
	bool written = is_same_file(path, results->stats_path) ||
		       logs_write_file(machine->logs, path) ||
		       disks_use_file(&machine->disks, path);

	for (size_t i = 0; i < results->recording_count; i++)
		written |= is_same_file(path, results->recordings[i].path);
	for (const struct device *device = machine->devices; device; device = device->next)
		written |= device->channel && channel_writes_file(device->channel, path);
	return written;
}

static bool is_read(const struct options *options, const struct machine *machine, const char *path)
{
	bool read = is_same_file(path, options->program) ||
		    is_same_file(path, options->config_path) ||
		    is_same_file(path, options->run_paths.replay_input) ||
		    is_same_file(path, configured_path(machine, "linux", "initrd")) ||
		    is_same_file(path, configured_path(machine, "linux", "dtb"));

	for (const struct device *device = machine->devices; device; device = device->next)
		read |= device->channel && channel_reads_file(device->channel, path);
	return read;
}

static bool check_configured_files(const struct results *results, const struct options *options,
				   const struct machine *machine, struct error *err)
{
	const struct {
		const char *path;
		bool is_output;
	} files[] = {
		{ configured_path(machine, "linux", "initrd"), false },
		{ configured_path(machine, "linux", "dtb"), false },
		{ configured_path(machine, "linux", "dump_dtb"), true },
		{ machine->vapi ? configured_path(machine, "VAPI", "vapi_log_file") : NULL, true },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
		if (files[i].path &&
		    (is_written(results, machine, files[i].path) ||
		     (files[i].is_output && is_read(options, machine, files[i].path))))
			return fail(err, "%s has another use in this run; choose another name",
				    files[i].path);
	return true;
}

bool results_check_machine(const struct results *results, const struct options *options,
			   const struct machine *machine, struct error *err)
{
	for (const struct device *device = machine->devices; device; device = device->next)
		if (device->channel && !check_channel(results, options, device->channel, err))
			return false;
	return check_logs(results, options, machine->logs, err) &&
	       check_configured_files(results, options, machine, err);
}

bool results_check_scripts_and_log(const struct results *results, const struct options *options,
				   const struct machine *machine, struct error *err)
{
	const char *log = options->device_log.path;

	for (size_t i = 0; i < options->script_part_count; i++) {
		const struct script_part *part = &options->script_parts[i];

		if (!part->command && (is_written(results, machine, part->argument) ||
				       is_same_file(part->argument, log)))
			return refuse_input(part->argument, err);
	}
	if (log && (is_written(results, machine, log) || is_read(options, machine, log) ||
		    (is_stdout(log) && results->take_stdout)))
		return fail(err, "%s has another use in this run; choose another name", log);
	return true;
}

/* A snapshot is replaced whole, so it may be saved over the one that was restored. */
bool results_check_run_paths(const struct results *results, const struct options *options,
			     const struct machine *machine, struct error *err)
{
	const struct run_paths *paths = &options->run_paths;
	const char *const all[] = { paths->save, paths->record_input, paths->restore,
				    paths->replay_input };
	const char *log = paths->record_input;

	for (size_t i = 0; i < ARRAY_LENGTH(all); i++) {
		bool is_output = i < 2;

		if (!all[i])
			continue;
		if (is_stdout(all[i]))
			return fail(err,
				    "a snapshot or an input log needs a file of its own, not %s",
				    all[i]);
		if (is_written(results, machine, all[i]) ||
		    (is_output && is_read(options, machine, all[i])) ||
		    (log && i != 1 && is_same_file(all[i], log)))
			return fail(err, "%s has another use in this run; choose another name",
				    all[i]);
	}
	return true;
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
	if (!path || is_stdout(path))
		return true;
	stats->name = path;
	stats->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	results->stats_created = stats->fd >= 0;
	if (stats->fd < 0)
		stats->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	if (stats->fd < 0)
		return cannot_write(path, err);
	results->stats_opened = true;
	for (size_t i = 0; i < results->recording_count; i++)
		if (is_same_file(path, results->recordings[i].path))
			return fail(err, "%s cannot hold both a recording and the statistics",
				    path);
	return true;
}

bool results_write_stats(struct results *results, const struct machine *machine,
			 const struct outcome *outcome, struct error *err)
{
	struct output *stats = &results->stats;
	struct stat status;

	if (!results->stats_path)
		return true;
	if (results->stats_opened && fstat(stats->fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    ftruncate(stats->fd, 0) != 0)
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
