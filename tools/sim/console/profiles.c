/* mprofiler and profiler, run as the programs that they are on the recording so far. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/sim/console/session.h"

/* Beside sim, and with the prefix that it was installed with; or else on the PATH. */
static void find_sibling(const char *name, char path[PATH_MAX])
{
	char own[PATH_MAX] = "";
	ssize_t length = readlink("/proc/self/exe", own, sizeof(own) - 1);

	if (length < 3 || strcmp(own + length - 3, "sim") != 0 ||
	    snprintf(path, PATH_MAX, "%.*s%s", (int)length - 3, own, name) >= PATH_MAX ||
	    access(path, X_OK) != 0)
		snprintf(path, PATH_MAX, "%s", name);
}

/* Returns an errno. */
static int spawn(char **arguments, int output, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return error;
	if (posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
	    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
	    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO))
		error = ENOMEM;
	else
		error = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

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
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return status == 0 || fail(session->err, "There is no complete report.");
}

static bool run_program(struct session *session, char **arguments)
{
	int ends[2], error;
	bool done;
	pid_t child = 0;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return fail(session->err, "Cannot make a pipe: %s.", strerror(errno));
	error = spawn(arguments, ends[1], &child);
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
	find_sibling(program, path);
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
