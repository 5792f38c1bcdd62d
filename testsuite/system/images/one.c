/* An overlay. The other one has the same instructions, but for one constant between the calls. */
extern volatile int out;
void note(void);

__attribute__((section(".one.data"))) volatile int one_step = 1;

__attribute__((section(".one"))) void first(void)
{
	note();
	out += 3 + one_step;
	note();
}
