/*
 * Programs for the user land, whose threads, processes and mappings do known amounts of work.
 * The first argument chooses one. Every call of `store` makes `count` writes that cannot fault.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noipa))

enum { PAGE_BYTES = 8192, WORDS = 64 };

static const char *self;
static volatile int shared_page[PAGE_BYTES / sizeof(int)] __attribute__((aligned(PAGE_BYTES)));

static void check(int holds, const char *what)
{
	if (!holds)
		err(1, "%s", what);
}

NOT_INLINED static void store(volatile int *words, int count)
{
	for (int i = 0; i < count; i++)
		words[i % WORDS] = i;
}

NOT_INLINED static void work(int count)
{
	shared_page[0] = 0;
	store(shared_page, count);
}

static void rename_to(const char *name)
{
	check(prctl(PR_SET_NAME, name) == 0, "prctl");
}

static void reap(pid_t child)
{
	int status;

	check(child > 0 && waitpid(child, &status, 0) == child, "waitpid");
	if (status)
		errx(1, "a child ended with status %#x", status);
}

static pthread_t start_thread(const pthread_attr_t *attributes, void *(*run)(void *),
			      intptr_t argument)
{
	pthread_t thread;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	check(pthread_create(&thread, attributes, run, (void *)argument) == 0, "pthread_create");
	return thread;
}

static void exec_work(const char *count)
{
	execl(self, self, "work", count, NULL);
	_exit(1);
}

static void *write_in_turns(void *turns)
{
	char name[16];

	snprintf(name, sizeof(name), "writer-%d", (int)(intptr_t)turns);
	rename_to(name);
	for (intptr_t i = 0; i < 10 * (intptr_t)turns; i++) {
		store(shared_page, 100);
		sched_yield();
	}
	return NULL;
}

/* Three threads write 1000, 2000 and 4000 times. */
static void threads(void)
{
	pthread_t each[3];

	shared_page[0] = 0;
	for (int i = 0; i < 3; i++)
		each[i] = start_thread(NULL, write_in_turns, 1 << i);
	for (int i = 0; i < 3; i++)
		pthread_join(each[i], NULL);
	printf("threads: pid %d\n", getpid());
}

/* A child makes `count` system calls, and faults in as many pages. */
static void enter_kernel(const char *name, int count)
{
	pid_t child = fork();
	volatile char *pages;

	if (child) {
		reap(child);
		return;
	}
	pages = mmap(NULL, count * PAGE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	work(0);
	rename_to(name);
	for (int i = 0; i < count; i++) {
		syscall(SYS_getppid);
		pages[i * PAGE_BYTES] = 1;
	}
	rename_to("done");
	_exit(0);
}

static void kernel(void)
{
	enter_kernel("few", 10);
	enter_kernel("many", 30);
}

static pid_t fork_as(pid_t pid)
{
	enum { EXIT_SIGNAL = 4, SET_TID = 8, SET_TID_SIZE = 9, MEMBERS };
	uint64_t clone_args[MEMBERS] = {
		[EXIT_SIGNAL] = SIGCHLD, [SET_TID] = (uintptr_t)&pid, [SET_TID_SIZE] = 1
	};

	return (pid_t)syscall(SYS_clone3, clone_args, sizeof(clone_args));
}

static void *exec_from_thread(void *unused)
{
	work(32);
	exec_work("33");
	return unused;
}

static int exec_after_vfork(void *unused)
{
	work(41);
	exec_work("42");
	return unused != NULL;
}

/* Each step makes a number of writes of its own, under an identity that the test knows. */
static void identities(void)
{
	char stack[4096] __attribute__((aligned(16)));
	pid_t child;

	rename_to("first");
	work(11);
	rename_to("second");
	work(12);
	for (int i = 0; i < 2; i++) {
		child = fork_as(500);
		if (!child) {
			work(21 + i);
			_exit(0);
		}
		reap(child);
	}
	child = fork_as(600);
	if (!child) {
		work(31);
		start_thread(NULL, exec_from_thread, 0);
		pause();
	}
	reap(child);
	/* musl's vfork is only a fork. */
	child = clone(exec_after_vfork, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
		      NULL);
	reap(child);
	printf("identities: pid %d vfork %d\n", getpid(), child);
}

typedef void plugin_function(volatile int *words, int count);

/* Calls a plugin's function in a mapping of its file, at `place` unless that is NULL. */
static void *call_mapped(const char *path, uintptr_t offset, void *place, int count)
{
	int file = open(path, O_RDONLY);
	char *start = mmap(place, PAGE_BYTES, PROT_READ, MAP_PRIVATE, file, 0);

	check(start != MAP_FAILED && (!place || start == place), path);
	check(mprotect(start, PAGE_BYTES, PROT_READ | PROT_EXEC) == 0, "mprotect");
	((plugin_function *)(start + offset))(shared_page, count);
	munmap(start, PAGE_BYTES);
	close(file);
	return start;
}

/* Two plugins that differ in little but their names take turns at one address. */
static void mappings(void)
{
	plugin_function *function;
	Dl_info plugin;
	uintptr_t offset;
	pid_t child;

	/* Enough areas for a maple tree of three levels. */
	for (int i = 0; i < 800; i++)
		check(mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0) != MAP_FAILED,
		      "mmap");
	function = (plugin_function *)dlsym(dlopen("/lib/red.so", RTLD_NOW), "red");
	check(function && dladdr((void *)function, &plugin), "dlopen");
	offset = (uintptr_t)function - (uintptr_t)plugin.dli_fbase;
	work(0);
	function(shared_page, 100);
	call_mapped("/tmp/mounted/green.so", offset, call_mapped("/lib/red.so", offset, NULL, 200),
		    400);
	child = fork();
	if (!child) {
		work(0);
		function(shared_page, 800);
		_exit(0);
	}
	reap(child);
}

static pthread_mutex_t inheriting_lock;

static void *wait_for_lock(void *unused)
{
	rename_to("waiter");
	pthread_mutex_lock(&inheriting_lock);
	pthread_mutex_unlock(&inheriting_lock);
	return unused;
}

/* "holder" sleeps for 50 ms with a mutex that "waiter" wants, and "reader" waits for it too. */
static void waits(void)
{
	pthread_mutexattr_t attributes;
	pthread_t thread;
	int ends[2];
	pid_t child;
	char byte;

	check(pipe(ends) == 0, "pipe");
	child = fork();
	if (!child) {
		rename_to("reader");
		_exit(read(ends[0], &byte, 1) != 1);
	}
	rename_to("holder");
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&inheriting_lock, &attributes);
	pthread_mutex_lock(&inheriting_lock);
	thread = start_thread(NULL, wait_for_lock, 0);
	usleep(50000);
	pthread_mutex_unlock(&inheriting_lock);
	pthread_join(thread, NULL);
	check(write(ends[1], "", 1) == 1, "write");
	reap(child);
}

NOT_INLINED static int *allocate_kept(void)
{
	return memset(malloc(WORDS * sizeof(int) + 44), 1, WORDS * sizeof(int));
}

NOT_INLINED static int *allocate_freed(void)
{
	return memset(malloc(WORDS * sizeof(int)), 1, WORDS * sizeof(int));
}

/* One block of 300 bytes leaks. A child writes to its copy of it. */
static void heap(void)
{
	int *kept = allocate_kept(), *freed = allocate_freed();
	pid_t child;

	store(kept, 1000);
	store(freed, 2000);
	free(freed);
	child = fork();
	if (!child) {
		kept[0] = kept[WORDS - 1] = 0;
		store(kept, 4000);
		_exit(0);
	}
	reap(child); /* NOLINT(clang-analyzer-unix.Malloc) */
}

NOT_INLINED static void *fill_array(void *bytes)
{
	volatile char array[(size_t)bytes];

	rename_to((size_t)bytes > 30000 ? "deep" : "shallow");
	for (size_t i = 0; i < sizeof(array); i++)
		array[i] = 0;
	return NULL;
}

/* A thread uses 20000 bytes of a stack of 64 KiB, and the first thread uses 50000. */
static void stacks(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 65536);
	pthread_join(start_thread(&attributes, fill_array, 20000), NULL);
	fill_array((void *)50000);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} programs[] = { { "threads", threads },       { "kernel", kernel },
			 { "identities", identities }, { "mappings", mappings },
			 { "waits", waits },	       { "heap", heap },
			 { "stacks", stacks } };

	self = argv[0];
	if (argc == 3 && strcmp(argv[1], "work") == 0) {
		work((int)strtol(argv[2], NULL, 10));
		return 0;
	}
	for (size_t i = 0; argc == 2 && i < sizeof(programs) / sizeof(*programs); i++)
		if (strcmp(argv[1], programs[i].name) == 0) {
			programs[i].run();
			return 0;
		}
	errx(2, "no such program");
}
