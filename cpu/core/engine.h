/*
 * What the processor asks of a translator. The translator builds on this folder, and installs
 * itself with translator_attach (cpu/translator/translator.h). Without one, cpu_run interprets.
 */
#ifndef CPU_CORE_ENGINE_H
#define CPU_CORE_ENGINE_H

#include <stdint.h>

#include "cpu/core/cpu.h"
#include "support/trace/cost.h"

struct code_page;
struct translator;

struct translator_ops {
	/*
	 * Runs for at most `budget` cycles, as if each instruction were stepped, and stops before
	 * any that needs cpu_step. Must not be called in a delay slot. Returns whether the last
	 * instruction was l.rfe, for which the caller must then call exception_return.
	 */
	bool (*run)(struct translator *translator, uint64_t budget);

	enum engine (*engine)(const struct translator *translator);
	void (*flush)(struct translator *translator);
	void (*drop_page)(struct translator *translator, struct code_page *page);
	/* Drops the translations that hold the instruction at this address, or end before it. */
	void (*drop_address)(struct translator *translator, uint32_t pc);

	/* Adds the accesses, stalls and events that timed blocks have not put in cpu->totals. */
	void (*add_totals)(const struct translator *translator, struct totals *totals);
	/* Moves those counts to cpu->totals, which makes add_totals quick until the next run. */
	void (*settle_totals)(struct translator *translator);

	void (*destroy)(struct translator *translator);
};

#endif
