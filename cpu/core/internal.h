/* The processor's state. For files under cpu/ only; everyone else uses cpu/core/cpu.h. Whatever the
 * guest's future depends on must also be named in cpu/core/snapshot.c. */
#ifndef CPU_CORE_INTERNAL_H
#define CPU_CORE_INTERNAL_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/block.h"
#include "cpu/core/bpb.h"
#include "cpu/core/code.h"
#include "cpu/core/counters.h"
#include "cpu/core/cpu.h"
#include "cpu/core/debug_unit.h"
#include "cpu/core/follower.h"
#include "cpu/core/handlers.h"
#include "cpu/core/idle.h"
#include "cpu/core/interrupts.h"
#include "cpu/core/monitor.h"
#include "cpu/core/pic.h"
#include "cpu/core/snoop.h"
#include "cpu/core/spr.h"
#include "cpu/core/taps.h"
#include "cpu/core/tick.h"
#include "cpu/core/watch.h"
#include "cpu/isa/abi.h"
#include "cpu/timing/pipeline.h"
#include "cpu/translator/tables.h"
#include "mem/mmu.h"
#include "support/base/bits.h"

enum { MAX_SHADOW_FILES = 15 };

/* Not a word's address, so no store matches it. */
enum { NO_RESERVATION = 1 };

/*
 * Few programs read FPCSR's flags, and they follow from the last operation alone. So the quick
 * paths only note that operation, always rounded to nearest.
 */
struct deferred_fp {
	uint32_t what; /* 0: FPCSR is up to date */
	uint64_t a, b; /* a single's upper half is undefined */
};

enum { DEFERRED_OP = 0xff, DEFERRED_SINGLE = 0x100, DEFERRED_DOUBLE = 0x200 };

static inline uint32_t deferred_what(enum fp_op op, bool is_double)
{
	return op | (is_double ? DEFERRED_DOUBLE : DEFERRED_SINGLE);
}

struct cpu {
	/* Translated code reaches the first 256 bytes with short displacements. */
	uint32_t gpr[GPR_COUNT];
	bool flag, carry, overflow; /* SR[F], SR[CY] and SR[OV] */
	bool in_delay_slot;
	uint32_t jump_target; /* where to go after the delay slot */
	struct deferred_fp deferred_fp;

	uint32_t pc, previous_pc;
	uint32_t redirected_at; /* previous_pc at the last redirect */
	uint32_t sr;		/* without the three flags above */
	uint32_t flags;		/* enum block_flags: the modes of SR that are in effect */
	uint32_t epcr, eear, esr, evbar, aecr, aesr, fpcsr;
	uint32_t last_exception; /* enum vector, or 0 */
	uint32_t reservation;	 /* physical */
	uint64_t mac;
	uint32_t shadow_gpr[MAX_SHADOW_FILES * GPR_COUNT];

	struct cpu_config config;
	struct bus *bus;
	struct clock *clock;
	struct recorder *recorder;
	struct cpu_host host;
	struct translator *translator; /* NULL when interpreting */
	bool halted, tracing, out_of_memory;

	struct totals totals; /* but for CAUSE_ISSUE, and what the translator still holds */
	uint64_t skipped_cycles;
	uint64_t outside_contacts; /* see touch_outside */

	struct tick tick;
	struct pic pic;
	struct power power;
	struct counters counters;
	struct debug_unit debug_unit;
	struct step_log log;
	struct cpu_follower follower;
	struct cpu_monitor monitor;
	uint64_t monitored_from; /* a cycle, or NEVER */
	bool monitor_skips_idle;
	struct bpb bpb;
	struct idle_watch idle;
	struct pipeline pipeline;
	struct timed_memory timed_memory;
	struct snoop snoop;
	struct open_block block;
	struct translator_tables translator_tables;

	/* Large, and mostly never touched. */
	struct watch watch;
	struct open_handlers handlers;
	struct taken_requests taken_requests;
	struct open_block paused_block; /* see cpu_pause_recording */
	struct taps taps;
	struct mmu dmmu, immu;
	struct code code;
};

static inline bool is_timed(const struct cpu *cpu)
{
	return cpu->config.timing.model != MODEL_OFF;
}

/* The guest saw or changed something beyond its registers and memory, so it is not idle. */
static inline void touch_outside(struct cpu *cpu)
{
	cpu->outside_contacts++;
}

/* Goes on at `pc` by other means than a jump. */
static inline void redirect(struct cpu *cpu, uint32_t pc)
{
	cpu->redirected_at = cpu->previous_pc;
	cpu->pc = pc;
	cpu->in_delay_slot = false;
}

static inline void end_block(struct cpu *cpu)
{
	if (cpu->recorder && cpu->block.insn_count)
		block_record(&cpu->block, cpu->recorder);
	cpu->block.insn_count = 0;
}

/* Goes into the recording before the open block, if there is one. */
static inline void record_event(struct cpu *cpu, const struct trace_event *event)
{
	if (cpu->recorder)
		recorder_event(cpu->recorder, event);
}

static inline void tell_follower(struct cpu *cpu, enum cpu_news news, uint32_t first,
				 uint32_t second)
{
	if (UNLIKELY(cpu->follower.tell))
		cpu->follower.tell(cpu->follower.self, news, first, second);
}

#endif
