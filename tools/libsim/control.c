/* The functions of orrery.h that run, read and change a machine. */
#include "cpu/core/debug_unit.h"
#include "cpu/core/pic.h"
#include "cpu/core/state.h"
#include "cpu/isa/spr.h"
#include "tools/libsim/instance.h"
#include "tools/machine/inspect/memory.h"

static uint64_t count_after(uint64_t count, uint64_t more)
{
	return more < LAST_CYCLE ? count + more : NEVER;
}

static bool has_exited(const struct orrery *orrery)
{
	return orrery->machine->nop_calls.exited || orrery->suspended;
}

/* False if the guest can do nothing more by itself. */
static bool run_slice(struct orrery *orrery, uint64_t instruction_limit)
{
	struct machine *machine = orrery->machine;
	uint64_t boundary = (machine->clock.now / HOST_POLL_CYCLES + 1) * HOST_POLL_CYCLES;
	uint64_t instructions = cpu_instructions(machine->cpu);
	enum cpu_stop stop =
		cpu_run(machine->cpu, min_u64(boundary, orrery->deadline), instruction_limit);

	orrery->stalled |= stop == CPU_STALLED;
	orrery->suspended |= stop == CPU_SUSPENDED;
	if (stop == CPU_OUT_OF_MEMORY)
		orrery->failed = !fail_no_memory(&orrery->failure);
	if (machine->clock.now >= boundary && !machine_poll_host(machine, &orrery->failure))
		orrery->failed = true;
	if (stop != CPU_WAITING || machine->clock.deadline != NEVER || orrery->deadline != NEVER ||
	    (instruction_limit != NEVER && instructions != cpu_instructions(machine->cpu)))
		return true;
	if (!machine_expects_input(machine))
		return false;
	machine_await_input(machine, 1);
	return true;
}

static enum orrery_stop run_until(struct orrery *orrery, uint64_t deadline,
				  uint64_t instruction_limit)
{
	struct machine *machine = orrery->machine;
	bool can_progress = true;

	orrery->deadline = deadline;
	while (can_progress && !orrery->failed && !orrery->stalled && !has_exited(orrery) &&
	       machine->clock.now < orrery->deadline &&
	       cpu_instructions(machine->cpu) < instruction_limit)
		can_progress = run_slice(orrery, instruction_limit);
	if (has_exited(orrery))
		machine_drain(machine);
	if (!machine_flush(machine, &orrery->failure) || orrery->failed) {
		orrery->failed = true;
		return ORRERY_FAILED;
	}
	if (has_exited(orrery))
		return ORRERY_EXITED;
	if (orrery->stalled)
		return ORRERY_STALLED;
	return can_progress ? ORRERY_DONE : ORRERY_IDLE;
}

enum orrery_stop orrery_run(struct orrery *machine, uint64_t cycles)
{
	return run_until(machine, count_after(orrery_cycles(machine), cycles), NEVER);
}

enum orrery_stop orrery_step(struct orrery *machine, uint64_t instructions)
{
	return run_until(machine, NEVER, count_after(orrery_instructions(machine), instructions));
}

/* cpu_halt outside a run is harmless: it only ends the next run's first slice at once. */
void orrery_end_run_after(struct orrery *machine, uint64_t cycles)
{
	machine->deadline = count_after(orrery_cycles(machine), cycles);
	cpu_halt(machine->machine->cpu);
}

void orrery_set_stalled(struct orrery *machine, bool stalled)
{
	struct cpu *cpu = machine->machine->cpu;

	machine->stalled = stalled;
	if (stalled) {
		cpu_halt(cpu);
		return;
	}
	if (machine->suspended)
		cpu_set_spr(cpu, SPR_PMR, 0);
	machine->machine->nop_calls.exited = machine->suspended = machine->npc_flushed = false;
}

bool orrery_is_stalled(const struct orrery *machine)
{
	return machine->stalled || has_exited(machine);
}

/* The debug unit's registers survive a reset, so that DSR can ask for a stall on reset. */
static void reset_core(struct orrery *machine, struct cpu *cpu)
{
	static const uint16_t cleared[] = { SPR_PMR,  SPR_TTMR, SPR_TTCR,  SPR_PICMR, SPR_EPCR,
					    SPR_EEAR, SPR_ESR,	SPR_FPCSR, SPR_AECR,  SPR_AESR };
	const struct cpu_config *processor = &machine->machine->processor;

	for (size_t i = 0; i < ARRAY_LENGTH(cleared); i++)
		cpu_set_spr(cpu, cleared[i], 0);
	cpu_set_spr(cpu, SPR_EVBAR, processor->evbar);
	cpu_set_spr(cpu, SPR_SR, cpu_reset_sr(processor));
	cpu_set_pc(cpu, cpu_reset_vector(processor));
	machine->machine->nop_calls.exited = machine->suspended = false;
	if (cpu_spr(cpu, SPR_DSR) & vector_bit(VECTOR_RESET)) {
		cpu_set_spr(cpu, SPR_DRR, cpu_spr(cpu, SPR_DRR) | vector_bit(VECTOR_RESET));
		machine->stalled = true;
	}
}

void orrery_reset(struct orrery *machine)
{
	for (uint32_t core = 0; core < orrery_core_count(machine); core++)
		reset_core(machine, cpu_core(machine->machine->cpu, core));
}

int32_t orrery_exit_value(const struct orrery *machine)
{
	return machine->machine->nop_calls.exited ? machine->machine->nop_calls.exit_value : 0;
}

const char *orrery_failure(const struct orrery *machine)
{
	return machine->failure.message;
}

uint64_t orrery_cycles(const struct orrery *machine)
{
	return machine->machine->clock.now;
}

uint64_t orrery_instructions(const struct orrery *machine)
{
	return cpu_instructions(machine->machine->cpu);
}

uint64_t orrery_clock_period_ps(const struct orrery *machine)
{
	return machine->machine->clock_period_ps;
}

size_t orrery_read_memory(struct orrery *machine, uint32_t address, void *to, size_t size)
{
	return inspect_read(machine->machine, SPACE_PHYSICAL, address, to, size);
}

size_t orrery_write_memory(struct orrery *machine, uint32_t address, const void *from, size_t size)
{
	return inspect_write(machine->machine, SPACE_PHYSICAL, address, from, size);
}

uint32_t orrery_core_count(const struct orrery *machine)
{
	return machine->machine->processor.core_count;
}

bool orrery_select_core(struct orrery *machine, uint32_t core)
{
	if (core < orrery_core_count(machine))
		machine->selected_core = core;
	return core < orrery_core_count(machine);
}

uint32_t orrery_running_core(const struct orrery *machine)
{
	return cpu_core_number(machine->machine->cpu);
}

static struct cpu *selected_core(const struct orrery *machine)
{
	return cpu_core(machine->machine->cpu, machine->selected_core);
}

uint32_t orrery_read_spr(const struct orrery *machine, uint16_t number)
{
	return number == SPR_NPC && machine->npc_flushed ? 0
							 : cpu_spr(selected_core(machine), number);
}

void orrery_write_spr(struct orrery *machine, uint16_t number, uint32_t value)
{
	struct cpu *cpu = selected_core(machine);

	if (number >> SPR_GROUP_SHIFT == GROUP_DEBUG)
		debug_unit_attach(cpu);
	if (number == SPR_NPC && value == cpu_pc(cpu))
		return;
	cpu_set_spr(cpu, number, value);
	if (number == SPR_NPC && orrery_is_stalled(machine))
		machine->npc_flushed = machine->options.strict_npc;
}

bool orrery_set_interrupt(struct orrery *machine, uint32_t line, bool raised)
{
	if (line < PIC_LINES)
		machine_drive_line(machine->machine, line, raised);
	return line < PIC_LINES;
}

bool orrery_pulse_interrupt(struct orrery *machine, uint32_t line)
{
	for (uint32_t core = 0; line < PIC_LINES && core < orrery_core_count(machine); core++)
		cpu_pulse_interrupt_line(cpu_core(machine->machine->cpu, core), line);
	return line < PIC_LINES;
}

bool orrery_interrupts_are_edge_triggered(const struct orrery *machine)
{
	return machine->machine->processor.pic.kind != PIC_LEVEL;
}

bool orrery_send(struct orrery *machine, size_t uart, const void *bytes, size_t size)
{
	struct device *device = machine_find_device(machine->machine, DEVICE_CONSOLE, uart);

	if (!device || !channel_inject(device->channel, bytes, size))
		return false;
	device->type->take_input(device);
	return true;
}
