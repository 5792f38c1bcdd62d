#include "cpu/core/handlers.h"

#include <string.h>

#include "cpu/core/internal.h"

void handlers_enter(struct cpu *cpu)
{
	uint32_t depth = ++cpu->handlers.depth;
	struct open_handler *handler = &cpu->handlers.noted[depth % NOTED_HANDLERS];

	handler->depth = depth;
	handler->vector = cpu->last_exception;
	handler->address = cpu->pc;
	handler->epcr = cpu->epcr;
	memcpy(handler->gpr, cpu->gpr, sizeof(handler->gpr));
}

void handlers_leave(struct cpu *cpu)
{
	if (cpu->handlers.depth)
		cpu->handlers.depth--;
}

const struct open_handler *cpu_open_handler(const struct cpu *cpu, uint32_t index)
{
	uint32_t depth = cpu->handlers.depth - index;
	const struct open_handler *handler = &cpu->handlers.noted[depth % NOTED_HANDLERS];

	return index < cpu->handlers.depth && handler->depth == depth ? handler : NULL;
}
