/* Runs from chip select 0, at address 0. Chip select 1 has 64 KiB, whose own address is HOME. */
#include "driver.h"

enum { POC = 1, BA_MASK, CSC0 = 4, TMS0, CSC1, TMS1 };
enum { ON = 1, SDRAM = 0, SSRAM = 2, ASYNCHRONOUS = 4, PROTECTED = 0x100 };
enum { HOME = 0x08000000, ELSEWHERE = 0x20000000, SELECT_SHIFT = 22 - 16, LOADS = 1000 };

static volatile u32 word = 42;

void on_interrupt(void)
{
}

static __attribute__((noipa)) u32 time_of_loads(u32 address)
{
	u32 began = now();

	for (u32 i = 0; i < LOADS; i++)
		(void)*WORDS(address);
	return now() - began;
}

static u32 time_with(u32 type, u32 timing)
{
	MC[TMS1] = timing;
	MC[CSC1] = HOME >> SELECT_SHIFT | type | ON;
	return time_of_loads(HOME);
}

static void applies_timings(void)
{
	u32 base = time_with(ASYNCHRONOUS, 0x214); /* 20 + 2 cycles */

	CHECK((time_with(ASYNCHRONOUS, 0x51e) - base + LOADS / 2) / LOADS == 13);
	CHECK((time_with(SDRAM, 0x30) - time_with(SDRAM, 0x10) + LOADS / 2) / LOADS == 2);
	CHECK(time_with(SSRAM, 0xffff) < time_with(SDRAM, 0x30));
	base = time_of_loads(HOME);
	MC[TMS0] = 10;
	CHECK(time_of_loads(HOME) > base + 20 * LOADS);
}

static void moves_and_protects(void)
{
	WORDS(HOME)[1] = 5;
	MC[CSC1] = ELSEWHERE >> SELECT_SHIFT | ON;
	CHECK(WORDS(ELSEWHERE)[1] == 5 && WORDS(ELSEWHERE + 0x10000)[1] == 5);
	WORDS(ELSEWHERE)[1] = 6;
	dma_copy(ADDRESS(&word), ELSEWHERE + 8, 1);
	MC[CSC1] = HOME >> SELECT_SHIFT | PROTECTED | ON;
	WORDS(HOME)[1] = 7;
	CHECK(WORDS(HOME)[1] == 6 && WORDS(HOME)[2] == 42);
}

int main(void)
{
	CHECK(MC[POC] == 0xa && MC[CSC0] == 0x25 && MC[BA_MASK] == 0);
	CHECK(*WORDS(HOME + ADDRESS(&word)) == 42);
	MC[BA_MASK] = 0x3ff;
	applies_timings();
	moves_and_protects();
	report(0);
	MC[CSC1] = 0;
	return (int)WORDS(HOME)[1]; /* a bus error, which ends the run with status 2 */
}
