/* Drive 0 has 1 MiB that begins with "disk". Its first two sectors are copied to 300 and 301. */
#include "driver.h"

enum { CTRL, STAT, PCTR, DATA = 0x10, ERROR, COUNT, SECTOR, LOW, HIGH, HEAD, COMMAND };
enum { CONTROL = 0x1e, LBA = 0x40, SECOND = 0x10, READY = 0x50, DRQ = 8, FAILED = 1 };
enum { READ = 0x20, WRITE = 0x30, IDENTIFY = 0xec, NATIVE_MAXIMUM = 0xf8, SECTOR_WORDS = 256 };

static volatile u32 interrupts, status;
static u16 words[2 * SECTOR_WORDS];

void on_interrupt(void)
{
	CHECK(ATA[STAT] & 1);
	status = ATA[COMMAND];
	ATA[STAT] = 0;
	interrupts++;
}

static u32 command(u32 code, u32 head, u32 place, u32 count)
{
	interrupts = 0;
	ATA[HEAD] = head;
	ATA[SECTOR] = place;
	ATA[LOW] = place >> 8;
	ATA[HIGH] = place >> 16;
	ATA[COUNT] = count;
	ATA[COMMAND] = code;
	await(&interrupts, 1);
	return status;
}

static void read_sectors(u32 count)
{
	for (u32 i = 0; i < count * SECTOR_WORDS; i++) {
		await(&interrupts, 1 + i / SECTOR_WORDS);
		CHECK(status == (READY | DRQ));
		words[i] = (u16)ATA[DATA];
	}
	CHECK(ATA[COMMAND] == READY);
}

static void identifies(void)
{
	u8 sum = 0;

	command(IDENTIFY, 0, 0, 0);
	read_sectors(1);
	for (u32 i = 0; i < SECTOR_WORDS; i++)
		sum += words[i] + (words[i] >> 8);
	CHECK(!sum && (u8)words[255] == 0xa5 && words[27] == ('O' << 8 | 'r'));
	CHECK(words[60] == 2048 && !words[61] && words[3] == 4 && words[6] == 32 && words[1] == 16);
	CHECK(words[49] & 0x100 && words[63] == 7); /* DMA is offered, as by or1ksim */
	CHECK(command(NATIVE_MAXIMUM, LBA, 0, 0) == READY && ATA[SECTOR] == 0xff && ATA[LOW] == 7);
}

static void copies(void)
{
	u32 began = now();

	command(READ, LBA, 0, 2);
	CHECK(now() - began - 400000 < 2000);
	read_sectors(2);
	CHECK(words[0] == ('d' << 8 | 'i'));
	command(WRITE, LBA, 300, 2);
	for (u32 i = 0; i < 2 * SECTOR_WORDS; i++) {
		await(&interrupts, 1 + i / SECTOR_WORDS);
		ATA[DATA] = words[i];
	}
	await(&interrupts, 3);
	CHECK(status == READY);
	words[1] = 0;
	command(READ, 1, 2 << 8 | 13, 1); /* (2 * 4 + 1) * 32 + 13 - 1 is 300 */
	read_sectors(1);
	CHECK(words[1] == ('s' << 8 | 'k'));
}

static __attribute__((noipa)) u32 time_of_access(u32 timing)
{
	u32 began;

	ATA[PCTR] = timing;
	began = now();
	(void)ATA[COUNT];
	return now() - began;
}

int main(void)
{
	CHECK(ATA[CTRL] == 1 && ATA[STAT] == 0x10000000 && ATA[PCTR] == 0x17021c06);
	ATA[CTRL] = 0x80;
	CHECK(ATA[COMMAND] == READY && ATA[ERROR] == 1 && ATA[COUNT] == 1);
	enable_line(ATA_LINE);
	identifies();
	copies();
	CHECK(command(READ, LBA, 2048, 1) == (READY | FAILED) && ATA[ERROR] == 0x10);
	CHECK(command(0x01, LBA, 0, 1) == (READY | FAILED) && ATA[ERROR] == 0x04);
	ATA[HEAD] = SECOND;
	CHECK(ATA[COMMAND] == 0);
	ATA[CONTROL] = 4;
	CHECK(ATA[CONTROL] == 0x80);
	ATA[CONTROL] = 0;
	CHECK(ATA[COMMAND] == READY);
	CHECK(time_of_access(0x0a1420) - time_of_access(0x000002) == 60);
#ifdef LINGER
	report(0);
	for (;;)
		(void)now();
#endif
	return 0;
}
