#include "support/host/channel/xterm.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/host/channel/stream.h"
#include "support/host/child.h"

enum { MOST_WORDS = 100, WINDOW_TIMEOUT_MS = 20000 };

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
	/* In its own session, a Ctrl-C meant for the console leaves the window open. */
	error = child_start(
		&xterm, words,
		(struct child_setup){ .output = stderr_fd, .kept = master, .own_session = true });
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
	child_wait(xterm, NULL);
}
