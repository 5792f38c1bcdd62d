#include "support/channel/xterm.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/channel/stream.h"

enum { MOST_WORDS = 100, WINDOW_PATIENCE_MS = 20000 };

/* Of its own session, so that a Ctrl-C meant for the console leaves the window open. */
static int spawn(pid_t *xterm, char *const *words, int master, int complaints)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	error = posix_spawn_file_actions_adddup2(&actions, master, master) |
		posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) |
		posix_spawn_file_actions_adddup2(&actions, complaints, STDOUT_FILENO) |
		posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
	if (!error)
		error = posix_spawnp(xterm, words[0], &actions, &attributes, words, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* -S makes xterm use a pseudo-terminal that is open already, and start no shell. */
static pid_t run(const char *arguments, int master, int complaints, struct error *why)
{
	char line[8192];
	char *words[MOST_WORDS + 1] = { NULL };
	char *rest;
	pid_t xterm = 0;
	int error;

	snprintf(line, sizeof(line), "xterm -Sorrery/%d -title Orrery %s", master, arguments);
	for (size_t i = 0; i < MOST_WORDS; i++)
		words[i] = strtok_r(i ? NULL : line, " \t", &rest);
	error = spawn(&xterm, words, master, complaints);
	if (error)
		error_set(why, "cannot run xterm: %s", strerror(error));
	return error ? 0 : xterm;
}

/* The first line that xterm sends is its window's id. */
static bool await_window(const struct peer *slave)
{
	struct pollfd input = { .fd = slave->fd, .events = POLLIN };
	uint8_t byte = 0;

	for (int waited = 0; byte != '\n';) {
		if (peer_must_stop(slave) || waited >= WINDOW_PATIENCE_MS)
			return false;
		if (poll(&input, 1, PEER_PATIENCE_MS) <= 0)
			waited += PEER_PATIENCE_MS;
		else if (descriptor_read(slave->fd, &byte, 1) == CHANNEL_ENDED)
			return false;
	}
	return true;
}

static void explain_failure(int complaints, struct error *why)
{
	char text[200] = "";

	if (pread(complaints, text, sizeof(text) - 1, 0) > 0)
		error_set(why, "%.*s", (int)strcspn(text, "\n"), text);
	else
		error_set(why, "xterm opened no window");
}

pid_t xterm_start(const char *arguments, int master, const struct peer *slave, struct error *why)
{
	int complaints = memfd_create("xterm", MFD_CLOEXEC);
	pid_t xterm = 0;

	if (complaints < 0)
		error_set(why, "cannot run xterm: %s", strerror(errno));
	else if (!getenv("DISPLAY") && !strstr(arguments, "-display"))
		error_set(why, "there is no display (DISPLAY is not set)");
	else
		xterm = run(arguments, master, complaints, why);
	close(master);
	if (xterm && !await_window(slave)) {
		xterm_stop(xterm);
		explain_failure(complaints, why);
		xterm = 0;
	}
	if (complaints >= 0)
		close(complaints);
	return xterm;
}

/* waitpid fails in a forked copy of this process, and once the id may have become another's. */
void xterm_stop(pid_t xterm)
{
	if (waitpid(xterm, NULL, WNOHANG) != 0)
		return;
	kill(xterm, SIGKILL);
	while (waitpid(xterm, NULL, 0) < 0 && errno == EINTR)
		continue;
}
