/* DMA behind direct-mapped caches of 4 KiB. STALE is 0 if the timing model has no caches. */
#include "driver.h"

#ifndef STALE
#define STALE 1
#endif

enum { CACHE_WORDS = 1024, L_JR_R9 = 0x44004800, L_ORI_R11 = 0xa9600000 };

static volatile u32 fresh[4], buffer[CACHE_WORDS + 8] __attribute__((aligned(16)));
static volatile u32 code[4] __attribute__((aligned(16)));

void on_interrupt(void)
{
}

static void overwrite(volatile u32 *line, u32 first, u32 second)
{
	fresh[0] = first;
	fresh[1] = second;
	dma_copy(ADDRESS(fresh), ADDRESS(line), 2);
}

static void data_goes_stale(u32 round)
{
	volatile u32 *line = &buffer[4];

	line[0] = line[1] = round;
	CHECK(line[0] == round);
	overwrite(line, 0x11223344, 0x55667788);
	for (u32 i = 0; i < 20; i++)
		CHECK(line[0] == (STALE ? round : 0x11223344));
	BYTES(line)[4] = 0xee;
	CHECK(line[1] == (STALE ? 0xee000000 | round : 0xee667788));

	/* Other DMA sees memory. */
	write_spr(SPR_DCBIR, ADDRESS(buffer));
	dma_copy(ADDRESS(line), ADDRESS(buffer), 2);
	CHECK(buffer[0] == 0x11223344 && buffer[1] == 0xee667788);
	CHECK(line[0] == (STALE ? round : 0x11223344));

	if (round % 2)
		write_spr(SPR_DCBIR, ADDRESS(line));
	else
		(void)line[CACHE_WORDS];
	CHECK(line[0] == 0x11223344 && line[1] == 0xee667788);
}

static u32 call_code(void)
{
	return ((u32(*)(void))code)();
}

static void code_goes_stale(u32 round)
{
	overwrite(code, L_JR_R9, L_ORI_R11 | round);
	write_spr(SPR_ICBIR, ADDRESS(code));
	CHECK(call_code() == round);
	overwrite(code, L_JR_R9, L_ORI_R11 | 0xffff);
	CHECK(call_code() == (STALE ? round : 0xffff));
	write_spr(SPR_ICBIR, ADDRESS(code));
	CHECK(call_code() == 0xffff);
}

int main(void)
{
	set_sr_bits(SR_ICE | SR_DCE);
	for (u32 round = 0; round < 100; round++) {
		data_goes_stale(round);
		code_goes_stale(round);
	}
	return 0;
}
