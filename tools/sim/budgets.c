#include "tools/sim/budgets.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/host/child.h"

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

static bool check_baseline(const char *path, struct error *err)
{
	return access(path, R_OK) == 0 || fail(err, "cannot read %s: %s", path, strerror(errno));
}

bool budgets_plan(struct budgets *budgets, const struct budget_request *request,
		  struct results *results, struct error *err)
{
	if (!budget_request_check(request, err) ||
	    (request->baseline && !check_baseline(request->baseline, err)))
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

/* Returns an errno. */
static int run_mprofiler(const struct budgets *budgets, int *status)
{
	const struct child_setup setup = { .output = STDERR_FILENO, .shares_input = true };
	char path[PATH_MAX];
	const char *words[2 * MAX_BUDGETS + 6] = { path, "-f", budgets->recording };
	const char **word = words + 3;
	pid_t child;
	int error;

	for (size_t i = 0; i < budgets->request->count; i++) {
		*word++ = "--budget";
		*word++ = budgets->request->texts[i];
	}
	if (budgets->request->baseline) {
		*word++ = "--baseline";
		*word = budgets->request->baseline;
	}
	child_find_sibling("mprofiler", path);
	error = child_start(&child, (char *const *)words, setup);
	return error ? error : child_wait(child, status);
}

void budgets_enforce(const struct budgets *budgets, struct outcome *outcome)
{
	int status = 0;
	int error;

	if (!budgets->request || outcome->ending == END_ERROR || outcome->ending == END_SIGNAL)
		return;
	error = run_mprofiler(budgets, &status);
	if (error)
		error_set(&outcome->explanation, "cannot run mprofiler for the budgets: %s",
			  strerror(error));
	if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_OVER_BUDGET)
		outcome->status = STATUS_FINDING;
	else if ((error || status) && (!outcome->status || outcome->ending == END_EXIT))
		outcome->status = STATUS_ERROR;
}

void budgets_release(struct budgets *budgets)
{
	if (budgets->scratch[0])
		unlink(budgets->scratch);
}
