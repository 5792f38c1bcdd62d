#include "tools/machine/hooks.h"

#include "cpu/isa/abi.h"
#include <inttypes.h>

static void print_counts(const struct hooks *hooks, const char *label, uint64_t cycles,
			 uint64_t instructions)
{
	output_print(hooks->output, "%scycles %" PRIu64 ", insn #%" PRIu64 "\n", label, cycles,
		     instructions);
}

static void stop(struct hooks *hooks, struct cpu *cpu, enum exit_cause cause, uint32_t value)
{
	hooks->exited = true;
	hooks->exit_cause = cause;
	hooks->exit_value = (int32_t)value;
	cpu_halt(cpu);
}

static void reboot(struct hooks *hooks, struct cpu *cpu)
{
	bool panicked = linux_has_panicked(&hooks->kernel, cpu);

	stop(hooks, cpu, panicked ? EXIT_BY_PANIC : EXIT_BY_REBOOT, panicked);
}

static void end_run(struct hooks *hooks, struct cpu *cpu, bool silently)
{
	uint64_t cycles = hooks->clock->now;
	uint64_t instructions = cpu_instructions(cpu);

	if (linux_is_dying(&hooks->kernel, cpu))
		stop(hooks, cpu, EXIT_BY_PANIC, 1);
	else
		stop(hooks, cpu, EXIT_BY_HOOK,
		     linux_is_halting(&hooks->kernel, cpu) ? 0 : cpu_gpr(cpu, HOOK_ARGUMENT_GPR));
	if (silently)
		return;
	output_print(hooks->output, "exit(%" PRId32 ")\n", hooks->exit_value);
	print_counts(hooks, "@reset : ", hooks->marked_cycles, hooks->marked_instructions);
	print_counts(hooks, "@exit  : ", cycles, instructions);
	print_counts(hooks, " diff  : ", cycles - hooks->marked_cycles,
		     instructions - hooks->marked_instructions);
}

static void mark(struct hooks *hooks, const struct cpu *cpu)
{
	static const char banner[] = "****************** counters reset ******************\n";

	hooks->marked_cycles = hooks->clock->now;
	hooks->marked_instructions = cpu_instructions(cpu);
	print_counts(hooks, banner, hooks->marked_cycles, hooks->marked_instructions);
	output_print(hooks->output, "%s", banner);
}

void hooks_run(struct hooks *hooks, struct cpu *cpu, uint32_t k)
{
	uint8_t character = (uint8_t)cpu_gpr(cpu, HOOK_ARGUMENT_GPR);

	switch (k) {
	case HOOK_EXIT:
	case HOOK_SILENT_EXIT:
		end_run(hooks, cpu, hooks->quiet || k == HOOK_SILENT_EXIT);
		break;
	case HOOK_REBOOT:
		reboot(hooks, cpu);
		break;
	case HOOK_REPORT:
		output_print(hooks->output, "report(0x%08" PRIx32 ");\n",
			     cpu_gpr(cpu, HOOK_ARGUMENT_GPR));
		break;
	case HOOK_PUTC:
		output_write(hooks->output, &character, 1);
		break;
	case HOOK_MARK:
		mark(hooks, cpu);
		break;
	case HOOK_CYCLES:
		cpu_set_gpr(cpu, RETURN_VALUE, (uint32_t)hooks->clock->now);
		cpu_set_gpr(cpu, RETURN_VALUE_2, (uint32_t)(hooks->clock->now >> 32));
		break;
	case HOOK_CLOCK_PERIOD:
		cpu_set_gpr(cpu, RETURN_VALUE,
			    (uint32_t)min_u64(hooks->clock_period_ps, UINT32_MAX));
		break;
	case HOOK_TRACE_ON:
	case HOOK_TRACE_OFF:
		hooks->guest_traces = k == HOOK_TRACE_ON;
		cpu_set_tracing(cpu, hooks->guest_traces);
		break;
	case HOOK_RANDOM:
		cpu_set_gpr(cpu, RETURN_VALUE, random_next(&hooks->random));
		break;
	case HOOK_DETECT:
		cpu_set_gpr(cpu, RETURN_VALUE, 1);
		break;
	default:
		break;
	}
}
