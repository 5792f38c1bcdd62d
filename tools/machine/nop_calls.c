#include "tools/machine/nop_calls.h"

#include "cpu/isa/abi.h"
#include <inttypes.h>

static void print_counts(const struct nop_calls *calls, const char *label, uint64_t cycles,
			 uint64_t instructions)
{
	output_print(calls->output, "%scycles %" PRIu64 ", insn #%" PRIu64 "\n", label, cycles,
		     instructions);
}

void nop_calls_stop(struct nop_calls *calls, struct cpu *cpu, enum exit_cause cause, uint32_t value)
{
	calls->exited = true;
	calls->exit_cause = cause;
	calls->exit_value = (int32_t)value;
	cpu_halt(cpu);
}

bool nop_calls_see_panic(struct nop_calls *calls, const struct cpu *cpu)
{
	struct linux_view view = inspect_linux_view(calls->bus, cpu);

	return linux_has_panicked(&calls->panic, &view);
}

static void reboot(struct nop_calls *calls, struct cpu *cpu)
{
	bool panicked = nop_calls_see_panic(calls, cpu);

	nop_calls_stop(calls, cpu, panicked ? EXIT_BY_PANIC : EXIT_BY_REBOOT, panicked);
}

static void exit_guest(struct nop_calls *calls, struct cpu *cpu, bool silently)
{
	uint64_t cycles = calls->clock->now;
	uint64_t instructions = cpu_instructions(cpu);
	struct linux_view view = inspect_linux_view(calls->bus, cpu);

	if (linux_is_dying(&view))
		nop_calls_stop(calls, cpu, EXIT_BY_PANIC, 1);
	else
		nop_calls_stop(calls, cpu, EXIT_BY_NOP,
			       linux_is_halting(&view) ? 0 : cpu_gpr(cpu, FIRST_ARGUMENT));
	if (silently)
		return;
	output_print(calls->output, "exit(%" PRId32 ")\n", calls->exit_value);
	print_counts(calls, "@reset : ", calls->marked_cycles, calls->marked_instructions);
	print_counts(calls, "@exit  : ", cycles, instructions);
	print_counts(calls, " diff  : ", cycles - calls->marked_cycles,
		     instructions - calls->marked_instructions);
}

static void mark_counters(struct nop_calls *calls, const struct cpu *cpu)
{
	static const char banner[] = "****************** counters reset ******************\n";

	calls->marked_cycles = calls->clock->now;
	calls->marked_instructions = cpu_instructions(cpu);
	print_counts(calls, banner, calls->marked_cycles, calls->marked_instructions);
	output_print(calls->output, "%s", banner);
}

void nop_calls_run(struct nop_calls *calls, struct cpu *cpu, uint32_t k)
{
	switch (k) {
	case NOP_EXIT:
	case NOP_SILENT_EXIT:
		exit_guest(calls, cpu, calls->quiet || k == NOP_SILENT_EXIT);
		break;
	case NOP_REBOOT:
		reboot(calls, cpu);
		break;
	case NOP_REPORT:
		output_print(calls->output, "report(0x%08" PRIx32 ");\n",
			     cpu_gpr(cpu, FIRST_ARGUMENT));
		break;
	case NOP_MARK:
		mark_counters(calls, cpu);
		break;
	case NOP_CYCLES:
		cpu_set_gpr(cpu, RETURN_VALUE, (uint32_t)calls->clock->now);
		cpu_set_gpr(cpu, RETURN_VALUE_2, (uint32_t)(calls->clock->now >> 32));
		break;
	case NOP_CLOCK_PERIOD:
		cpu_set_gpr(cpu, RETURN_VALUE,
			    (uint32_t)min_u64(calls->clock_period_ps, UINT32_MAX));
		break;
	case NOP_TRACE_ON:
	case NOP_TRACE_OFF:
		calls->guest_traces = k == NOP_TRACE_ON;
		break;
	case NOP_RANDOM:
		cpu_set_gpr(cpu, RETURN_VALUE, random_next(&calls->random));
		break;
	case NOP_DETECT:
		cpu_set_gpr(cpu, RETURN_VALUE, 1);
		break;
	default:
		break;
	}
}
