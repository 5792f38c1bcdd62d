/* Talks to the controller, then reports each scan code up to the release of Return. */
#include "driver.h"

enum { SEVERAL_KEYS = 30000 }; /* cycles */

static volatile u32 finished;

void on_interrupt(void)
{
	u8 code = KEYBOARD[KEYBOARD_DATA];

	report(code);
	finished |= code == 0x9c;
}

static u8 answer(void)
{
	CHECK(KEYBOARD[KEYBOARD_STATUS] & 1);
	return KEYBOARD[KEYBOARD_DATA];
}

static u8 ask(u32 offset, u8 command)
{
	KEYBOARD[offset] = command;
	return answer();
}

int main(void)
{
	CHECK(KEYBOARD[KEYBOARD_STATUS] == 0x14 && !KEYBOARD[KEYBOARD_DATA]);
	CHECK(ask(KEYBOARD_STATUS, 0xaa) == 0x55 && ask(KEYBOARD_STATUS, 0xab) == 0);
	CHECK(ask(KEYBOARD_STATUS, 0x20) == 0x65);
	CHECK(ask(KEYBOARD_DATA, 0xff) == 0xfa && answer() == 0xaa);
	CHECK(ask(KEYBOARD_DATA, 0xf5) == 0xfa && ask(KEYBOARD_STATUS, 0x20) == 0x75);
	KEYBOARD[KEYBOARD_STATUS] = 0x60;
	CHECK(ask(KEYBOARD_DATA, 0x61) == 0xfa && KEYBOARD[KEYBOARD_STATUS] == 0x10);
	CHECK(ask(KEYBOARD_DATA, 0xf5) == 0xfa && ask(KEYBOARD_DATA, 0xee) == 0xee);
	for (u32 start = now(); now() - start < SEVERAL_KEYS;)
		CHECK(KEYBOARD[KEYBOARD_STATUS] == 0x10 && !KEYBOARD[KEYBOARD_DATA]);
	CHECK(ask(KEYBOARD_DATA, 0xf4) == 0xfa);
	enable_line(KEYBOARD_LINE);
	await(&finished, 1);
	return 0;
}
