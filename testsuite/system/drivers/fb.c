/* Shows a frame that wraps around its 512 KiB, then the same under the camera's. */
#include "driver.h"

enum { CTRL, BUFADDR, CAMBUFADDR, CAMPOS, PALETTE = 0x400 / 4 };
enum { BLOCK = 0x100000, BLOCK_END = 0x180000, CAMERA = 0x200000 };

void on_interrupt(void)
{
}

static void await_refresh(void)
{
	u32 before = FB[CTRL] >> 24 & 0x7f;

	while ((FB[CTRL] >> 24 & 0x7f) == before)
		continue;
}

int main(void)
{
	CHECK(FB[CTRL] == 0x80000000 && FB[PALETTE + 3] == 0x030303);
	FB[PALETTE + 1] = 0xf800;
	FB[PALETTE + 2] = 0x07e0;
	BYTES(BLOCK_END)[-640] = 1;
	BYTES(BLOCK)[0] = 2;
	FB[BUFADDR] = BLOCK_END - 640;
	await_refresh();
	FB[CTRL] = 1;
	await_refresh();
	CHECK(FB[CTRL] == 0x02000001);
	WORDS(CAMERA)[0] = 0x001fffff;
	FB[CAMBUFADDR] = CAMERA;
	FB[CAMPOS] = 400 * 640 + 600;
	FB[CTRL] = 3;
	return 0;
}
