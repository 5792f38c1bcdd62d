#include "support/host/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool try_path(char path[PATH_MAX], const char *start, ptrdiff_t length, const char *name)
{
	return snprintf(path, PATH_MAX, "%.*s%s", (int)length, start, name) < PATH_MAX &&
	       access(path, X_OK) == 0;
}

void child_find_sibling(const char *name, char path[PATH_MAX])
{
	char own[PATH_MAX] = "";
	ssize_t prefix = readlink("/proc/self/exe", own, sizeof(own) - 1) - (ssize_t)strlen("sim");
	const char *slash = strrchr(own, '/');

	if (prefix >= 0 && strcmp(own + prefix, "sim") == 0 && try_path(path, own, prefix, name))
		return;
	if (!slash || !try_path(path, own, slash + 1 - own, name))
		snprintf(path, PATH_MAX, "%s", name);
}

static bool wire(posix_spawn_file_actions_t *actions, struct child_setup setup)
{
	if (setup.kept && posix_spawn_file_actions_adddup2(actions, setup.kept, setup.kept))
		return false;
	if (!setup.shares_input &&
	    posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0))
		return false;
	return !posix_spawn_file_actions_adddup2(actions, setup.output, STDOUT_FILENO) &&
	       !posix_spawn_file_actions_adddup2(actions, setup.output, STDERR_FILENO);
}

int child_start(pid_t *child, char *const *words, struct child_setup setup)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return error;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, setup.own_session ? POSIX_SPAWN_SETSID : 0);
	error = wire(&actions, setup)
			? posix_spawnp(child, words[0], &actions, &attributes, words, environ)
			: ENOMEM;
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

int child_wait(pid_t child, int *status)
{
	while (waitpid(child, status, 0) < 0)
		if (errno != EINTR)
			return errno;
	return 0;
}
