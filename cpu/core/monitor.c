#include "cpu/core/monitor.h"

#include "cpu/core/internal.h"

void cpu_set_monitor(struct cpu *cpu, const struct cpu_monitor *monitor)
{
	cpu->monitor = *monitor;
}

void cpu_monitor_steps(struct cpu *cpu, uint64_t from, bool skips_idle)
{
	cpu->monitored_from = from;
	cpu->monitor_skips_idle = skips_idle;
}

bool cpu_is_polling(const struct cpu *cpu)
{
	return cpu->idle.polls && idle_is_settled(cpu);
}

bool cpu_unmasks_line(const struct cpu *cpu, uint32_t line)
{
	return cpu->pic.mask >> line % PIC_LINES & 1;
}

bool cpu_owns_event(const struct cpu *cpu, const struct event *event)
{
	return event == &cpu->tick.match;
}
