/* Calls and coverage that can be counted from the text. The tests find lines by their comments. */
#define APART __attribute__((noipa))

static volatile int sink;

static inline __attribute__((always_inline)) void note(int value)
{
	sink = value; /* inlined */
}

APART static void leaf(int value)
{
	sink = value; /* leaf */
}

APART static int fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

APART static void unused(void)
{
	sink = -1; /* unused */
}

APART static void pick(int which)
{
	switch (which) {
	case 0:
		leaf(10);
		break;
	case 1:
		sink = 11;
		break;
	case 2:
		sink += 12;
		break;
	case 3:
		sink ^= 13;
		break;
	case 4:
		sink |= 14;
		break;
	default:
		unused(); /* never */
	}
}

APART static void loop(void (*action)(int))
{
	for (int i = 0; i < 10; i++) { /* ten times */
		note(i);
		if (i >= 7) /* three of ten */
			action(i);
	}
}

int main(void)
{
	loop(leaf);
	for (int i = 0; i < 5; i++)
		pick(i);
	return fib(10) - 55;
}
