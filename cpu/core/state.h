/* Saving, restoring and changing a processor, between calls of cpu_run. */
#ifndef CPU_CORE_STATE_H
#define CPU_CORE_STATE_H

#include "cpu/core/cpu.h"
#include "support/base/snapshot.h"

/* Saves or loads all that the guest's future or the totals depend on. Load the clock first. */
void cpu_snapshot(struct cpu *cpu, struct snapshot *snapshot);

/*
 * Loads what cpu_snapshot saved at power-on, but keeps the totals and the debug unit. An event may
 * call this, between cpu_finish_recording and cpu_announce_new_state.
 */
void cpu_reset(struct cpu *cpu, struct snapshot *power_on);

/* Tells the recording and the observers of a state that does not follow from the last block. */
void cpu_announce_new_state(struct cpu *cpu);

/* Makes cpu_totals quick, until the processor runs again. */
void cpu_settle_totals(struct cpu *cpu);

/* Writes an SPR as the supervisor's l.mtspr would, but takes no cycles. */
void cpu_set_spr(struct cpu *cpu, uint32_t number, uint32_t value);
void cpu_set_pc(struct cpu *cpu, uint32_t pc);

/*
 * Entering an interrupt's handler takes no cycle, so the cycle count cannot tell a stop just before
 * the entry from one just after. After CPU_AT_BREAKPOINT or CPU_STALLED, cpu_is_entering_interrupt
 * says whether the entry has been made. cpu_enter_interrupt makes it.
 */
bool cpu_is_entering_interrupt(const struct cpu *cpu);
void cpu_enter_interrupt(struct cpu *cpu);

/* Drops all decoded and translated code. Call after replacing memory other than through the bus. */
void cpu_forget_code(struct cpu *cpu);

/* Nothing is recorded from here on, and the state may be replaced. */
void cpu_pause_recording(struct cpu *cpu);

/* For a paused recording: ends the open block, and makes it the one to resume with. */
void cpu_end_block(struct cpu *cpu);
void cpu_adopt_open_block(struct cpu *cpu);

/* Set `in_place` if the state is unchanged since the pause. Otherwise a new block starts. */
void cpu_resume_recording(struct cpu *cpu, bool in_place);

#endif
