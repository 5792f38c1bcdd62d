/* The processor's state. For files under cpu/ only; everyone else uses cpu/core/cpu.h. Whatever the
 * guest's future depends on must also be named in cpu/core/snapshot.c. */
#ifndef CPU_CORE_INTERNAL_H
#define CPU_CORE_INTERNAL_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/block.h"
#include "cpu/core/cluster.h"
#include "cpu/core/code.h"
#include "cpu/core/coherence.h"
#include "cpu/core/counters.h"
#include "cpu/core/cpu.h"
#include "cpu/core/debug_stops.h"
#include "cpu/core/debug_unit.h"
#include "cpu/core/engine.h"
#include "cpu/core/function_hooks.h"
#include "cpu/core/handlers.h"
#include "cpu/core/idle.h"
#include "cpu/core/interrupts.h"
#include "cpu/core/observer.h"
#include "cpu/core/pic.h"
#include "cpu/core/tick.h"
#include "cpu/core/translator_tables.h"
#include "cpu/isa/abi.h"
#include "cpu/isa/spr.h"
#include "cpu/timing/pipeline.h"
#include "mem/mmu.h"
#include "support/base/bits.h"

enum { MAX_SHADOW_FILES = 15 };

/* No word has this address, so no store matches it. */
enum { NO_RESERVATION = 1 };

/*
 * The last floating-point operation, rounded to nearest, from which fpcsr_read computes FPCSR's
 * flags. Few programs read the flags, so the fast paths note the operation instead.
 */
struct deferred_fp {
	uint32_t what; /* from deferred_what; 0 if FPCSR is up to date */
	uint64_t a, b; /* a single's upper half is undefined */
};

enum { DEFERRED_OP = 0xff, DEFERRED_SINGLE = 0x100, DEFERRED_DOUBLE = 0x200 };

static inline uint32_t deferred_what(enum fp_op op, bool is_double)
{
	return op | (is_double ? DEFERRED_DOUBLE : DEFERRED_SINGLE);
}

/* The observer list, and a summary of what its members want, which spares most walks of it. */
struct observers {
	struct cpu_observer *first;
	uint32_t events;		/* the union of the masks */
	uint64_t first_insn, last_insn; /* span the step windows that are given in instructions */
	uint64_t first_cycle;		/* at which the earliest of the other windows opens */
	uint64_t idle_limit;		/* from this cycle on, a window forbids idle skipping */
};

struct cpu {
	/* Translated code reaches the first 256 bytes with short displacements. */
	uint32_t gpr[GPR_COUNT];
	bool flag, carry, overflow; /* SR[F], SR[CY] and SR[OV] */
	bool in_delay_slot;
	uint32_t jump_target; /* where to go after the delay slot */
	struct deferred_fp deferred_fp;

	uint32_t pc, previous_pc;
	/*
	 * A timed block's addresses, if nothing records them. Zen pairs stores with loads by the
	 * low bits of their displacements, so from further away these would be mistaken for
	 * registers.
	 */
	uint32_t block_addresses[BLOCK_MAX_INSNS];
	uint32_t redirected_at; /* previous_pc at the last redirect */
	uint32_t sr;		/* without the three flags above */
	uint32_t flags;		/* enum block_flags: the modes of SR that are in effect */
	uint32_t epcr, eear, esr, evbar, aecr, aesr, fpcsr;
	uint32_t last_exception; /* enum vector, or 0 */
	uint32_t reservation;	 /* physical */
	uint64_t mac;
	uint32_t shadow_gpr[MAX_SHADOW_FILES * GPR_COUNT];

	struct cpu_config config;
	bool timed; /* timing_is_on, which cpu_step would otherwise look up every time */
	bool halted, out_of_memory;
	struct bus *bus;
	struct clock *clock;
	struct recorder *recorder;
	struct cpu_host host;
	struct translator *translator; /* NULL when interpreting */
	const struct translator_ops *translator_ops;
	uint32_t number;
	uint64_t stepped_until; /* no fast path runs below this instruction count */

	struct cpu *first_core, *next_core;
	struct cluster *cluster; /* NULL if this is the only core */
	struct cluster_member member;

	struct totals totals; /* lacks CAUSE_ISSUE, and the counts that the translator holds */
	uint64_t skipped_cycles;
	uint64_t idle_disturbances; /* see disturb_idle */

	struct tick tick;
	struct pic pic;
	struct power power;
	struct counters counters;
	struct debug_unit debug_unit;
	struct observers observers;
	struct idle_detector idle;
	struct pipeline pipeline;
	struct timed_memory timed_memory;
	struct coherence coherence;
	struct open_block block;
	struct translator_tables translator_tables;

	/* Large, and mostly never touched. */
	struct debug_stops stops;
	struct open_handlers handlers;
	struct taken_requests taken_requests;
	struct open_block paused_block; /* see cpu_pause_recording */
	struct function_hooks function_hooks;
	uint32_t snooped_lines[CACHE_MAX_SETS * CACHE_MAX_WAYS]; /* for timed_memory */
	struct mmu dmmu, immu;
	struct code code;
};

static inline bool is_timed(const struct cpu *cpu)
{
	return cpu->timed;
}

static inline struct cpu *running_core(struct cpu *cpu)
{
	return cpu->cluster ? cpu->cluster->running : cpu;
}

/* The guest saw or changed something beyond its registers and memory, so it is not idle. */
static inline void disturb_idle(struct cpu *cpu)
{
	cpu->idle_disturbances++;
}

/* Sets the PC other than by a jump: for an exception, l.rfe or a write to NPC. */
static inline void redirect(struct cpu *cpu, uint32_t pc)
{
	cpu->redirected_at = cpu->previous_pc;
	cpu->pc = pc;
	cpu->in_delay_slot = false;
}

/* run.c: cpu_run for one core, by its own clock and count. */
enum cpu_stop core_run(struct cpu *cpu, uint64_t cycle_limit, uint64_t instruction_limit);

/* state.c. Makes what is recorded next belong to this core of a cluster. */
void record_as_core(struct cpu *cpu);

/* Writes the open block to the raw trace. */
void record_open_block(struct cpu *cpu);

static inline void end_block(struct cpu *cpu)
{
	if (cpu->recorder && cpu->block.insn_count)
		record_open_block(cpu);
	cpu->block.insn_count = 0;
}

/* end_block for a core that need not be running, which observers then see as the current one. */
void cut_block(struct cpu *cpu);

/* Records an event with these values. In the recording it precedes the open block, if any. */
#define RECORD(cpu, event_kind, ...)                                                         \
	do {                                                                                 \
		if ((cpu)->recorder)                                                         \
			cpu_record(cpu, &(struct trace_event){ .kind = event_kind,           \
							       .values = { __VA_ARGS__ } }); \
	} while (0)

/* Sets a register other than as the result of an instruction. */
void write_gpr(struct cpu *cpu, uint32_t number, uint32_t value);

/* spr.c */

/* Whether the current mode may use the register. If not, a read gives 0 and a write is lost. */
bool spr_may_read(const struct cpu *cpu, uint32_t number);
bool spr_may_write(const struct cpu *cpu, uint32_t number);

/* Where a register lies that only holds a value, as EPCR and the shadow GPRs do; or NULL. */
const uint32_t *spr_storage(const struct cpu *cpu, uint32_t number);

/* VR, UPR, CPUCFGR and their like; 0 for any other register. */
uint32_t config_register_read(const struct cpu *cpu, uint32_t number);

/* Writes an SPR without checking the mode. To read one, call cpu_spr. */
void spr_write(struct cpu *cpu, uint32_t number, uint32_t value);

uint32_t sr_read(const struct cpu *cpu);
void sr_write(struct cpu *cpu, uint32_t value);

/* spr_presence.c */

enum spr_presence { SPR_PRESENT, SPR_NOT_CONFIGURED, SPR_UNDEFINED };

enum spr_presence spr_presence(const struct cpu_config *config, uint32_t number);

/* exception.c */

void exception_reset(struct cpu *cpu);

/*
 * cpu->pc is the instruction that raised the exception or, for an interrupt, the next one.
 * `address` goes to EEAR for the exceptions that set it; `latency` is for the recording.
 */
void exception_enter(struct cpu *cpu, enum vector vector, uint32_t address, uint64_t latency);

void exception_return(struct cpu *cpu);

/* snoop.c: between these calls the core observes the bus. Its timed memory must exist. */
void snoop_start(struct cpu *cpu);
void snoop_stop(struct cpu *cpu);

/* observer.c */

void observers_summarize(struct observers *observers);
void observers_notify(struct cpu *cpu, const struct cpu_event *event);
/* For the instruction that has just ended, and that began in cycle `began`. */
void observers_notify_step(struct cpu *cpu, const struct step_report *step, uint64_t began);

static inline bool is_observed(const struct cpu *cpu, enum cpu_event_kind kind)
{
	return cpu->observers.events & kind;
}

/* Takes the initializers of a struct cpu_event, which is built only if an observer wants it. */
#define NOTIFY(cpu, event_kind, ...)                                                              \
	do {                                                                                      \
		if (is_observed(cpu, event_kind))                                                 \
			observers_notify(cpu,                                                     \
					 &(struct cpu_event){ .kind = event_kind, __VA_ARGS__ }); \
	} while (0)

/* NOTIFY for a kind of event that has no data. */
static inline void notify_plain(struct cpu *cpu, enum cpu_event_kind kind)
{
	if (is_observed(cpu, kind))
		observers_notify(cpu, &(struct cpu_event){ .kind = kind });
}

#endif
