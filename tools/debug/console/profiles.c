/* mprofiler and profiler, run as the programs that they are on the recording so far. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "support/host/child.h"
#include "tools/debug/console/session.h"

static bool relay(struct session *session, int input, pid_t child)
{
	char text[4096];
	int status = 0;

	for (ssize_t size; (size = read(input, text, sizeof(text))) != 0;) {
		if (size > 0)
			fwrite(text, 1, (size_t)size, session->out);
		if (session_is_interrupted(session) || (size < 0 && errno != EINTR)) {
			kill(child, SIGKILL);
			break;
		}
	}
	child_wait(child, &status);
	return status == 0 || fail(session->err, "There is no complete report.");
}

static bool run_program(struct session *session, char **arguments)
{
	int ends[2], error;
	bool done;
	pid_t child = 0;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return fail(session->err, "Cannot make a pipe: %s.", strerror(errno));
	error = child_start(&child, arguments, (struct child_setup){ .output = ends[1] });
	close(ends[1]);
	done = error ? fail(session->err, "Cannot run %s: %s.", arguments[0], strerror(error))
		     : relay(session, ends[0], child);
	close(ends[0]);
	return done;
}

/* In the past, the recording holds more than the processor's totals say. */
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

static bool report(struct session *session, char *text, const char *program, bool needs_addresses)
{
	char path[PATH_MAX], option[] = "-f", *arguments[MAX_WORDS + 4] = { path, option };
	struct words words;
	bool done;

	if (!split_words(session, text, &words))
		return false;
	child_find_sibling(program, path);
	memcpy(arguments + 3, words.each, sizeof(words.each));
	arguments[2] = (char *)lend_recording(session, needs_addresses);
	done = arguments[2]
		       ? run_program(session, arguments)
		       : fail(session->err,
			      "This run is not recorded to a file; start sim with --%sprofile.",
			      needs_addresses ? "m" : "");
	if (session->machine->recorder)
		recorder_take_back(session->machine->recorder);
	return done;
}

static bool run_mprofiler(struct session *session, char *arguments)
{
	return report(session, arguments, "mprofiler", true);
}

static bool run_profiler(struct session *session, char *arguments)
{
	return report(session, arguments, "profiler", false);
}

const struct command profile_commands[] = {
	{ "mprofile", "mprofiler", "[OPTIONS] [FROM TO]",
	  "mprofiler on the run so far; needs --mprofile", run_mprofiler, 0 },
	{ "profile", "profiler", "[OPTIONS]", "profiler likewise; --profile is enough",
	  run_profiler, 0 },
	{ 0 },
};
