/*
 * Each core has a tick of its own period, and works in between. A time that one core has read and
 * published must never be in another's future.
 */
#include "cores.h"

enum { PERIOD = 50000, END = 3000000, TTMR_CONTINUOUS_INTERRUPTING = 0xe0000000 };

static volatile uint32_t ticks[8] OWN_LINE, latest OWN_LINE, backwards OWN_LINE, finished OWN_LINE;

static void arm(uint32_t core)
{
	write_spr(SPR_TTMR, TTMR_CONTINUOUS_INTERRUPTING | (ticks[core] + 1) * (core + 1) * PERIOD);
}

void on_interrupt(uint32_t vector)
{
	const uint32_t core = read_spr(SPR_COREID);

	ticks[core]++;
	arm(core);
}

void core_main(uint32_t core)
{
	arm(core);
	write_spr(SPR_SR, read_spr(SPR_SR) | SR_TEE);
	for (uint32_t now = 0; now < END + PERIOD / 2;) {
		const uint32_t published = latest;

		latest = now = read_spr(SPR_TTCR);
		if (now + 100 < published)
			backwards = 1;
		for (uint32_t delay = 0; delay < 500 + 300 * core; delay++)
			__asm__ volatile("");
	}
	write_spr(SPR_TTMR, 0);
	meet(&finished);
	if (core)
		return;
	for (uint32_t i = 0; i < read_spr(SPR_NUMCORES); i++)
		print_value("ticks", ticks[i]);
	finish(backwards);
}
