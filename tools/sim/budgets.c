#include "tools/sim/budgets.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "support/base/bytes_stream.h"
#include "tools/analysis/common/alloc.h"

enum { READING_END, WRITING_END };

bool run_budgets_check(const struct budget_request *request, struct error *err)
{
	const struct baselines *baselines = &request->baselines;

	if (!budget_request_check(request, err))
		return false;
	for (size_t i = 0; i < baselines->count; i++)
		if (access(baselines->paths[i], R_OK) != 0)
			return fail(err, "cannot read %s: %s", baselines->paths[i],
				    strerror(errno));
	return true;
}

/* Keeps a warning for run_budgets_enforce, since only the main thread may print. */
static void keep_warning(void *self, const char *message)
{
	struct run_budgets *budgets = self;
	struct error warning;

	error_set(&warning, "%s", message);
	must_push(&budgets->warnings, warning);
}

static void measure_run(void *self)
{
	struct run_budgets *budgets = self;
	const struct reporter reporter = { .warn = keep_warning, .context = budgets };
	FILE *stream = allocated(fdopen(budgets->pipe_ends[READING_END], "rb"));
	char rest[4096];

	budgets->is_measured = recording_open_stream(&budgets->recording, stream, "the recording",
						     &reporter, &budgets->failure) &&
			       measured_run_read(&budgets->run, &budgets->recording,
						 budgets->request->measures, &budgets->failure);
	/* Drains the pipe, so that after a failure here the run does not block on it. */
	while (fread(rest, 1, sizeof(rest), stream))
		continue;
}

/* The thread blocks every signal, since an interrupted read would look like the end of input. */
bool run_budgets_start(struct run_budgets *budgets, const struct budget_request *request,
		       struct results *results, struct error *err)
{
	sigset_t all, before;
	int error;

	if (!request->count)
		return true;
	if (pipe2(budgets->pipe_ends, O_CLOEXEC) != 0)
		return fail(err, "cannot make a pipe for the budgets: %s", strerror(errno));
	results->recordings[results->recording_count++] =
		(struct recording_target){ .path = "the budgets' thread",
					   .kind = RECORDING_ACCESSES,
					   .pipe_fd = budgets->pipe_ends[WRITING_END] };
	budgets->request = request;
	sigfillset(&all);
	sigdelset(&all, SIGSEGV); /* a crash must still reach the handler of last_resort.c */
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = worker_start(&budgets->worker, measure_run, budgets);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !error || fail(err, "cannot start the budgets' thread: %s", strerror(error));
}

/* The recorder has closed its own copy of the writing end, so this ends the thread's input. */
static void end_thread(struct run_budgets *budgets)
{
	if (!budgets->worker.is_busy)
		return;
	close(budgets->pipe_ends[WRITING_END]);
	worker_wait(&budgets->worker);
}

static bool judge(struct run_budgets *budgets, struct bytes *table, bool *exceeded)
{
	FILE *out = allocated(bytes_stream_open(table));
	bool judged = budgets_judge(budgets->request, &budgets->run, FORMAT_TABLE, out, exceeded,
				    &budgets->failure);

	check_allocation(bytes_stream_close(out, table));
	return judged;
}

void run_budgets_enforce(struct run_budgets *budgets, const struct reporter *reporter,
			 struct output *messages, struct outcome *outcome)
{
	struct bytes table = { 0 };
	bool exceeded = false, judged;

	if (!budgets->request || outcome->ending == END_ERROR || outcome->ending == END_SIGNAL)
		return;
	end_thread(budgets);
	judged = budgets->is_measured && judge(budgets, &table, &exceeded);
	for (size_t i = 0; i < budgets->warnings.count; i++)
		report_warning(reporter, "%s", budgets->warnings.items[i].message);
	if (table.size)
		output_write(messages, table.data, table.size);
	bytes_free(&table);
	if (!judged)
		report_notice(reporter, "%s", budgets->failure.message);
	if (judged && exceeded)
		outcome->status = STATUS_FINDING;
	else if (!judged && (!outcome->status || outcome->ending == END_EXIT))
		outcome->status = STATUS_ERROR;
}

void run_budgets_release(struct run_budgets *budgets)
{
	end_thread(budgets);
	measured_run_free(&budgets->run);
	recording_close(&budgets->recording);
	vector_free(&budgets->warnings);
}
