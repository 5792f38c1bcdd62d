#include "support/host/channel/xterm.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/host/channel/stream.h"

enum { MOST_WORDS = 100, WINDOW_TIMEOUT_MS = 20000 };

/* Returns 0 or an errno. xterm gets its own session, so Ctrl-C at the console leaves it open. */
static int spawn(pid_t *xterm, char *const *words, int master, int stderr_fd)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int error = ENOMEM;

	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	if (!posix_spawn_file_actions_adddup2(&actions, master, master) &&
	    !posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) &&
	    !posix_spawn_file_actions_adddup2(&actions, stderr_fd, STDOUT_FILENO) &&
	    !posix_spawn_file_actions_adddup2(&actions, stderr_fd, STDERR_FILENO))
		error = posix_spawnp(xterm, words[0], &actions, &attributes, words, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* -S makes xterm use a pseudo-terminal that is open already, and start no shell. */
static pid_t run(const char *arguments, int master, int stderr_fd, struct error *why)
{
	char line[8192];
	char *words[MOST_WORDS + 1] = { NULL };
	char *rest;
	pid_t xterm = 0;
	int error;

	snprintf(line, sizeof(line), "xterm -Sorrery/%d -title Orrery %s", master, arguments);
	for (size_t i = 0; i < MOST_WORDS; i++)
		words[i] = strtok_r(i ? NULL : line, " \t", &rest);
	error = spawn(&xterm, words, master, stderr_fd);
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
		if (peer_must_stop(slave) || waited >= WINDOW_TIMEOUT_MS)
			return false;
		if (poll(&input, 1, PEER_TIMEOUT_MS) <= 0)
			waited += PEER_TIMEOUT_MS;
		else if (descriptor_read(slave->fd, &byte, 1) == CHANNEL_ENDED)
			return false;
	}
	return true;
}

static void explain_failure(int stderr_fd, struct error *why)
{
	char text[200] = "";

	if (pread(stderr_fd, text, sizeof(text) - 1, 0) > 0)
		error_set(why, "%.*s", (int)strcspn(text, "\n"), text);
	else
		error_set(why, "xterm opened no window");
}

pid_t xterm_start(const char *arguments, int master, const struct peer *slave, struct error *why)
{
	int stderr_fd = memfd_create("xterm", MFD_CLOEXEC);
	pid_t xterm = 0;

	if (stderr_fd < 0)
		error_set(why, "cannot run xterm: %s", strerror(errno));
	else if (!getenv("DISPLAY") && !strstr(arguments, "-display"))
		error_set(why, "there is no display (DISPLAY is not set)");
	else
		xterm = run(arguments, master, stderr_fd, why);
	close(master);
	if (xterm && !await_window(slave)) {
		xterm_stop(xterm);
		explain_failure(stderr_fd, why);
		xterm = 0;
	}
	if (stderr_fd >= 0)
		close(stderr_fd);
	return xterm;
}

/* waitpid fails in a forked copy of this process, and once the id may have become another's. */
void xterm_stop(pid_t xterm)
{
	if (waitpid(xterm, NULL, WNOHANG) != 0)
		return;
	kill(xterm, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(xterm, NULL, 0));
}
