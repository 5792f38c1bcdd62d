/*
 * Core 0 rewrites a function that the others have run, again and again. They must get the new code
 * once they have invalidated it, and until then the old code if it is in their I-cache.
 */
#include "cores.h"

enum { VERSIONS = 40, CALLS = 3000, ORI_R11 = 0xa9600000, JR_R9 = 0x44004800, NOP = 0x15000000 };

static volatile uint32_t code[8] OWN_LINE = { ORI_R11, JR_R9, NOP };
static volatile uint32_t written[VERSIONS] OWN_LINE, ran[VERSIONS] OWN_LINE;
static volatile uint32_t wrong OWN_LINE, stale OWN_LINE;

static uint32_t call(void)
{
	return ((uint32_t(*)(void))code)();
}

void core_main(uint32_t core)
{
	for (uint32_t version = 0; version < VERSIONS; version++) {
		if (core == 0)
			code[0] = ORI_R11 | version;
#ifdef WRITER_RUNS_FIRST
		if (core == 0) {
			write_spr(SPR_ICBIR, (uint32_t)code);
			call();
		}
#endif
		meet(&written[version]);
		if (core && call() != version)
			__atomic_fetch_add(&stale, 1, __ATOMIC_RELAXED);
		write_spr(SPR_ICBIR, (uint32_t)code);
		for (uint32_t i = 0; i < (version % 8 ? 2 : CALLS) * (core + 1); i++)
			if (call() != version)
				wrong = 1;
		meet(&ran[version]);
	}
	if (core)
		return;
	print_value("stale", stale);
	finish(wrong);
}
