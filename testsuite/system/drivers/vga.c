/* Shows frames of 3 by 2 pixels, in each format and from each bank. */
#include "driver.h"

enum { ON_FRAME = 2, ON_LINE = 4, ON_SWITCH = 8, SWITCH_FRAME = 0x20, SWITCH_PALETTE = 0x40 };
enum { BUS_ERROR = 1, FRAME_ENDED = 0x10, LINE_ENDED = 0x20, SWITCHED = 0x40, BANKS = 3 << 16 };
enum { DEPTH_SHIFT = 9, LINES = 10, FRAME_CYCLES = 100000 };

static const u32 first[6] = { 0x01f81f02, 0x03040506 }, second[6] = { 0x02000000 };
static volatile u32 interrupts, status;

void on_interrupt(void)
{
	status = VGA[VGA_STAT];
	VGA[VGA_STAT] = status;
	interrupts++;
}

static void show(u32 control, u32 count)
{
	VGA[VGA_STAT] = 0xff;
	interrupts = 0;
	VGA[VGA_CTRL] = VGA_ON | control;
	await(&interrupts, count);
}

int main(void)
{
	u32 began = now();

	VGA[VGA_HTIM] = 0x10100002;
	VGA[VGA_VTIM] = 0x01010001;
	VGA[VGA_HVLEN] = 50 << 16 | (LINES - 1);
	VGA[VGA_VBARA] = ADDRESS(first);
	VGA[VGA_VBARB] = ADDRESS(second);
	VGA[VGA_PALETTE + 1] = 0xff123456;
	VGA[VGA_PALETTE + 256 + 2] = 0xabcdef;
	CHECK(VGA[VGA_PALETTE + 1] == 0x123456);
	enable_line(VGA_LINE);
	for (u32 depth = 0; depth < 4; depth++)
		show(ON_FRAME | depth << DEPTH_SHIFT, 1);
	CHECK(status & FRAME_ENDED && now() - began - 4 * FRAME_CYCLES < 2000);

	show(VGA_PSEUDO_COLOUR | ON_SWITCH | SWITCH_FRAME | SWITCH_PALETTE, 1);
	CHECK(status & SWITCHED && (status & BANKS) == BANKS && !(VGA[VGA_CTRL] & SWITCH_FRAME));
	began = now();
	show(VGA_PSEUDO_COLOUR | ON_LINE, LINES + 1);
	CHECK(status & LINE_ENDED && now() - began - FRAME_CYCLES < 2 * FRAME_CYCLES / LINES);

	VGA[VGA_VBARB] = 0x70000000;
	show(0, 1);
	CHECK(status & BUS_ERROR);
	VGA[VGA_CTRL] = 0;
	return 0;
}
