#include "support/image/libdw.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

struct libdw libdw;

static struct {
	pthread_mutex_t lock;
	bool is_done;
} loading = { PTHREAD_MUTEX_INITIALIZER, false };

/*
 * A library that is loaded late gets a thread's variables at their first use, and the loader exits
 * with 127 if it has no memory for them. So a child that shares this thread's memory uses them
 * first.
 */
static bool allocate_thread_data(struct error *err)
{
	enum { LOADER_FAILURE = 127 };
	int status = 0;
	const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	if (child == 0) {
		libdw.dwarf_errmsg(0); /* NOLINT(clang-analyzer-unix.Vfork) */
		_exit(0);
	}
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	if (!WIFEXITED(status) || WEXITSTATUS(status) != LOADER_FAILURE)
		return true;
	errno = ENOMEM;
	return fail_no_memory(err);
}

bool libdw_load(struct error *err)
{
	bool is_done;

	pthread_mutex_lock(&loading.lock);
	is_done = loading.is_done =
		loading.is_done ||
		shared_library_load("libdw.so.1", LIBDW_FUNCTIONS(LIBRARY_NAME), &libdw, err);
	pthread_mutex_unlock(&loading.lock);
	return is_done && allocate_thread_data(err);
}
