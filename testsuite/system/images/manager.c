/* Runs overlay .one twice and .two five times, and then .two from within .one. */
volatile int out, nested;
void first(void), second(void);
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker names them */
extern int __load_start_one[], __load_stop_one[], __load_start_two[], __load_stop_two[];

static void bring(const int *from, const int *end)
{
	for (volatile int *to = (int *)0x40000; from < end;)
		*to++ = *from++;
}

void note(void)
{
	if (!nested)
		return;
	nested = 0;
	bring(__load_start_two, __load_stop_two);
	second();
	bring(__load_start_one, __load_stop_one);
}

int main(void)
{
	for (int i = 0; i < 2; i++) {
		bring(__load_start_one, __load_stop_one);
		first();
	}
	for (int i = 0; i < 5; i++) {
		bring(__load_start_two, __load_stop_two);
		second();
	}
	bring(__load_start_one, __load_stop_one);
	nested = 1;
	first();
	return 0;
}
