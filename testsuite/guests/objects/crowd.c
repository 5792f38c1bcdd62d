/* TASKS cooperative tasks in free memory, which all run the same code for ROUNDS turns each. */
enum { ROUNDS = 3, STACK_BYTES = 256, FRAME_WORDS = 32, LINK_REGISTER = 9 };

void push_and_swap(unsigned **from, unsigned *to);

static unsigned *home, **running;
static volatile unsigned work;

__attribute__((noipa)) void yield(void)
{
	push_and_swap(running, home);
	work++;
}

void body(void)
{
	for (;;)
		yield();
}

int main(void)
{
	unsigned **saved = (unsigned **)0x80000;

	for (unsigned i = 0; i < TASKS; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the stacks are in free memory */
		saved[i] = (unsigned *)(0x100000 + (i + 1) * STACK_BYTES) - FRAME_WORDS;
		saved[i][LINK_REGISTER] = (unsigned)body;
	}
	for (unsigned round = 0; round <= ROUNDS; round++)
		for (running = saved; running < saved + TASKS; running++)
			push_and_swap(&home, *running);
	return 0;
}
