#include "driver.h"

enum { RESTART = 0x40, LIST = 0x80, WRITE_BACK = 0x100, STOP = 0x200 };
enum { ERROR = 0x1000, URGENT = 7 << 13, ON_ERROR = 1 << 17, ON_DONE = 1 << 18 };
enum { ON_CHUNK = 1 << 19, FLAG_SHIFT = 3, STEP_BOTH = 3 << 18, LAST = 1 << 20 };
enum { COUNT = 1000 };

static volatile u32 from[COUNT] __attribute__((aligned(16))), to[COUNT + 1];
static volatile u32 interrupts, sources, first_source;

void on_interrupt(void)
{
	sources = DMA[DMA_SOURCE];
	if (!interrupts++)
		first_source = sources;
}

static volatile u32 *start(u32 number, u32 size, u32 control)
{
	interrupts = 0;
	return dma_start(number, ADDRESS(from), ADDRESS(to), size, control);
}

static void copies_a_word_a_cycle(void)
{
	u32 began = now();
	volatile u32 *channel = start(30, COUNT, CH_COPY | ON_DONE);

	CHECK(channel[CH_CSR] & CH_BUSY && !to[COUNT - 1]);
	await(&interrupts, 1);
	CHECK(now() - began - COUNT < 400);
	CHECK(sources == 1 << 30 && !DMA[DMA_SOURCE]);
	CHECK(channel[CH_CSR] ==
	      ((CH_COPY & ~CH_ENABLE) | CH_DONE | ON_DONE | ON_DONE << FLAG_SHIFT));
	CHECK(!(channel[CH_CSR] & ON_DONE << FLAG_SHIFT));
	for (u32 i = 0; i < COUNT; i++)
		CHECK(to[i] == i + 1);
	CHECK(!to[COUNT]);
}

static void wraps_within_the_mask(void)
{
	DMA[16 + CH_AM0] = 0xc;
	start(1, 6, CH_COPY | ON_DONE);
	await(&interrupts, 1);
	CHECK(to[3] == 4 && to[4] == 1 && to[5] == 2 && to[6] == 7);
}

static void follows_descriptors(void)
{
	static volatile u32 list[2][4];

	for (u32 i = 0; i < 2; i++) {
		list[i][0] = STEP_BOTH | (i ? LAST : 0) | 2;
		list[i][1] = ADDRESS(&from[100 + 100 * i]);
		list[i][2] = ADDRESS(&to[2 - 2 * i]);
		list[i][3] = ADDRESS(list[1]);
	}
	DMA[8 + CH_DESC] = ADDRESS(list);
	start(0, 0, CH_ENABLE | LIST | WRITE_BACK | ON_DONE);
	await(&interrupts, 1);
	CHECK(to[0] == 201 && to[1] == 202 && to[2] == 101 && to[3] == 102);
	CHECK(list[0][0] == STEP_BOTH && list[1][0] == (STEP_BOTH | LAST));
}

static void survives_mistakes(void)
{
	volatile u32 *channel = start(0, 0, CH_COPY | ON_DONE);

	await(&interrupts, 1);
	dma_start(0, 0x70000000, ADDRESS(to), 4, CH_COPY | ON_ERROR);
	await(&interrupts, 2);
	CHECK((channel[CH_CSR] & (ERROR | CH_BUSY | CH_DONE)) == ERROR);
}

static void restarts_until_stopped(void)
{
	volatile u32 *channel = start(0, COUNT, CH_COPY | RESTART | ON_DONE);

	await(&interrupts, 3);
	CHECK(channel[CH_CSR] & CH_BUSY);
	channel[CH_CSR] = CH_COPY | STOP;
	CHECK((channel[CH_CSR] & (ERROR | CH_BUSY | CH_ENABLE)) == ERROR);
	start(0, 500 << 16 | COUNT, CH_COPY | ON_CHUNK);
	await(&interrupts, 2);
}

static void pauses_and_heeds_priority(void)
{
	DMA[DMA_CSR] = 1;
	start(2, 500, CH_COPY | ON_DONE);
	start(3, COUNT, CH_COPY | ON_DONE | URGENT);
	for (u32 began = now(); now() - began < 2 * COUNT;)
		CHECK(!interrupts);
	DMA[DMA_CSR] = 0;
	await(&interrupts, 2);
	CHECK(first_source == 1 << 3 && sources == 1 << 2);
}

int main(void)
{
	for (u32 i = 0; i < COUNT; i++)
		from[i] = i + 1;
	DMA[DMA_MASK] = 0x7fffffff;
	set_sr_bits(SR_ICE);
	enable_line(DMA_LINE);
	copies_a_word_a_cycle();
	wraps_within_the_mask();
	follows_descriptors();
	survives_mistakes();
	restarts_until_stopped();
	pauses_and_heeds_priority();
	return 0;
}
