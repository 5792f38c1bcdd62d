#include "tools/debug/run_files.h"

#include <errno.h>
#include <unistd.h>

#include "support/host/channel/interposer.h"
#include "support/host/host_file.h"
#include "support/host/replace.h"
#include "tools/machine/snapshot/state.h"

static const struct file_kind input_kind = { "an input log", INPUT_LOG_MAGIC, 1,
					     .holds_disks = false };

static bool read_input_log(struct run_files *files, struct machine *machine, struct error *err)
{
	const char *path = files->paths.replay_input;
	struct error problem;

	/* With --restore the disks are the snapshot's, so the log's digests do not apply. */
	if (!identity_read_file(&files->input, path, &input_kind, machine, err) ||
	    (!files->paths.restore && !identity_check_disks(&files->input, machine, err)) ||
	    !machine_log_input(machine, err))
		return false;
	return input_log_check(machine->input_log, files->input.rest, &problem) ||
	       fail(err, "%s %s", path, problem.message);
}

static bool add_files(const struct run_paths *paths, struct file_set *set, struct error *err)
{
	const struct {
		const char *path;
		struct file_use use;
	} files[] = {
		{ paths->restore, { "the snapshot to restore", FILE_READ, FILE_SNAPSHOT } },
		{ paths->replay_input, { "the input log to replay", FILE_READ, FILE_INPUT_LOG } },
		{ paths->save, { "the snapshot", FILE_REPLACED, FILE_SNAPSHOT } },
		{ paths->record_input, { "the input log", FILE_STREAMED, FILE_INPUT_LOG } },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
		const char *path = files[i].path;

		if (path && names_stdout(path))
			return fail(err,
				    "a snapshot or an input log needs a file of its own, not %s",
				    path);
		if (!file_set_add(set, path, files[i].use, err))
			return false;
	}
	return true;
}

bool run_files_check(struct run_files *files, struct machine *machine, struct error *err)
{
	const struct run_paths *paths = &files->paths;

	return add_files(paths, &machine->files, err) &&
	       (!paths->restore ||
		snapshot_file_read(&files->snapshot, paths->restore, machine, err)) &&
	       (!paths->replay_input || read_input_log(files, machine, err)) &&
	       (!paths->save || replace_is_possible(paths->save, err));
}

void resume_host(struct machine *machine)
{
	for (const struct device *device = machine->devices; device; device = device->next)
		if (device->channel)
			channel_resume(device->channel);
	if (machine->nop_calls.guest_traces)
		machine_set_tracing(machine, true);
}

static bool restore(struct run_files *files, struct machine *machine, struct error *err)
{
	struct seek seek;
	bool good;

	if (!snapshot_file_try_state(&files->snapshot, machine, err))
		return false;
	seek = machine_begin_seek(machine);
	good = snapshot_file_load(&files->snapshot, machine, (struct cursor){ 0 }, err);
	machine_end_seek(machine, &seek, false);
	snapshot_file_free(&files->snapshot);
	resume_host(machine);
	return good;
}

/* The run will stop where the log ends, unless the user gave a cycle or instruction limit. */
static bool begin_replay(struct run_files *files, struct run *run, struct error *err)
{
	const struct limits *limits = &run->control->limits;
	struct machine *machine = run->machine;
	uint64_t stop;

	if (!input_log_load(machine->input_log, files->input.rest, &machine->setup.config->reporter,
			    &stop))
		return fail_no_memory(err);
	if (limits->cycles == NEVER && limits->instructions == NEVER)
		run->replay_end = stop;
	identified_file_free(&files->input);
	return true;
}

static bool begin_recording(const char *path, struct machine *machine, struct error *err)
{
	struct bytes start = { 0 };
	int fd = open_for_writing(path, 0);
	int error = fd < 0 ? errno : ENOMEM;

	identity_write(&start, &input_kind, machine);
	if (fd >= 0) {
		input_log_record(machine->input_log, fd, path);
		if (!start.failed)
			error = write_all(fd, start.data, start.size, NULL, -1);
	}
	bytes_free(&start);
	return !error || fail(err, "cannot write to %s: %s", path, strerror(error));
}

bool run_files_begin(struct run_files *files, struct run *run, struct error *err)
{
	const struct run_paths *paths = &files->paths;
	struct machine *machine = run->machine;

	return (!paths->restore || restore(files, machine, err)) &&
	       (!paths->replay_input || begin_replay(files, run, err)) &&
	       (!paths->record_input || (machine_log_input(machine, err) &&
					 begin_recording(paths->record_input, machine, err)));
}

bool run_files_end(const struct run_files *files, struct machine *machine, enum ending ending,
		   struct error *err)
{
	bool by_itself = ending == END_EXIT || ending == END_SUSPEND || ending == END_STUCK;

	if (machine->input_log)
		input_log_record_end(machine->input_log, !by_itself);
	if (!files->paths.save || ending == END_ERROR)
		return true;
	if (!replace_file(files->paths.save, snapshot_file_write, &machine, err))
		return false;
	machine->keeps_queued_output |= !by_itself;
	return true;
}

void run_files_free(struct run_files *files)
{
	snapshot_file_free(&files->snapshot);
	identified_file_free(&files->input);
}
