/* For the console to look at. The tests find their lines by the comments. */
enum colour { RED, GREEN = 5, BLUE = -2 };

struct shape {
	const char *name;
	short corners[3][2];
	enum colour colour;
	unsigned visible : 1;
	int depth : 5;
	struct shape *next;
	float area;
};

struct shape square = { "square", { { 1, 2 }, { 3, -4 } }, BLUE, 1, -3, 0, 2.5F };
struct shape triangle = { .name = "triangle", .colour = GREEN, .next = &square };
int table[8], canary = 77;
long long wide = -5000000000;
volatile int sink;

static inline __attribute__((always_inline)) void emit(int value)
{
	sink = value; /* emit */
	sink = value + 1;
}

__attribute__((noinline)) int factorial(int n)
{
	if (n < 2)
		return 1;	     /* base */
	sink = n * factorial(n - 1); /* recurse */
	return sink;
}

__attribute__((noinline)) void fill(int *to, int count)
{
	for (int i = 0; i < count; i++)
		to[i] = i * i; /* store */
	sink = count;	       /* filled */
}

int main(void)
{
	fill(table, 8);	     /* first */
	sink = factorial(5); /* second */
	emit(sink);	     /* third */
	fill(&canary, 1);    /* fourth */
	return 3;
}
