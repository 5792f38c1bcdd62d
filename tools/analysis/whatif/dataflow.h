/*
 * Follows values through the steps of a path (path.h). A recording has no data, so each value is a
 * symbol: two symbols are equal if they were computed alike from the same things. Adding a constant
 * is done exactly, so that a push and a pop cancel.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_DATAFLOW_H
#define TOOLS_ANALYSIS_WHATIF_DATAFLOW_H

#include "cpu/isa/fold.h"
#include "tools/analysis/whatif/memsys.h"
#include "tools/analysis/whatif/path.h"

enum { MOST_TICK_COUNTERS = 4 };

/* The words that each tick's handler counts up, by paddr. */
struct tick_counters {
	uint32_t paddrs[MOST_TICK_COUNTERS], count;
};

static inline bool is_tick_counter(const struct tick_counters *counters, uint32_t paddr)
{
	for (uint32_t i = 0; i < counters->count; i++)
		if (counters->paddrs[i] == paddr)
			return true;
	return false;
}

/* An input is a read of a timer, a device or a tick counter. */
struct symbol_value {
	uint64_t symbol;
	uint64_t inputs; /* a bit for each that it depends on, by their number modulo 64 */
	struct known constant;
};

/* Set the members above `summary`, and call dataflow_restart. */
struct dataflow {
	const struct path_codes *codes;
	const struct memsys *memsys;
	struct tick_counters counters;

	/* Of the steps since dataflow_take_summary: */
	struct flow_summary {
		uint64_t branches, addresses, stores; /* hashes of the symbols that they used */
		uint32_t instructions;
		bool writes_device;
		uint32_t device; /* the paddr of the last device that was read, or 0 */
		/* The last conditional branch that depended on an input: */
		uint64_t test_inputs; /* 0 if there was none */
		uint32_t test_pc;
	} summary;

	uint32_t input_count;
	struct symbol_value registers[FLAG_REGISTER + 1];
	struct intern_table addresses; /* that were stored to */
	VECTOR(struct symbol_value) stored;
};

/* Gives every register and every word of memory a symbol of its own. */
void dataflow_restart(struct dataflow *flow);
void dataflow_free(struct dataflow *flow);

/* Returns the next step. */
const uint32_t *dataflow_run_step(struct dataflow *flow, const uint32_t *step);

/* Returns the summary, and begins a new one. */
struct flow_summary dataflow_take_summary(struct dataflow *flow);

/* Lists the words to which a small number has been added since dataflow_restart. */
struct tick_counters dataflow_counted_words(const struct dataflow *flow);

/* Whether the instruction is an input, if it is not a load. `base` is its rA. */
bool insn_may_read_clock(const struct insn *insn, struct known base);

#endif
