#include "tools/sim/command/clashes.h"

#include <string.h>

#include "support/host_file.h"
#include "tools/sim/logs/logs.h"

bool names_stdout(const char *path)
{
	return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool paths_clash(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	if (!b || names_stdout(a) || names_stdout(b))
		return false;
	if (stat(a, &first) != 0 || stat(b, &second) != 0)
		return strcmp(a, b) == 0;
	return S_ISREG(first.st_mode) && is_same_inode(&first, &second);
}

bool refuse_to_replace(const char *path, struct error *err)
{
	return fail(err, "%s is an input of this run; choose another name for the output", path);
}

/* `path` may be NULL in these two. */
static bool spares_input(const struct channel *channel, const char *path, struct error *err)
{
	return !path || !channel_writes_file(channel, path) || refuse_to_replace(path, err);
}

static bool avoids_result(const struct channel *channel, const char *path, struct error *err)
{
	if (!path || names_stdout(path))
		return true;
	if (channel_writes_file(channel, path))
		return fail(err, "%s takes a device's output; choose another name", path);
	return !channel_reads_file(channel, path) || refuse_to_replace(path, err);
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
	bool written = paths_clash(path, results->stats_path) ||
		       logs_write_file(machine->logs, path) ||
		       disks_use_file(&machine->disks, path);

	for (size_t i = 0; i < results->recording_count; i++)
		written |= paths_clash(path, results->recordings[i].path);
	for (const struct device *device = machine->devices; device; device = device->next)
		written |= device->channel && channel_writes_file(device->channel, path);
	return written;
}

static bool is_read(const struct options *options, const struct machine *machine, const char *path)
{
	bool read = paths_clash(path, options->program) ||
		    paths_clash(path, options->config_path) ||
		    paths_clash(path, options->run_paths.replay_input) ||
		    paths_clash(path, configured_path(machine, "linux", "initrd")) ||
		    paths_clash(path, configured_path(machine, "linux", "dtb"));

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
				       paths_clash(part->argument, log)))
			return refuse_to_replace(part->argument, err);
	}
	if (log && (is_written(results, machine, log) || is_read(options, machine, log) ||
		    (names_stdout(log) && results->take_stdout)))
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
		if (names_stdout(all[i]))
			return fail(err,
				    "a snapshot or an input log needs a file of its own, not %s",
				    all[i]);
		if (is_written(results, machine, all[i]) ||
		    (is_output && is_read(options, machine, all[i])) ||
		    (log && i != 1 && paths_clash(all[i], log)))
			return fail(err, "%s has another use in this run; choose another name",
				    all[i]);
	}
	return true;
}
