/* A message goes round the cores three times by ompic. Each sleeps until its turn comes. */
#include "cores.h"

enum { LAPS = 3, OMPIC_LINE = 1 };

static volatile uint32_t ready;

void on_interrupt(uint32_t vector)
{
	const uint32_t core = read_spr(SPR_COREID), cores = read_spr(SPR_NUMCORES);
	const uint32_t status = OMPIC_STATUS(core), hops = status & 0xffff;

	OMPIC_CONTROL(core) = OMPIC_ACKNOWLEDGE;
	print_value("core", core);
	print_value("  vector", vector);
	print_value("  status", status);
	print_value("  pending", read_spr(SPR_PICSR) & 1 << OMPIC_LINE);
	if (hops == LAPS * cores)
		finish(0);
	OMPIC_CONTROL(core) = OMPIC_SEND((core + 1) % cores, hops + 1);
}

void core_main(uint32_t core)
{
	write_spr(SPR_PICMR, 1 << OMPIC_LINE);
	write_spr(SPR_SR, read_spr(SPR_SR) | SR_IEE);
	meet(&ready);
	if (core == 0)
		OMPIC_CONTROL(0) = OMPIC_SEND(1, 1);
}
