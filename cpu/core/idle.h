/*
 * Finds loops that change nothing, so that the time until the next event can be skipped.
 *
 * Now and then a few hundred instructions are stepped under watch. If they come back to the
 * same registers, memory and pipeline, having changed no device, they will do so until an event,
 * and whole laps can be added to the totals without running them. The result is exactly that
 * of running them, so when the looking is done cannot matter.
 */
#ifndef CPU_CORE_IDLE_H
#define CPU_CORE_IDLE_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/cpu.h"
#include "cpu/timing/pipeline.h"
#include "support/trace/cost.h"

enum { IDLE_MAX_STORES = 32 };

struct idle_registers {
	uint32_t gpr[32];
	uint32_t pc, previous_pc, redirected_at, in_delay_slot, jump_target;
	uint32_t sr, fpcsr, epcr, eear, esr, aesr, reservation, mac_low, mac_high;
};

struct idle_watch {
	bool watching, settled;
	bool polls;		  /* the loop reads a device */
	device_digest_fn *digest; /* or NULL; see cpu_allow_idle_polling */
	void *digest_self;
	uint64_t next_look, interval;
	uint64_t outside_contacts; /* when the watch began */

	/* The lap under watch. */
	struct idle_registers registers;
	struct pipeline pipeline;
	struct totals totals_before;
	uint64_t cycles_before;
	uint32_t steps, revisits, store_count;
	struct {
		uint32_t address, before;
	} stores[IDLE_MAX_STORES];

	uint32_t equal_laps;
	struct totals lap;
	uint64_t lap_cycles;
};

struct cpu;

void idle_init(struct idle_watch *idle);

/* Before an instruction, when the clock has reached `next_look` or a settled loop was disturbed. */
void idle_look(struct cpu *cpu);

/* Before each store while `watching`. */
void idle_note_store(struct cpu *cpu, uint32_t physical_address);

/* Around a read of a device. One that leaves the device as it was can be part of an idle loop. */
uint64_t idle_digest_device(const struct cpu *cpu, uint32_t physical_address);
void idle_note_device_read(struct cpu *cpu, uint32_t physical_address, uint64_t digest_before);

/* At the start of cpu_run: the host may have changed a device since the last. */
void idle_resume(struct cpu *cpu);

/* Whether the guest is in a loop that only an event or the host can end. */
bool idle_is_settled(const struct cpu *cpu);

/* While settled: skips as many laps as fit both amounts. False if that is none. */
bool idle_skip(struct cpu *cpu, uint64_t cycles, uint64_t instructions);

#endif
