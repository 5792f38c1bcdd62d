/* The S29GL256N's identity, unlock bypass, erasing of several sectors, and aborted buffers. */
#include "driver.h"

#define FLASH HALVES(0xf0000000)

enum { SECTOR = 0x10000 /* half-words */, ABORTED = 2, ERASE_BEGUN = 8, TOGGLE = 0x40 };

void on_interrupt(void)
{
}

static void command(u32 address, u16 code)
{
	FLASH[0x555] = 0xaa;
	FLASH[0x2aa] = 0x55;
	FLASH[address] = code;
}

static int toggles(void)
{
	u16 before = FLASH[0];

	return (FLASH[0] ^ before) & TOGGLE;
}

static void programs_in_bypass(void)
{
	command(0x555, 0x20);
	for (u32 i = 0; i < 4; i++) {
		FLASH[0] = 0xa0;
		FLASH[i * SECTOR] = 0x30;
	}
	FLASH[0] = 0x90;
	FLASH[0] = 0;
	FLASH[0] = 0xa0;
	FLASH[1] = 0;
	CHECK(FLASH[0] == 0x30 && FLASH[3 * SECTOR] == 0x30 && FLASH[1] == 0xffff);
}

static void erases_several_sectors(void)
{
	command(0x555, 0x80);
	command(0, 0x30);
	CHECK(!(FLASH[0] & ERASE_BEGUN));
	FLASH[2 * SECTOR] = 0x30;
	while (!(FLASH[0] & ERASE_BEGUN))
		continue;
	CHECK(toggles());
	FLASH[3 * SECTOR] = 0x30;
	while (toggles())
		continue;
	CHECK(FLASH[0] == 0xffff && FLASH[2 * SECTOR] == 0xffff);
	CHECK(FLASH[SECTOR] == 0x30 && FLASH[3 * SECTOR] == 0x30);
}

static void aborts(u16 count, u32 first, u32 second, u16 confirmation)
{
	command(0, 0x25);
	FLASH[0] = count;
	FLASH[first] = 0x1111;
	FLASH[second] = 0x2222;
	FLASH[0] = confirmation;
	FLASH[0] = 0xf0;
	CHECK(toggles() && FLASH[0] & ABORTED);
	command(0x555, 0xf0);
	CHECK(!toggles() && FLASH[first] == 0xffff && FLASH[second] == 0xffff);
}

int main(void)
{
	command(0x555, 0x90);
	CHECK(FLASH[0] == 1 && FLASH[1] == 0x227e && FLASH[0xe] == 0x2222 && FLASH[0xf] == 0x2201);
	FLASH[0] = 0xf0;
	programs_in_bypass();
	erases_several_sectors();
	aborts(32, 4, 5, 0x29);
	aborts(1, 31, 32, 0x29);
	aborts(1, SECTOR + 4, SECTOR + 5, 0x29);
	aborts(1, 4, 5, 0x28);
	return 0;
}
