/* At -O2 GCC makes mix.constprop.0, and splits slow.part.0 off slow. */
volatile int sum;

static __attribute__((noinline)) void mix(int n, int scale)
{
	while (n--)
		sum = n * scale;
}

#define TIMES_4(x) x x x x

int slow(int n)
{
	if (__builtin_expect(n < 5, 1))
		return 0;
	TIMES_4(TIMES_4(TIMES_4(sum = 1;)))
	return sum;
}

int (*volatile indirect)(int) = slow;

int main(void)
{
	mix(sum + 10, 3);
	mix(sum + 2, 3);
	indirect(1);
	indirect(9);
	return slow(sum) + slow(sum + 1);
}
