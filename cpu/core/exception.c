/* Entering and leaving exception handlers. */
#include <string.h>

#include "cpu/core/access.h"
#include "cpu/core/internal.h"

#define HIGH_VECTORS 0xf0000000U

/* Table 6-3 of the manual. */
static bool sets_eear(enum vector vector)
{
	return vector == VECTOR_BUS_ERROR || vector == VECTOR_DATA_PAGE_FAULT ||
	       vector == VECTOR_INSN_PAGE_FAULT || vector == VECTOR_ALIGNMENT ||
	       vector == VECTOR_ILLEGAL || vector == VECTOR_DTLB_MISS || vector == VECTOR_ITLB_MISS;
}

static bool was_jumped_to(const struct cpu *cpu)
{
	return cpu->pc != cpu->previous_pc + 4 && cpu->previous_pc != cpu->redirected_at;
}

static uint32_t return_address(const struct cpu *cpu, enum vector vector)
{
	if (cpu->in_delay_slot)
		return cpu->previous_pc;
	if (vector == VECTOR_BUS_ERROR && cpu->block.flags & BLOCK_FETCH_FAULT &&
	    core_traits(cpu->config.core)->bus_error_blames_jump && was_jumped_to(cpu))
		return cpu->previous_pc - (cpu->flags & BLOCK_NO_DELAY_SLOT ? 0 : 4);
	return vector == VECTOR_SYSCALL || vector == VECTOR_FLOATING_POINT ? cpu->pc + 4 : cpu->pc;
}

static uint32_t handler_address(uint32_t sr, uint32_t evbar, enum vector vector)
{
	return (sr & SR_EPH ? HIGH_VECTORS : 0) | evbar | vector;
}

uint32_t cpu_handler_address(const struct cpu *cpu, uint32_t vector)
{
	return handler_address(cpu->sr, cpu->evbar, vector);
}

static uint32_t first_evbar(const struct cpu_config *config)
{
	return config->has_evbar ? config->evbar & PAGE_MASK : 0;
}

uint32_t cpu_reset_vector(const struct cpu_config *config)
{
	if (config->has_reset_address)
		return config->reset_address;
	return handler_address(config->sr, first_evbar(config), VECTOR_RESET);
}

static uint32_t handler_sr(uint32_t sr)
{
	return (sr & ~(SR_TEE | SR_IEE | SR_DME | SR_IME | SR_OVE | SR_DSX)) | SR_SM;
}

uint32_t cpu_reset_sr(const struct cpu_config *config)
{
	return handler_sr(config->sr);
}

static void jump_to_handler(struct cpu *cpu, enum vector vector)
{
	cpu->esr = sr_read(cpu);
	sr_write(cpu, handler_sr(cpu->esr) | (cpu->in_delay_slot ? SR_DSX : 0));
	redirect(cpu, handler_address(cpu->sr, cpu->evbar, vector));
}

void exception_reset(struct cpu *cpu)
{
	cpu->evbar = first_evbar(&cpu->config);
	sr_write(cpu, cpu->config.sr);
	jump_to_handler(cpu, VECTOR_RESET);
	redirect(cpu, cpu_reset_vector(&cpu->config));
}

static uint32_t recorded_cause(const struct cpu *cpu, enum vector vector)
{
	return vector == VECTOR_INTERRUPT ? pic_oldest_line(&cpu->pic) + 1 : cpu->eear;
}

/* An observer may count exceptions, so a loop that takes them is run in full. */
static void notify_entry(struct cpu *cpu, enum vector vector, uint32_t address)
{
	struct exception_entry entry = { .vector = vector,
					 .pc = cpu->pc,
					 .previous_pc = cpu->previous_pc,
					 .sr = cpu->sr,
					 .address = sets_eear(vector) ? address : 0,
					 .in_delay_slot = cpu->in_delay_slot,
					 .jump_target = cpu->jump_target };

	if (vector == VECTOR_TICK) {
		entry.requested_at = cpu->tick.pending_from;
	} else if (vector == VECTOR_INTERRUPT) {
		entry.address = pic_oldest_line(&cpu->pic);
		entry.requested_at = cpu->pic.raised_at[entry.address];
	}
	disturb_idle(cpu);
	NOTIFY(cpu, CPU_EVENT_EXCEPTION,
	       .exception = { &entry, cpu->gpr, return_address(cpu, vector) });
}

static void note_open_handler(struct cpu *cpu)
{
	uint32_t depth = ++cpu->handlers.depth;
	struct open_handler *handler = &cpu->handlers.noted[depth % NOTED_HANDLERS];

	handler->depth = depth;
	handler->vector = cpu->last_exception;
	handler->address = cpu->pc;
	handler->epcr = cpu->epcr;
	memcpy(handler->gpr, cpu->gpr, sizeof(handler->gpr));
}

const struct open_handler *cpu_open_handler(const struct cpu *cpu, uint32_t index)
{
	uint32_t depth = cpu->handlers.depth - index;
	const struct open_handler *handler = &cpu->handlers.noted[depth % NOTED_HANDLERS];

	return index < cpu->handlers.depth && handler->depth == depth ? handler : NULL;
}

void exception_enter(struct cpu *cpu, enum vector vector, uint32_t address, uint64_t latency)
{
	end_block(cpu);
	if (UNLIKELY(cpu->debug_unit.dsr || cpu->debug_unit.active) &&
	    debug_unit_holds(cpu, vector))
		return;
	if (is_observed(cpu, CPU_EVENT_EXCEPTION))
		notify_entry(cpu, vector, address);
	drop_reservation(cpu);
	cpu->epcr = return_address(cpu, vector);
	cpu->previous_pc = cpu->epcr;
	cpu->last_exception = vector;
	if (sets_eear(vector))
		cpu->eear = address;
	jump_to_handler(cpu, vector);
	note_open_handler(cpu);
	RECORD(cpu, TRACE_EXCEPTION, vector, cpu->epcr, recorded_cause(cpu, vector),
	       (uint32_t)min_u64(latency, UINT32_MAX));
}

struct exception_report cpu_last_exception(const struct cpu *cpu)
{
	return (struct exception_report){ cpu->last_exception, sets_eear(cpu->last_exception) };
}

void exception_return(struct cpu *cpu)
{
	const struct open_handler *handler = cpu_open_handler(cpu, 0);

	notify_plain(cpu, CPU_EVENT_EXCEPTION_RETURN);
	if (cpu->handlers.depth)
		cpu->handlers.depth--;
	sr_write(cpu, cpu->esr);
	redirect(cpu, cpu->epcr);
	if (handler && handler->epcr == cpu->pc)
		access_resume_after_miss(cpu, handler->vector);
}
