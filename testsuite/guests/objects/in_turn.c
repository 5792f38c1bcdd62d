/* Three tasks that run in turn on one heap block, then two on local variables of main. */
#define KEEP __attribute__((noipa))

void swap(unsigned *from, unsigned *to);

static unsigned home[32], contexts[2][32], *running;
static char arena[2048] __attribute__((aligned(8)));
static volatile unsigned work;

KEEP void *malloc(unsigned long size)
{
	return arena + sizeof(arena) - size;
}

KEEP void free(void *block)
{
	work = block != 0;
}

KEEP void count(unsigned times)
{
	for (volatile unsigned i = 0; i < times; i++)
		work = 0;
#ifdef STUCK
	while (times == STUCK && !work)
		;
#endif
	swap(running, home);
}

#define TASK(name, times)             \
	KEEP void name(void)          \
	{                             \
		for (;;)              \
			count(times); \
	}

TASK(first, 10)
TASK(second, 20)
TASK(third, 30)
TASK(ping, 100)
TASK(pong, 200)

static void prepare(unsigned *context, void (*task)(void), const char *top)
{
	context[1] = (unsigned)top;
	context[9] = (unsigned)task;
}

static void resume(unsigned *context)
{
	running = context;
	swap(home, context);
}

static void spawn(void (*task)(void))
{
	char *stack = malloc(1024);

	prepare(contexts[0], task, stack + 1024);
	resume(contexts[0]);
	free(stack);
}

int main(void)
{
	char stacks[2][320] __attribute__((aligned(8)));

	spawn(first);
	spawn(second);
	spawn(third);
	prepare(contexts[0], ping, stacks[0] + sizeof(stacks[0]));
	prepare(contexts[1], pong, stacks[1] + sizeof(stacks[1]));
	for (unsigned i = 0; i < 4; i++)
		resume(contexts[i % 2]);
	return 0;
}
