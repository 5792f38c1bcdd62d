/* What the guest drivers share. A failed check reports its line and exits with status 1. */
#ifndef DRIVERS_DRIVER_H
#define DRIVERS_DRIVER_H

#include "../../examples/board.h"

enum { SPR_DCBIR = 0x1803, SPR_ICBIR = 0x2002, SPR_TTMR = 0x5000, SPR_TTCR = 0x5001 };

static inline void report(u32 value)
{
	__asm__ volatile("l.ori r3, %0, 0\n l.nop 2" : : "r"(value) : "3");
}

static inline void check_at(int holds, u32 line)
{
	if (holds)
		return;
	report(line);
	__asm__ volatile("l.ori r3, r0, 1\n l.nop 12");
}

#define CHECK(condition) check_at((condition) != 0, __LINE__)

/* Cycles since the first call. */
static inline u32 now(void)
{
	write_spr(SPR_TTMR, 3U << 30);
	return read_spr(SPR_TTCR);
}

static inline void await(const volatile u32 *count, u32 wanted)
{
	while (*count < wanted)
		continue;
}

enum { DMA_CSR, DMA_MASK, DMA_SOURCE = 3 };
enum { CH_CSR, CH_SZ, CH_A0, CH_AM0, CH_A1, CH_AM1, CH_DESC };
enum { CH_ENABLE = 1, CH_STEP_TO = 8, CH_STEP_FROM = 0x10, CH_BUSY = 0x400, CH_DONE = 0x800 };
enum { CH_COPY = CH_ENABLE | CH_STEP_TO | CH_STEP_FROM };

static inline volatile u32 *dma_start(u32 number, u32 from, u32 to, u32 size, u32 control)
{
	volatile u32 *channel = &DMA[8 + 8 * number];

	__asm__ volatile("" : : : "memory");
	channel[CH_SZ] = size;
	channel[CH_A0] = from;
	channel[CH_A1] = to;
	channel[CH_CSR] = control;
	return channel;
}

static inline void dma_copy(u32 from, u32 to, u32 words)
{
	volatile u32 *channel = dma_start(0, from, to, words, CH_COPY);

	while (!(channel[CH_CSR] & CH_DONE))
		continue;
}

#endif
