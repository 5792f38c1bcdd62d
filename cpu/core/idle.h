/*
 * Finds loops that change nothing, so that the time until the next event can be skipped.
 *
 * A check steps a few hundred instructions, looking for a lap: a pass through a loop that comes
 * back to the same registers, memory and pipeline, and has changed no device. After a few equal
 * laps the loop is settled: it will repeat until something disturbs it, so whole laps can be added
 * to the totals without running them. The result is exactly that of running them, so the moment
 * at which a check is made cannot matter.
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
	uint32_t gpr[GPR_COUNT];
	uint32_t pc, previous_pc, redirected_at, in_delay_slot, jump_target;
	uint32_t sr, fpcsr, epcr, eear, esr, aesr, reservation, mac_low, mac_high;
};

struct idle_detector {
	bool checking, settled;
	bool polls;		  /* the loop reads a device */
	device_digest_fn *digest; /* or NULL; see cpu_allow_idle_polling */
	void *digest_self;
	uint64_t next_check, interval;
	uint64_t disturbances; /* cpu->idle_disturbances when the check began */

	/* The lap being checked: the state at its start, and the old value of each word stored. */
	struct idle_registers registers;
	struct pipeline pipeline;
	struct totals totals_before;
	uint64_t cycles_before;
	uint32_t steps, revisits, store_count;
	struct {
		uint32_t address, before;
	} stores[IDLE_MAX_STORES];

	uint32_t equal_laps;
	uint32_t lap_store_count; /* the last whole lap's; they are still in `stores` */
	struct totals lap;
	uint64_t lap_cycles;
};

void idle_init(struct idle_detector *idle);

/* Call before an instruction, once `next_check` has come or a settled loop was disturbed. */
void idle_check(struct cpu *cpu);

/* Call before each store while `checking`. */
void idle_note_store(struct cpu *cpu, uint32_t physical_address);

/* Call before and after a device read. An idle loop may have reads that change no device. */
uint64_t idle_digest_device(const struct cpu *cpu, uint32_t physical_address);
void idle_note_device_read(struct cpu *cpu, uint32_t physical_address, uint64_t digest_before);

/* At the start of cpu_run: the host may have changed a device since the last call. */
void idle_resume(struct cpu *cpu);

/* Whether the guest is in a loop that only an event or the host can end. */
bool idle_is_settled(const struct cpu *cpu);

/* While settled: whether the loop stores to a word of another core's spin. */
struct spin;
bool idle_stores_to(const struct cpu *cpu, const struct spin *spin);

/* While settled: skips as many laps as fit both amounts. False if none does. */
bool idle_skip(struct cpu *cpu, uint64_t cycles, uint64_t instructions);

#endif
