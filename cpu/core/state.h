/* Saving, restoring and changing a processor, between calls of cpu_run. */
#ifndef CPU_CORE_STATE_H
#define CPU_CORE_STATE_H

#include "cpu/core/cpu.h"
#include "support/base/snapshot.h"

/* Saves or loads all that the guest's future or the totals depend on. Load the clock first. */
void cpu_snapshot(struct cpu *cpu, struct snapshot *snapshot);

/* Makes cpu_totals quick, until the processor runs again. */
void cpu_settle_totals(struct cpu *cpu);

/* As the supervisor's l.mtspr would, but in no time. */
void cpu_set_spr(struct cpu *cpu, uint32_t number, uint32_t value);
void cpu_set_pc(struct cpu *cpu, uint32_t pc);

/*
 * Entering an interrupt's handler takes no cycle, so a run that stops just after the entry is at
 * the same time as one that stops just before. After CPU_AT_BREAKPOINT or CPU_STALLED,
 * cpu_is_entering_interrupt tells which it was. cpu_enter_interrupt leads from before to after.
 */
bool cpu_is_entering_interrupt(const struct cpu *cpu);
void cpu_enter_interrupt(struct cpu *cpu);

/* Drops all decoded and translated code, after memory was replaced behind the bus's back. */
void cpu_forget_code(struct cpu *cpu);

/* Nothing is recorded from here on, and the state may be replaced. */
void cpu_pause_recording(struct cpu *cpu);

/* `in_place` if the state is again what it was at the pause; otherwise the recording has a jump. */
void cpu_resume_recording(struct cpu *cpu, bool in_place);

#endif
