/* What an 8042 and a PS/2 keyboard do, and or1ksim does not. It is typed "aB", CR LF, CR, "a". */
#include "driver.h"

enum { ACK = 0xfa, RESEND = 0xfe, WROTE_COMMAND = 8 };

void on_interrupt(void)
{
}

static u8 answer(void)
{
	while (!(KEYBOARD[KEYBOARD_STATUS] & 1))
		continue;
	return KEYBOARD[KEYBOARD_DATA];
}

static u8 ask(u32 offset, u8 command)
{
	KEYBOARD[offset] = command;
	return answer();
}

static u8 send(u8 command)
{
	return ask(KEYBOARD_DATA, command);
}

static void control(u8 command, u8 argument)
{
	KEYBOARD[KEYBOARD_STATUS] = command;
	CHECK(KEYBOARD[KEYBOARD_STATUS] & WROTE_COMMAND);
	KEYBOARD[KEYBOARD_DATA] = argument;
	CHECK(!(KEYBOARD[KEYBOARD_STATUS] & WROTE_COMMAND));
}

int main(void)
{
	CHECK(send(0xf5) == ACK && ask(KEYBOARD_STATUS, 0x20) == 0x65);
	CHECK(send(0xf2) == ACK && answer() == 0xab && answer() == 0x41);
	control(0x60, 0x24);
	control(0xd1, 0xdf);
	control(0xd4, 0xff);
	CHECK(KEYBOARD[KEYBOARD_STATUS] == 0x14 && ask(KEYBOARD_STATUS, 0xd0) == 0xdf);
	control(0xd2, 0x5a);
	CHECK(answer() == 0x5a);
	CHECK(send(0xf2) == ACK && answer() == 0xab && answer() == 0x83 && send(RESEND) == 0x83);
	CHECK(send(0xed) == ACK && send(7) == ACK && send(7) == RESEND);
	CHECK(send(0xf0) == ACK && send(0) == ACK && answer() == 2);
	CHECK(send(0xf4) == ACK && answer() == 0x1c && answer() == 0xf0 && answer() == 0x1c);
	CHECK(answer() == 0x12);
	CHECK(answer() == 0x32);
	CHECK(send(0xf0) == ACK && send(1) == ACK && answer() == 0xb0 && answer() == 0xaa);
	for (int press = 0; press < 2; press++) {
		CHECK(answer() == 0x1c);
		CHECK(answer() == 0x9c);
	}
	CHECK(answer() == 0x1e);
	return 0;
}
