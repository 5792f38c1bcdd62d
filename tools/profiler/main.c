/* profiler: where the cycles of a recorded run went. */
#include <signal.h>
#include <sys/stat.h>

#include "support/host/replace.h"
#include "tools/analysis/budgets/command.h"
#include "tools/analysis/common/command.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/query/query.h"
#include "tools/analysis/reports/profile_report.h"
#include "tools/or1ksim/call_log_report.h"
#include "tools/profiler/options.h"

static const char program[] = "profiler";

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/*
 * Whether the file is of a format that lacks what the report needs. A damaged one is not: reading
 * it tells the user so. Only a regular file can be read twice.
 */
static bool cannot_serve(const struct profiler_options *options, const char *path,
			 const struct stat *status)
{
	struct recording recording;
	struct error ignored;
	bool lacks;

	if (!S_ISREG(status->st_mode))
		return false;
	if (recording_open(&recording, path, &(struct reporter){ 0 }, &ignored))
		lacks = !recording.reader;
	else
		lacks = recording.is_call_log && options->needs_recording;
	recording_close(&recording);
	return lacks;
}

/* The two files of one run are finished within a moment of each other. */
static bool is_of_a_later_run(const struct stat *a, const struct stat *b)
{
	return a->st_mtim.tv_sec > b->st_mtim.tv_sec + 1;
}

static bool find_recording(struct profiler_options *options, struct error *err)
{
	static const char *const names[] = { "sim.profile", "sim.mprofile" };
	struct stat status[2];
	bool exists[2];
	size_t newer, older;

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		exists[i] = stat(names[i], &status[i]) == 0;
	if (!exists[0] && !exists[1])
		return fail(err, "there is no sim.profile or sim.mprofile here; "
				 "record one with 'sim --profile', or name one with -f");
	newer = !exists[0] || (exists[1] && is_later(status[1].st_mtim, status[0].st_mtim));
	older = !newer;
	options->path = names[newer];
	if (!exists[older] || !cannot_serve(options, names[newer], &status[newer]) ||
	    cannot_serve(options, names[older], &status[older]))
		return true;
	options->path = names[older];
	return !is_of_a_later_run(&status[newer], &status[older]) ||
	       fail(err,
		    "%s is in or1ksim's format, which cannot serve, and %s is of an earlier run; "
		    "record again with 'sim --profile', or name that one with -f",
		    names[newer], names[older]);
}

static bool add_files(const struct profiler_options *options, struct file_set *files,
		      struct error *err)
{
	const char *const recordings[] = { options->path, options->baseline_path };
	const struct report_files wanted = { recordings, options->images, ARRAY_LENGTH(recordings),
					     options->image_count, options->output_path };

	return !wanted.output || command_add_files(&wanted, files, err);
}

static void keep_quiet(void *context, const char *message)
{
	(void)context;
	(void)message;
}

static bool open_recording(const struct profiler_options *options, const char *path,
			   struct recording *recording, struct error *err)
{
	struct reporter reporter = options->quiet ? (struct reporter){ .warn = keep_quiet }
						  : command_reporter(program);
	bool opened = recording_open(recording, path, &reporter, err);

	recording->further_images = options->images;
	recording->further_image_count = options->image_count;
	return opened;
}

/* A report that is ready to be written. */
struct job {
	const struct profiler_options *options;
	struct recording *recording;
	struct profile *profile;
	const struct table *table; /* or NULL */
};

static bool write_report(const void *content, FILE *out, struct error *err)
{
	const struct job *job = content;
	const struct profiler_options *options = job->options;

	if (job->table)
		return table_print(job->table, options->format, out, err);
	if (!job->profile)
		return call_log_report(job->recording, options->cumulative, out,
				       options->quiet ? NULL : stderr, err);
	if (options->report->export)
		return options->report->export(job->profile, &options->request, out, err) &&
		       text_flush(out, err);
	return profile_report(job->profile, options->format, out, err);
}

static bool deliver(const struct job *job, struct error *err)
{
	const char *path = job->options->output_path;

	return path ? command_replace_file(path, write_report, job, err)
		    : write_report(job, stdout, err);
}

static bool report_profile(const struct profiler_options *options, struct recording *recording,
			   struct error *err)
{
	const struct profiler_report *report = options->report;
	struct profile profile;
	struct table table = { 0 };
	bool done =
		profile_gather(&profile, recording,
			       report->needs | (options->inlines ? NEEDS_INLINED_ROWS : 0), err);

	if (done && report->view)
		done = report->view(&profile, &options->request, &table, err);
	else if (done && !report->export)
		done = profile_select(&profile, &options->request, options->cumulative, err);
	done = done && recording_check_memory(recording, err) &&
	       deliver(&(struct job){ options, recording, &profile, report->view ? &table : NULL },
		       err);
	table_free(&table);
	profile_free(&profile);
	return done;
}

static bool report_recording(const struct profiler_options *options, struct error *err)
{
	struct recording recording;
	bool done = open_recording(options, options->path, &recording, err);

	if (done)
		done = report_profile(options, &recording, err);
	else if (recording.is_call_log && options->needs_recording)
		done = fail(err,
			    "%s is or1ksim's call log; --%s needs a recording by 'sim --profile'",
			    recording.name, options->needs_recording);
	else if (recording.is_call_log)
		done = deliver(&(struct job){ options, .recording = &recording }, err);
	recording_close(&recording);
	return done;
}

static bool add_run(struct query *query, const struct profiler_options *options, const char *path,
		    struct error *err)
{
	struct recording recording;
	bool done = open_recording(options, path, &recording, err) &&
		    query_read(query, &recording, err);

	recording_close(&recording);
	return done;
}

static bool report_comparison(const struct profiler_options *options, struct error *err)
{
	const char *metric = options->request.measure.metric->name;
	struct query_request request = {
		.by = "function", .sort = metric, .metrics = metric, .top = options->request.top
	};
	struct query *query = query_create(&request, err);
	struct table table = { 0 };
	bool done = query && add_run(query, options, options->baseline_path, err);

	if (done)
		query_keep_as_baseline(query);
	done = done && add_run(query, options, options->path, err) &&
	       query_table(query, &table, err) &&
	       deliver(&(struct job){ options, .table = &table }, err);
	table_free(&table);
	query_destroy(query);
	return done;
}

static bool report(struct profiler_options *options, struct error *err)
{
	struct file_set files = { 0 };
	bool done;

	if (options->text) {
		fputs(options->text, stdout);
		return text_flush(stdout, err);
	}
	done = (options->path || find_recording(options, err)) && add_files(options, &files, err) &&
	       (options->baseline_path ? report_comparison(options, err)
				       : report_recording(options, err));
	file_set_close(&files);
	return done;
}

int main(int argc, char **argv)
{
	struct profiler_options options = { .needs_recording = "budget" };
	struct error err;
	bool done;

	signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and is reported */
	if (budgets_are_asked_for(argc, argv))
		return budgets_command(
			program, find_recording(&options, &err) ? options.path : "sim.profile",
			argc, argv);
	done = profiler_options_parse(&options, argc, argv, &err) && report(&options, &err);
	return command_status(program, done, &err);
}
