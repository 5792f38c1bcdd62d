/*
 * Frames whose size is known only at run time. Each task reports how far below its stack's top its
 * array began. The last one leaves such frames by a long jump.
 */
#define KEEP __attribute__((noipa))

void swap(unsigned *from, unsigned *to);
void report(unsigned value);

static unsigned home[32], away[32], landing[32];
static char *top;

KEEP void with_array(unsigned size)
{
	for (unsigned i = 0; i < 3; i++) {
		volatile char bytes[size];

		bytes[0] = 1;
		if (i == 1)
			report(top - bytes);
	}
}

/* Nothing here is reached through r1 once it has moved. */
KEEP unsigned in_leaf(unsigned size)
{
	volatile char *bytes = __builtin_alloca(size);

	bytes[0] = 1;
	return top - bytes;
}

KEEP void descend(unsigned levels)
{
	volatile char *bytes = __builtin_alloca(levels + 500);

	bytes[0] = 1;
	if (levels)
		descend(levels - 1);
	else
		swap(away, landing);
	bytes[0] = 2;
}

KEEP void after_jump(void)
{
}

KEEP void array_task(void)
{
	with_array(50000);
	swap(away, home);
}

KEEP void leaf_task(void)
{
	report(in_leaf(30000));
	swap(away, home);
}

KEEP void jump_task(void)
{
	static volatile unsigned visits, size = 1000;

	swap(landing, landing);
	if (!visits++) {
		*(volatile char *)__builtin_alloca(size) = 1;
		descend(4);
	}
	after_jump();
	swap(away, home);
}

static void run(void (*task)(void), unsigned address)
{
	static unsigned start[32];

	top = (char *)address; /* NOLINT(performance-no-int-to-ptr) */
	start[1] = address;
	start[9] = (unsigned)task;
	swap(home, start);
}

int main(void)
{
	run(array_task, 0x100000);
	run(leaf_task, 0x200000);
	run(jump_task, 0x300000);
	return 0;
}
