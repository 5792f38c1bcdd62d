/* The image begins with "boot". Leaves a function that returns 7 in the second sector. */
#include "driver.h"

#define FLASH HALVES(0xf0000000)

enum { SECTOR = 0x10000 /* half-words */, TOGGLE = 0x40 };

static u32 polls;

void on_interrupt(void)
{
}

static void command(u32 address, u16 code)
{
	FLASH[0x555] = 0xaa;
	FLASH[0x2aa] = 0x55;
	FLASH[address] = code;
}

static void await_end(u32 address)
{
	for (u16 before = FLASH[address]; (FLASH[address] ^ before) & TOGGLE; polls++)
		before = FLASH[address];
}

static void program(u32 address, u16 word)
{
	command(0x555, 0xa0);
	FLASH[address] = word;
	await_end(address);
}

static void erase(u32 address, u16 code)
{
	command(0x555, 0x80);
	command(address, code);
	await_end(address);
}

static void write_routine(u16 result)
{
	erase(SECTOR + 77, 0x30);
	command(SECTOR, 0x25);
	FLASH[SECTOR] = 3;
	FLASH[SECTOR] = 0x4400; /* l.jr r9 */
	FLASH[SECTOR + 1] = 0x4800;
	FLASH[SECTOR + 2] = 0xa960; /* l.ori r11, r0, result */
	FLASH[SECTOR + 3] = result;
	FLASH[SECTOR] = 0x29;
	await_end(SECTOR);
}

static u32 call_routine(void)
{
	return ((u32(*)(void))(FLASH + SECTOR))();
}

static void install(u16 result)
{
	write_routine(result);
	for (u32 i = 0; i < 100; i++)
		CHECK(call_routine() == result);
}

static void describes_itself(void)
{
	FLASH[0x55] = 0x98;
	CHECK(FLASH[0x10] == 'Q' && FLASH[0x12] == 'Y' && FLASH[0x27] == 24);
	CHECK(FLASH[0x2d] == 127 && FLASH[0x30] == 2 && FLASH[0x40] == 'P' && FLASH[0x50] == 1);
	FLASH[0] = 0xf0;
	command(0x555, 0x90);
	CHECK(FLASH[0] == 1 && FLASH[1] == 0x7e && FLASH[0xe] == 0x21);
	FLASH[0] = 0xf0;
}

int main(void)
{
	CHECK(FLASH[1] == ('o' << 8 | 't') && FLASH[2] == 0xffff);
	describes_itself();
	FLASH[1] = 0;
	CHECK(FLASH[1] == ('o' << 8 | 't'));
	program(SECTOR - 1, 0x1234);
	program(2 * SECTOR - 1, 0x5678);
	program(2 * SECTOR, 0x9abc);
	program(2 * SECTOR, 0x0ff0);
	install(5);
	CHECK(FLASH[SECTOR - 1] == 0x1234 && FLASH[2 * SECTOR - 1] == 0xffff);
	CHECK(FLASH[2 * SECTOR] == 0x0ab0);
	erase(0x555, 0x10);
	CHECK(FLASH[0] == 0xffff && FLASH[2 * SECTOR] == 0xffff);
	install(7);
#ifdef CACHED
	set_sr_bits(SR_ICE);
	CHECK(call_routine() == 7);
	write_routine(9);
	CHECK(call_routine() == 7);
	write_spr(SPR_ICBIR, ADDRESS(FLASH + SECTOR));
	CHECK(call_routine() == 9);
#endif
	report(polls != 0);
#ifdef LINGER
	for (;;)
		(void)now();
#endif
	return 0;
}
