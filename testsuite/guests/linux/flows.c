/* The ways in which a process leaves and regains its calls. Each leaf has one chain of callers. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define LEAF(name)           \
	KEEP void name(void) \
	{                    \
		work++;      \
	}

static volatile int work, signals;
static sigjmp_buf landing;

LEAF(leaf_of_child)
LEAF(leaf_of_exec)
LEAF(leaf_of_thread)
LEAF(leaf_of_signal)
LEAF(leaf_of_other_stack)
LEAF(leaf_after_signal)
LEAF(leaf_after_jump)
LEAF(leaf_after_vfork)

KEEP void on_signal(int number)
{
	if (number == SIGUSR2)
		siglongjmp(landing, 1);
	if (number == SIGHUP)
		leaf_of_other_stack();
	else
		leaf_of_signal();
	signals++;
}

KEEP void await_alarm(void)
{
	signals = 0;
	ualarm(20000, 0);
	while (!signals)
		;
}

KEEP void with_signals(void)
{
	static char other[SIGSTKSZ];
	struct sigaction action = { .sa_handler = on_signal };

	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
	action.sa_flags = SA_ONSTACK;
	sigaction(SIGHUP, &action, NULL);
	sigaltstack(&(stack_t){ .ss_sp = other, .ss_size = sizeof(other) }, NULL);
	for (int i = 0; i < 3; i++) {
		await_alarm();
		raise(SIGHUP);
		leaf_after_signal();
		if (!sigsetjmp(landing, 1))
			raise(SIGUSR2);
		leaf_after_jump();
	}
}

KEEP void with_children(char *program)
{
	for (int i = 0; i < 3; i++) {
		if (!fork()) {
			leaf_of_child();
			execl(program, program, "again", NULL);
		}
		wait(NULL);
		/* NOLINTBEGIN(clang-analyzer-*fork): the calls of a vforked child are what is
		 * tested */
		if (!vfork())
			execl(program, program, "again", NULL);
		wait(NULL);
		leaf_after_vfork();
	}
	/* NOLINTEND(clang-analyzer-*fork) */
}

KEEP void *thread_body(void *argument)
{
	leaf_of_thread();
	return argument;
}

int main(int count, char **arguments)
{
	if (count > 1) {
		leaf_of_exec();
		return 0;
	}
	with_signals();
	with_children(arguments[0]);
	for (int i = 0; i < 3; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, thread_body, NULL))
			abort();
		pthread_join(thread, NULL);
	}
	return reboot(RB_POWER_OFF);
}
