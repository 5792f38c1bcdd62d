/*
 * The exceptions whose handlers have not returned, kept for backtraces: a handler that changes
 * stacks may leave no other trace of what it interrupted. The guest cannot see this record.
 */
#ifndef CPU_CORE_HANDLERS_H
#define CPU_CORE_HANDLERS_H

#include <stdint.h>

#include "cpu/isa/abi.h"

enum { NOTED_HANDLERS = 4 };

struct open_handler {
	uint32_t depth; /* counting from 1 */
	uint32_t vector, address, epcr;
	uint32_t gpr[GPR_COUNT];
};

struct open_handlers {
	uint32_t depth;
	struct open_handler noted[NOTED_HANDLERS]; /* the innermost few, a ring indexed by depth */
};

struct cpu;

/* Index 0 is the innermost handler. NULL if there is none, or it is no longer kept. */
const struct open_handler *cpu_open_handler(const struct cpu *cpu, uint32_t index);

#endif
