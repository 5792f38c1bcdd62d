/*
 * libdw cannot return from some failed allocations, and does not check others. This file turns the
 * crash that follows into a message and status 125. It is linked into each program, but not into
 * libsim, whose host owns the signals.
 */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { STATUS_ERROR = 125 };

static bool is_own_fault(const siginfo_t *info)
{
	return info->si_code > 0 || info->si_pid == getpid();
}

/* Takes a crash for a lack of memory if the crashed thread's errno is ENOMEM. That is a guess. */
static void on_crash(int number, siginfo_t *info, void *context)
{
	static const char cause[] = ": out of memory in a library, to judge by a crash and errno\n";
	const struct iovec line[] = {
		{ program_invocation_short_name, strlen(program_invocation_short_name) },
		{ (void *)cause, sizeof(cause) - 1 },
	};

	(void)context;
	if (errno == ENOMEM && is_own_fault(info) && writev(STDERR_FILENO, line, 2) >= 0)
		_exit(STATUS_ERROR);
	raise(number);
}

/* Installs on_crash unless the signal has a handler already, such as a sanitizer's. */
static void catch_crash(int number)
{
	const struct sigaction action = { .sa_sigaction = on_crash,
					  .sa_flags = SA_SIGINFO | SA_RESETHAND };
	struct sigaction before;

	if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
		sigaction(number, &action, NULL);
}

__attribute__((constructor)) static void catch_crashes(void)
{
	catch_crash(SIGSEGV);
	catch_crash(SIGABRT);
}
