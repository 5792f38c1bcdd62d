/* The commands mprofile and profile, which run mprofiler and profiler on the recording so far. */
#include <errno.h>

#include "tools/analysis/common/alloc.h"
#include "tools/debug/console/session.h"
#include "tools/mprofiler/mprofiler.h"
#include "tools/profiler/profiler.h"

/*
 * The fopencookie state of a stream that fails after Ctrl-C. Reports read and print through such
 * streams, so that the user can stop a long one.
 */
struct interruptible {
	struct session *session;
	FILE *stream;
};

static bool must_stop(const struct interruptible *self)
{
	bool interrupted = session_is_interrupted(self->session);

	if (interrupted)
		errno = ECANCELED;
	return interrupted;
}

static ssize_t read_unless_stopped(void *cookie, char *to, size_t size)
{
	struct interruptible *self = cookie;

	if (must_stop(self))
		return -1;
	size = fread(to, 1, size, self->stream);
	return ferror(self->stream) ? -1 : (ssize_t)size;
}

static ssize_t write_unless_stopped(void *cookie, const char *text, size_t size)
{
	struct interruptible *self = cookie;

	return must_stop(self) ? 0 : (ssize_t)fwrite(text, 1, size, self->stream);
}

static int close_recording(void *cookie)
{
	struct interruptible *self = cookie;

	fclose(self->stream);
	free(self);
	return 0;
}

static FILE *open_recording(void *session, const char *path)
{
	FILE *file = fopen(path, "rbe");
	struct interruptible *self;

	if (!file)
		return NULL;
	self = must_calloc(1, sizeof(*self));
	*self = (struct interruptible){ session, file };
	return allocated(fopencookie(
		self, "r",
		(cookie_io_functions_t){ .read = read_unless_stopped, .close = close_recording }));
}

/*
 * Ends the recording provisionally and returns its path, or NULL. After reverse execution the
 * processor's totals lag behind the recording, so they are left out.
 */
static const char *lend_recording(struct session *session, bool needs_addresses)
{
	struct machine *machine = session->machine;
	struct totals totals = cpu_totals(machine->cpu);

	if (!machine->recorder)
		return NULL;
	if (debugger_is_in_past(session->debugger))
		return recorder_lend(machine->recorder, NULL, needs_addresses);
	cpu_finish_recording(machine->cpu);
	totals_add(&totals, &machine->recorded_surplus, 1);
	return recorder_lend(machine->recorder, &totals, needs_addresses);
}

static bool report(struct session *session, char *text, bool needs_addresses)
{
	char option[] = "-f", *arguments[MAX_WORDS + 4] = { "", option };
	struct interruptible printing = { session, session->out };
	struct report_host host = { .open = open_recording, .self = session };
	struct words words;
	int status;

	if (!split_words(session, text, &words))
		return false;
	memcpy(arguments + 3, words.each, sizeof(words.each));
	arguments[2] = (char *)lend_recording(session, needs_addresses);
	if (!arguments[2])
		return fail(session->err,
			    "This run is not recorded to a file; start sim with --%sprofile.",
			    needs_addresses ? "m" : "");
	host.out = host.messages = allocated(fopencookie(
		&printing, "w", (cookie_io_functions_t){ .write = write_unless_stopped }));
	status = (needs_addresses ? mprofiler_run : profiler_run)(&host, (int)words.count + 3,
								  arguments);
	fclose(host.out);
	recorder_take_back(session->machine->recorder);
	return status == 0 || fail(session->err, "There is no complete report.");
}

static bool run_mprofiler(struct session *session, char *arguments)
{
	return report(session, arguments, true);
}

static bool run_profiler(struct session *session, char *arguments)
{
	return report(session, arguments, false);
}

const struct command profile_commands[] = {
	{ "mprofile", "mprofiler", "[OPTIONS] [FROM TO]",
	  "mprofiler on the run so far; needs --mprofile", run_mprofiler, 0 },
	{ "profile", "profiler", "[OPTIONS]", "profiler likewise; --profile is enough",
	  run_profiler, 0 },
	{ 0 },
};
