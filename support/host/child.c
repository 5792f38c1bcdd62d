#include "support/host/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static bool wire(posix_spawn_file_actions_t *actions, struct child_setup setup)
{
	if (setup.kept && posix_spawn_file_actions_adddup2(actions, setup.kept, setup.kept))
		return false;
	if (posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0))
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
