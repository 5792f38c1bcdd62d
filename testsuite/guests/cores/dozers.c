/* Core 0 works, while the others doze from one tick to the next. */
#include "cores.h"

enum { PERIOD = 3000, TTMR_RESTARTING_INTERRUPTING = 0x60000000 };

static volatile uint32_t ticks;

static void arm(void)
{
	write_spr(SPR_TTMR, TTMR_RESTARTING_INTERRUPTING | read_spr(SPR_COREID) * PERIOD);
}

void on_interrupt(uint32_t vector)
{
	__atomic_fetch_add(&ticks, 1, __ATOMIC_RELAXED);
	arm();
}

void core_main(uint32_t core)
{
	uint32_t sum = 0;

	if (core) {
		arm();
		write_spr(SPR_SR, read_spr(SPR_SR) | SR_TEE);
		return;
	}
	while (ticks < 30)
		sum += ticks;
	print_value("sum", sum);
	finish(0);
}
