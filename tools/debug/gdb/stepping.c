/*
 * GDB's range stepping: runs until the PC leaves an address range. Handlers of interrupts and TLB
 * misses are run through, since GDB would lose track of the source line inside one.
 */
#include "cpu/isa/spr.h"
#include "tools/debug/gdb/handlers.h"
#include "tools/machine/inspect/backtrace.h"

struct range_step {
	struct range range;
	bool in_handler;

	/* Before the latest instruction. */
	uint32_t pc, stack_pointer;
	bool in_delay_slot;
	bool repeats_jump; /* a handler has returned to the jump before the slot */
};

static void note_registers(struct range_step *step, const struct machine *machine)
{
	struct frame_registers registers = inspect_registers(machine);

	step->pc = registers.pc;
	step->stack_pointer = registers.gpr[STACK_POINTER];
	step->in_delay_slot = registers.in_delay_slot;
}

/*
 * Whether the step entered the handler of an interrupt or a TLB miss. After an interrupt, the
 * handler's first instruction has run too.
 */
static bool was_diverted(const struct range_step *step, const struct cpu *cpu)
{
	uint32_t vector = cpu_last_exception(cpu).vector;
	bool transparent = vector_is_interrupt(vector) || vector == VECTOR_DTLB_MISS ||
			   vector == VECTOR_ITLB_MISS;

	return transparent && cpu_pc(cpu) % VECTORS_BYTES - vector <= 4 &&
	       cpu_spr(cpu, SPR_EPCR) == step->pc - (step->in_delay_slot ? 4 : 0);
}

static bool has_left_range(void *context, const struct machine *machine)
{
	struct range_step *step = context;
	bool repeated = step->repeats_jump;

	step->repeats_jump = false;
	step->in_handler = was_diverted(step, machine->cpu);
	if (step->in_handler) {
		step->repeats_jump = repeated || step->in_delay_slot;
		return true;
	}
	note_registers(step, machine);
	return !repeated && !range_contains(step->range, step->pc);
}

/* Compares stack pointers, since another task may pass the same return address. */
static bool has_returned(void *context, const struct machine *machine)
{
	const struct range_step *step = context;

	return cpu_gpr(machine->cpu, STACK_POINTER) == step->stack_pointer;
}

struct stop_event step_past_handlers(struct debugger *debugger, struct range range)
{
	const struct machine *machine = debugger_machine(debugger);
	struct range_step step = { .range = range };
	uint32_t return_address;
	const struct resume_request onwards = { .arrived = has_left_range, .context = &step };
	const struct resume_request back = { .addresses = &return_address,
					     .address_count = 1,
					     .arrived = has_returned,
					     .context = &step };

	for (;;) {
		struct stop_event stop;

		note_registers(&step, machine);
		stop = debugger_resume(debugger, &onwards);
		if (stop.reason != STOP_ARRIVED || !step.in_handler)
			return stop;
		return_address = cpu_spr(machine->cpu, SPR_EPCR);
		stop = debugger_resume(debugger, &back);
		if (stop.reason != STOP_ARRIVED)
			return stop;
	}
}
