/* Raises pin 8 as a request, and expects the host to raise pin 0 and then to clock in 0x55. */
#include "driver.h"

enum { IN, OUT, OE, INTE, PTRIG, AUX, CTRL, INTS };
enum { EXTERNAL_CLOCK = 1, INTERRUPTS_ON = 4, INTERRUPTED = 8 };

static volatile u32 interrupts, pins;

void on_interrupt(void)
{
	CHECK(GPIO[CTRL] & INTERRUPTED);
	pins = GPIO[INTS];
	GPIO[INTS] = 0;
	interrupts++;
}

int main(void)
{
	GPIO[OUT] = 0x200;
	CHECK(GPIO[OUT] == 0x200 && !GPIO[IN]);
	GPIO[OE] = 0x300;
	GPIO[INTE] = 0x201;
	GPIO[PTRIG] = 0x001;
	GPIO[CTRL] = INTERRUPTS_ON;
	enable_line(GPIO_LINE);

	GPIO[OUT] = 0x200;
	CHECK(GPIO[IN] == 0x200 && !interrupts);
	GPIO[OUT] = 0x100;
	await(&interrupts, 1);
	CHECK(pins == 0x200);

	await(&interrupts, 2);
	CHECK(pins == 0x001 && GPIO[IN] == 0x101);
	GPIO[OUT] = 0;
	GPIO[CTRL] = EXTERNAL_CLOCK;
	while (GPIO[IN] == 0x001)
		continue;
	CHECK(GPIO[IN] == 0x55);
	return 0;
}
