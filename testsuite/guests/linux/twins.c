/*
 * Built as several static programs with code and data at the same addresses. NAME ends the names of
 * each one's own symbols, and STEP makes its code differ. With RUNS, it is the /init that runs
 * them.
 */
#include "system.h"

#define JOIN(a, b) a##_##b
#define JOINED(a, b) JOIN(a, b)
#define OWN(name) JOINED(name, NAME)
#define FUNCTION __attribute__((noipa))
#define ON_OWN_PAGE __attribute__((noipa, aligned(8192)))

enum { SIGCHLD = 17 };

#ifdef RUNS
static void run(const char *path)
{
	const char *arguments[] = { path, 0 };

	if (!CALL(clone, SIGCHLD))
		REQUIRE(!CALL(execve, (long)path, (long)arguments, (long)(arguments + 1)));
	CALL(wait4, -1);
}

void init_main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		run(argv[i]);
}
#else
static volatile struct {
	int rounds, sum;
} OWN(tally);

static char pool[4096];
static unsigned long used;

FUNCTION void *malloc(unsigned long size)
{
	used += size;
	return pool + used - size;
}

FUNCTION void free(void *block)
{
	(void)block;
}

static FUNCTION void OWN(leaf)(volatile int *to, int rounds)
{
	for (int i = 0; i < rounds; i++)
		*to = STEP;
}

static FUNCTION int OWN(deep)(int levels)
{
	volatile int frame[250];

	frame[0] = levels;
	return levels ? OWN(deep)(levels - 1) + frame[0] : 0;
}

static ON_OWN_PAGE void OWN(work)(void)
{
	int *kept = malloc(512), *freed = malloc(256);

	OWN(leaf)(&OWN(tally).sum, 1000 * STEP);
	OWN(leaf)(kept, 100 * STEP);
	free(freed);
	OWN(deep)(9);
}

ON_OWN_PAGE void init_main(int argc, char **argv)
{
	(void)argc;
	(void)argv;
	OWN(work)();
	CALL(exit, 0);
}
#endif
