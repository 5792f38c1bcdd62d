/* An overlay. The other one has the same instructions, but for one constant between the calls. */
extern volatile int out;
void note(void);

__attribute__((section(".two.data"))) volatile int two_step = 1;

__attribute__((section(".two"))) void second(void)
{
	note();
	out += 100 + two_step;
	note();
}
