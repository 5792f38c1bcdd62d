/* What the RTL and the standard do, and or1ksim does not. Drive 0 has 1 MiB; there is no drive 1.
 */
#include "driver.h"

enum { CTRL, STAT, PCTR, PFTR0, DATA = 0x10, ERROR, COUNT, SECTOR, LOW, HIGH, HEAD, COMMAND };
enum { CONTROL = 0x1e, NO_INTERRUPTS = 2, LBA = 0x40, SECOND = 0x10 };
enum { BUSY = 0x80, READY = 0x50, DRQ = 8, FAILED = 1, SECTOR_WORDS = 256 };
enum { LONGEST_SEEK = 500000 }; /* cycles */

#define HALF(number) (((volatile u16 *)&ATA[number])[1])

void on_interrupt(void)
{
}

static u32 line(void)
{
	CHECK((read_spr(SPR_PICSR) >> ATA_LINE & 1) == (ATA[STAT] & 1));
	return ATA[STAT] & 1;
}

static void wait(void)
{
	for (u32 began = now(); now() - began < LONGEST_SEEK;)
		continue;
}

static void give(u32 code, u32 place, u32 count)
{
	ATA[HEAD] = LBA;
	ATA[SECTOR] = place;
	ATA[LOW] = place >> 8;
	ATA[COUNT] = count;
	ATA[STAT] = 0;
	ATA[COMMAND] = code;
}

static u32 run(u32 code, u32 place, u32 count)
{
	give(code, place, count);
	CHECK(ATA[CONTROL] == BUSY && !line());
	while (ATA[CONTROL] & BUSY)
		continue;
	return ATA[COMMAND];
}

static void offers_no_dma(void)
{
	CHECK(run(0xec, 0, 0) == (READY | DRQ));
	for (u32 i = 0; i < SECTOR_WORDS; i++) {
		u32 word = HALF(DATA);

		CHECK((i != 49 || word == 0xa00) && (i != 63 || !word));
	}
}

static void latches_intrq(void)
{
	give(0xe7, 0, 0);
	wait();
	CHECK(line() && ATA[COMMAND] == READY && line());
	ATA[STAT] = 0;
	CHECK(!line());

	ATA[CONTROL] = NO_INTERRUPTS;
	give(0xe7, 0, 0);
	wait();
	CHECK(!line());
	ATA[CONTROL] = 0;
	CHECK(line());

	ATA[CONTROL] = NO_INTERRUPTS;
	CHECK(run(0xe7, 0, 0) == READY);
	ATA[CONTROL] = 0;
	wait();
	CHECK(!line());
}

static void transfers_half_words(void)
{
	give(0xc5, 7, 1);
	wait();
	CHECK(!line() && HALF(COMMAND) == (READY | DRQ));
	for (u32 i = 0; i < SECTOR_WORDS; i++)
		HALF(DATA) = (u16)(0x100 + i);
	wait();
	CHECK(line() && run(0x21, 7, 1) == (READY | DRQ));
	for (u32 i = 0; i < SECTOR_WORDS; i++)
		CHECK(HALF(DATA) == 0x100 + i);
}

static void has_the_usual_commands(void)
{
	CHECK(run(0x40, 2040, 8) == READY && ATA[SECTOR] == 0xff);
	CHECK(run(0x41, 2040, 9) == (READY | FAILED) && ATA[ERROR] == 0x10 && ATA[COUNT] == 1);
	CHECK(run(0x70, 5, 0) == READY && run(0x70, 2048, 0) == (READY | FAILED));
	CHECK(run(0xc6, 0, 1) == READY && run(0xc6, 0, 2) == (READY | FAILED));
	CHECK(run(0xe0, 0, 1) == READY && run(0xe5, 0, 1) == READY && ATA[COUNT] == 0);
	CHECK(run(0x10, 0, 1) == READY && run(0xe5, 0, 1) == READY && ATA[COUNT] == 0xff);
}

static void answers_for_drive_1(void)
{
	ATA[HEAD] = SECOND;
	ATA[COUNT] = 0x55;
	CHECK(ATA[COUNT] == 0x55 && ATA[HEAD] == SECOND && ATA[COMMAND] == 0);
	ATA[COMMAND] = 0x90;
	CHECK(ATA[ERROR] == 1 && ATA[COMMAND] == READY && ATA[COUNT] == 1 && ATA[HEAD] == 0);
}

int main(void)
{
	ATA[CTRL] = 0x12340080;
	CHECK(ATA[CTRL] == 0x12340080 && ATA[PFTR0] == 0x17021c06);
	offers_no_dma();
	latches_intrq();
	transfers_half_words();
	has_the_usual_commands();
	answers_for_drive_1();
	report(0);
	return HALF(PCTR); /* a bus error, which ends the run with status 2 */
}
