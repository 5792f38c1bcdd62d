#include "tools/debug/gdb/stepping.h"

#include "cpu/core/spr.h"
#include "tools/machine/inspect/backtrace.h"

struct walk {
	uint32_t start, end;
	bool in_handler;

	/* Before the latest instruction. */
	uint32_t pc, stack_pointer;
	bool in_delay_slot;
	bool repeats_jump; /* a handler has returned to the jump before the slot */
};

static void note_place(struct walk *walk, const struct machine *machine)
{
	struct frame_registers registers = inspect_registers(machine);

	walk->pc = registers.pc;
	walk->stack_pointer = registers.gpr[STACK_POINTER];
	walk->in_delay_slot = registers.in_delay_slot;
}

/* After an interrupt the handler's first instruction has run too. */
static bool was_diverted(const struct walk *walk, const struct cpu *cpu)
{
	uint32_t vector = cpu_last_exception(cpu).vector;
	bool transparent = vector == VECTOR_TICK || vector == VECTOR_INTERRUPT ||
			   vector == VECTOR_DTLB_MISS || vector == VECTOR_ITLB_MISS;

	return transparent && cpu_pc(cpu) % PAGE_BYTES - vector <= 4 &&
	       cpu_spr(cpu, SPR_EPCR) == walk->pc - (walk->in_delay_slot ? 4 : 0);
}

static bool has_left(void *context, const struct machine *machine)
{
	struct walk *walk = context;
	bool repeated = walk->repeats_jump;

	walk->repeats_jump = false;
	walk->in_handler = was_diverted(walk, machine->cpu);
	if (walk->in_handler) {
		walk->repeats_jump = repeated || walk->in_delay_slot;
		return true;
	}
	note_place(walk, machine);
	return !repeated && (walk->pc < walk->start || walk->pc >= walk->end);
}

/* Another task may run the same code. */
static bool has_returned(void *context, const struct machine *machine)
{
	const struct walk *walk = context;

	return cpu_gpr(machine->cpu, STACK_POINTER) == walk->stack_pointer;
}

struct stop step_past_handlers(struct debugger *debugger, uint32_t start, uint32_t end)
{
	const struct machine *machine = debugger_machine(debugger);
	struct walk walk = { .start = start, .end = end };
	uint32_t return_address;
	const struct motion onwards = { .arrived = has_left, .context = &walk };
	const struct motion back = { .addresses = &return_address,
				     .address_count = 1,
				     .arrived = has_returned,
				     .context = &walk };

	for (;;) {
		struct stop stop;

		note_place(&walk, machine);
		stop = debugger_move(debugger, &onwards);
		if (stop.reason != STOP_ARRIVED || !walk.in_handler)
			return stop;
		return_address = cpu_spr(machine->cpu, SPR_EPCR);
		stop = debugger_move(debugger, &back);
		if (stop.reason != STOP_ARRIVED)
			return stop;
	}
}
