/* Guests that time steers in some way. -DGUEST names one of the functions at the end. */
#include "kernel.h"

#ifndef GUEST
#define GUEST contention
#endif

enum { ROUNDS = 200, PERIOD = 40000, PMR_DOZE = 0x10, CONTINUOUS = 3 << 30 };
enum { UART_STATUS = 5, TRANSMITTER_EMPTY = 0x20 };

uint32_t table[2048], seed;

/* The same instructions each time, on other parts of the table. */
SEPARATE static void work(void)
{
	uint32_t at = seed++;

	for (int i = 0; i < 400; i++) {
		at = at * 1103515245 + 12345;
		table[at >> 21] += at;
	}
}

SEPARATE static uint32_t now(void)
{
	return spr_read(SPR_TTCR);
}

SEPARATE static void spin(void)
{
	for (;;)
		for (volatile int i = 0; i < 20; i++)
			continue;
}

static void work_for_ever(void)
{
	for (;;)
		work();
}

static volatile uint32_t is_busy, finished;

/* Code that runs only if a tick has come at one point of another task. */
#define RARE_PATH(name)                                        \
	SEPARATE static void name(void)                        \
	{                                                      \
		__asm__ volatile(".rept 200\n l.nop\n .endr"); \
	}
RARE_PATH(rare_1)
RARE_PATH(rare_2)
RARE_PATH(rare_3)
RARE_PATH(rare_4)

static void contend(void)
{
	static void (*const rare[])(void) = { rare_1, rare_2, rare_3, rare_4 };

	for (uint32_t i = 0; i < ROUNDS; i++) {
		work();
		if (is_busy)
			rare[i % 4]();
		is_busy = 1;
		for (volatile int j = 0; j < 4; j++)
			continue;
		is_busy = 0;
	}
	finished++;
}

static void contend_and_end(void)
{
	contend();
	delay(1 << 30);
}

/* These end once their work is done. */

void contention(void)
{
	spawn(contend_and_end);
	start_ticks();
	contend();
	while (finished < 2)
		yield();
}

void counted_delays(void)
{
	start_ticks();
	for (int i = 0; i < ROUNDS; i++) {
		work();
		for (volatile int j = 0; j < 3000; j++)
			continue;
	}
}

void timed_delays(void)
{
	spr_write(SPR_TTMR, CONTINUOUS);
	for (int i = 0; i < ROUNDS; i++) {
		work();
		for (uint32_t start = now(); now() - start < PERIOD / 2;)
			continue;
	}
}

void timestamps(void)
{
	spr_write(SPR_TTMR, CONTINUOUS);
	for (int i = 0; i < ROUNDS; i++) {
		work();
		table[i] = now();
	}
}

SEPARATE static void put(const char *text)
{
	for (; *text; *uart = (uint8_t)*text++)
		while (!(uart[UART_STATUS] & TRANSMITTER_EMPTY))
			continue;
}

void messages(void)
{
	open_uart(200);
	put("Starting.\n");
	for (int i = 0; i < ROUNDS; i++)
		work();
	put("The work is done.\n");
}

/* These end at a certain time, however fast they work. */

void deadlines(void)
{
	spr_write(SPR_TTMR, CONTINUOUS);
	for (uint32_t i = 1; i <= ROUNDS; i++) {
		work();
		while (now() < i * PERIOD)
			continue;
	}
}

void progress_dots(void)
{
	open_uart(200);
	for (int i = 0; i < ROUNDS; i++) {
		work();
		put(".");
	}
}

void polled_ticks(void)
{
	start_ticks();
	for (uint32_t i = 1; i <= ROUNDS; i++) {
		work();
		while (ticks < 2 * i)
			continue;
	}
}

void sleeps(void)
{
	start_ticks();
	for (uint32_t i = 1; i <= ROUNDS; i++) {
		work();
		while (ticks < 2 * i)
			spr_write(SPR_PMR, PMR_DOZE);
	}
}

void idle_task(void)
{
	spawn(spin);
	start_ticks();
	for (uint32_t i = 1; i <= ROUNDS; i++) {
		work();
		delay(3 * i - ticks);
	}
}

/* These also do as much work as fits into that time. */

void work_until_time(void)
{
	spr_write(SPR_TTMR, CONTINUOUS);
	while (now() < ROUNDS * PERIOD / 2)
		work();
}

void work_until_tick(void)
{
	start_ticks();
	while (ticks < ROUNDS)
		work();
}

void work_until_alarm(void)
{
	alarm = ROUNDS;
	start_ticks();
	while (!has_rung)
		work();
}

void work_until_woken(void)
{
	spawn(work_for_ever);
	start_ticks();
	delay(ROUNDS);
}

int main(void)
{
	GUEST();
	return 0;
}
