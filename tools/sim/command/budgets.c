#include "tools/sim/command/budgets.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool add_scratch_recording(struct budgets *budgets, struct results *results,
				  struct error *err)
{
	const char *folder = getenv("TMPDIR");
	int fd;

	if (results->recording_count == ARRAY_LENGTH(results->recordings))
		return fail(err,
			    "--budget needs a recording of its own; leave out one of the others");
	snprintf(budgets->scratch, sizeof(budgets->scratch), "%s/sim-budget-XXXXXX",
		 folder && *folder ? folder : "/tmp");
	fd = mkstemp(budgets->scratch);
	if (fd < 0) {
		error_set(err, "cannot create %.800s: %s", budgets->scratch, strerror(errno));
		budgets->scratch[0] = '\0';
		return false;
	}
	close(fd);
	budgets->recording = budgets->scratch;
	results->recordings[results->recording_count++] =
		(struct recording_target){ .path = budgets->scratch, .kind = RECORDING_ACCESSES };
	return true;
}

static bool check_baseline(const char *path, const struct results *results, struct error *err)
{
	struct stat baseline;
	struct stat output;

	if (stat(path, &baseline) != 0)
		return fail(err, "cannot read %s: %s", path, strerror(errno));
	for (size_t i = 0; i < results->recording_count; i++)
		if (stat(results->recordings[i].path, &output) == 0 &&
		    output.st_dev == baseline.st_dev && output.st_ino == baseline.st_ino)
			return fail(err, "%s is the baseline; record this run in another file",
				    path);
	return true;
}

bool budgets_plan(struct budgets *budgets, const struct budget_request *request,
		  struct results *results, struct error *err)
{
	if (!budget_request_check(request, err) ||
	    (request->baseline && !check_baseline(request->baseline, results, err)))
		return false;
	if (!request->count)
		return true;
	budgets->request = request;
	for (size_t i = 0; i < results->recording_count; i++)
		if (results->recordings[i].kind == RECORDING_ACCESSES)
			budgets->recording = results->recordings[i].path;
	if (budgets->recording && strcmp(budgets->recording, "-") == 0)
		return fail(err, "--budget needs the recording in a file, not on standard output");
	return budgets->recording || add_scratch_recording(budgets, results, err);
}

/* The one that was installed with this sim, or else whichever the PATH has. */
static void find_mprofiler(char path[PATH_MAX])
{
	static const char name[] = "mprofiler";
	ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - sizeof(name));
	char *slash = size > 0 ? memrchr(path, '/', (size_t)size) : NULL;

	if (slash)
		memcpy(slash + 1, name, sizeof(name));
	if (!slash || access(path, X_OK) != 0)
		memcpy(path, name, sizeof(name));
}

/* Returns an errno. */
static int run_mprofiler(const struct budgets *budgets, int *status)
{
	const char *words[2 * MAX_BUDGETS + 6] = { "mprofiler", "-f", budgets->recording };
	const char **word = words + 3;
	posix_spawn_file_actions_t actions;
	char path[PATH_MAX];
	pid_t child;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return error;
	for (size_t i = 0; i < budgets->request->count; i++) {
		*word++ = "--budget";
		*word++ = budgets->request->texts[i];
	}
	if (budgets->request->baseline) {
		*word++ = "--baseline";
		*word = budgets->request->baseline;
	}
	find_mprofiler(path);
	error = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	if (!error)
		error = posix_spawnp(&child, path, &actions, NULL, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	while (!error && waitpid(child, status, 0) < 0)
		error = errno == EINTR ? 0 : errno;
	return error;
}

void budgets_enforce(const struct budgets *budgets, struct outcome *outcome)
{
	int status = 0;
	int error;

	if (!budgets->request || outcome->ending == END_ERROR || outcome->ending == END_SIGNAL ||
	    outcome->ending == END_STUCK)
		return;
	error = run_mprofiler(budgets, &status);
	if (error)
		error_set(&outcome->explanation, "cannot run mprofiler for the budgets: %s",
			  strerror(error));
	if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_OVER_BUDGET)
		outcome->status = STATUS_FINDING;
	else if (error || status)
		outcome->status = STATUS_ERROR;
}

void budgets_release(struct budgets *budgets)
{
	if (budgets->scratch[0])
		unlink(budgets->scratch);
}
