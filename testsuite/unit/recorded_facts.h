/* Compares r1 and the mask, as a recording tells them, with what the processor had. */
#ifndef TESTSUITE_UNIT_RECORDED_FACTS_H
#define TESTSUITE_UNIT_RECORDED_FACTS_H

#include <stdbool.h>
#include <stdint.h>

/* The state after an instruction. */
struct facts {
	uint32_t sp, mask;
	bool raised_exception;
};

/* How often the recordings have had each case. */
struct fact_coverage {
	uint64_t sp_set_twice, sp_set_in_slot, sp_set_by_fault, probes;
};

/* `facts` is indexed by the count of instructions. Returns how many the recording has. */
uint32_t check_recorded_facts(const char *path, const struct facts *facts,
			      struct fact_coverage *coverage);

#endif
