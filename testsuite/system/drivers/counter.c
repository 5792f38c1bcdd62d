/* Three times, adds 1 to the first half-word of drive 0 and reports it. */
#include "driver.h"

enum { CTRL, DATA = 0x10, COUNT = 0x12, SECTOR, HEAD = 0x16, COMMAND };
enum { LBA = 0x40, READ = 0x20, WRITE = 0x30, SECTOR_WORDS = 256, PAUSE = 1000000 };

static u16 words[SECTOR_WORDS];

void on_interrupt(void)
{
}

static void command(u32 code)
{
	ATA[HEAD] = LBA;
	ATA[SECTOR] = 0;
	ATA[COUNT] = 1;
	ATA[COMMAND] = code;
}

int main(void)
{
	ATA[CTRL] = 0x80;
	for (u32 round = 0; round < 3; round++) {
		command(READ);
		for (u32 i = 0; i < SECTOR_WORDS; i++)
			words[i] = (u16)ATA[DATA];
		words[0]++;
		command(WRITE);
		for (u32 i = 0; i < SECTOR_WORDS; i++)
			ATA[DATA] = words[i];
		report(words[0]);
		for (u32 began = now(); now() - began < PAUSE;)
			continue;
	}
	return 0;
}
