/* The RTL's status flags and cursor registers. */
#include "driver.h"

enum { FRAME_ENDED = 0x10, SWITCHES = 0xc0, BANKS = 3 << 16, C0XY = 0x30 / 4, C1BAR = 0x74 / 4 };

void on_interrupt(void)
{
}

int main(void)
{
	VGA[C0XY] = 0x12345678;
	VGA[C1BAR] = ~0U;
	CHECK(VGA[C0XY] == 0x12345678 && VGA[C1BAR] == 0xfffff800 && !VGA[C0XY + 1]);
	VGA[VGA_CTRL] = VGA_ON;
	while (!(VGA[VGA_STAT] & FRAME_ENDED))
		continue;
	CHECK((VGA[VGA_STAT] & (SWITCHES | BANKS)) == SWITCHES);
	VGA[VGA_STAT] = 0;
	CHECK(VGA[VGA_STAT] & FRAME_ENDED);
	VGA[VGA_STAT] = FRAME_ENDED;
	CHECK((VGA[VGA_STAT] & (FRAME_ENDED | SWITCHES)) == SWITCHES);
	return 0;
}
