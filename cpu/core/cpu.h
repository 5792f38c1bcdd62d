/*
 * The processor's interface to the rest of the simulator. To watch it, see observer.h.
 *
 * A struct cpu is one core. A function about registers, caches or interrupt lines acts on that
 * core. Running, totals, observers, stops, recording and snapshots are the whole processor's, and
 * any of its cores stands for it.
 */
#ifndef CPU_CORE_CPU_H
#define CPU_CORE_CPU_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/isa/decode.h"
#include "mem/bus.h"
#include "mem/cache.h"
#include "mem/mmu_config.h"
#include "support/base/clock.h"
#include "support/base/core_kind.h"
#include "support/base/error.h"
#include "support/trace/cost.h"
#include "support/trace/recorder/recorder.h"
#include "support/trace/timing_config.h"

enum engine { ENGINE_TRANSLATOR, ENGINE_INTERPRETER };

struct pic_config {
	bool enabled;
	enum pic_kind kind;
	bool unmaskable_lines; /* lines 0 and 1 */
};

struct cpu_config {
	enum core_kind core;
	uint32_t core_count;	/* up to MAX_CORES; 0 counts as 1 */
	uint64_t schedule_seed; /* 0 for the plain schedule */
	bool baseline_x86;	/* translate as for the oldest hosts, so that tests cover those */
	bool eager_translator;	/* optimise code after few uses, so short tests cover that */
	uint32_t vr;
	uint32_t upr;	       /* the bits of modelled units follow the configuration instead */
	uint32_t cpucfgr;      /* ND and AECSRP take effect; other bits follow the configuration */
	uint32_t sr;	       /* before the reset exception */
	uint32_t shadow_files; /* 0 to 15 */
	bool single_precision, double_precision;
	bool without_mac;
	bool has_evbar;
	uint32_t evbar;
	bool has_reset_address; /* the core starts there, and not at its reset vector */
	uint32_t reset_address;
	bool power_management, performance_counters, debug_unit;
	struct pic_config pic;
	struct mmu_config immu, dmmu;
	struct timing_config timing;
};

struct cpu;

/* Serves l.nop K, unless K is 0. The totals include the instruction; clock.now does not yet. */
struct cpu_host {
	void (*nop)(void *self, struct cpu *cpu, uint32_t k); /* may be NULL */
	void *self;
};

struct cpu_wiring {
	struct bus *bus; /* open */
	struct clock *clock;
	struct recorder *recorder; /* or NULL */
	struct cpu_host host;
	struct cpu **current; /* with several cores: is kept pointing to the one that runs */
};

/* The address of the first instruction, and the SR that it finds. */
uint32_t cpu_reset_vector(const struct cpu_config *config);
uint32_t cpu_reset_sr(const struct cpu_config *config);

/* Core 0 of a processor just out of reset. A core interprets until it is given a translator. */
struct cpu *cpu_create(const struct cpu_config *config, const struct cpu_wiring *wiring,
		       struct error *err);

/* Call while the bus and clock exist, and after closing a recorder whose trace was observed. */
void cpu_destroy(struct cpu *cpu);

uint32_t cpu_core_count(const struct cpu *cpu);
uint32_t cpu_core_number(const struct cpu *cpu);
struct cpu *cpu_core(const struct cpu *cpu, uint32_t number); /* NULL past the last */

enum cpu_stop {
	CPU_AT_LIMIT,
	CPU_HALTED,    /* cpu_halt was called */
	CPU_SUSPENDED, /* PMR[SUME] */
	CPU_WAITING,   /* as CPU_AT_LIMIT, but idle with no event due: only host input can end it */
	CPU_OUT_OF_MEMORY,
	CPU_AT_BREAKPOINT, /* see cpu/core/debug.h */
	CPU_AT_WATCHPOINT,
	CPU_STALLED, /* by the debug unit; the next call goes on */
};

/*
 * Runs, firing the clock's events, until clock.now reaches `cycle_limit` or the instruction
 * count reaches `instruction_limit`. Both are absolute, and may be NEVER. The instruction limit
 * is met exactly, the cycle limit by the instruction that reaches or crosses it. Nothing that
 * the guest, the totals or a recording can show depends on how a run is divided into calls.
 *
 * Idle time, be it sleep or a loop that changes nothing, is skipped up to the next event or
 * limit. With neither, the call returns CPU_WAITING at once.
 *
 * With several cores the count is their sum, and clock.now is the time of the one furthest behind.
 */
enum cpu_stop cpu_run(struct cpu *cpu, uint64_t cycle_limit, uint64_t instruction_limit);

/* Ends cpu_run after the current instruction. For callbacks, not for signal handlers. */
void cpu_halt(struct cpu *cpu);

/* Records the unfinished block and any time slept. Call before closing the recorder. */
void cpu_finish_recording(struct cpu *cpu);

void cpu_set_interrupt_line(struct cpu *cpu, uint32_t line, bool raised);
/* Requests an interrupt, which stays pending until the guest acknowledges it. */
void cpu_pulse_interrupt_line(struct cpu *cpu, uint32_t line);
/* Whether raising the line now would interrupt or wake the processor. */
bool cpu_accepts_interrupt(const struct cpu *cpu, uint32_t line);
/* Whether PICMR, if there is one, lets the line through. */
bool cpu_unmasks_line(const struct cpu *cpu, uint32_t line);

/*
 * Lets a loop that polls a device count as idle, if its reads leave the device as it was. `digest`
 * returns a hash of the whole state of the device at the address, or 0 if every read must be made.
 */
typedef uint64_t device_digest_fn(void *self, uint32_t physical_address);
void cpu_allow_idle_polling(struct cpu *cpu, device_digest_fn *digest, void *self);

/* Whether the processor is in an idle loop that reads a device. */
bool cpu_is_polling(const struct cpu *cpu);

bool cpu_is_asleep(const struct cpu *cpu);
bool cpu_timer_is_armed(const struct cpu *cpu); /* so that it will set TTMR[IP] */
/* Whether that is so, or an interrupt is about to be taken or to wake the core. */
bool cpu_expects_interrupt(const struct cpu *cpu);

/* Whether this event of the clock is the tick timer's. */
bool cpu_owns_event(const struct cpu *cpu, const struct event *event);

/* NULL if there is no such cache, or the timing model has no use for it. */
const struct cache *cpu_cache(const struct cpu *cpu, bool for_code);

enum engine cpu_engine(const struct cpu *cpu);
uint32_t cpu_pc(const struct cpu *cpu);		 /* of the next instruction */
uint32_t cpu_block_flags(const struct cpu *cpu); /* the modes that are in effect */
uint32_t cpu_gpr(const struct cpu *cpu, uint32_t number);
const uint32_t *cpu_gprs(const struct cpu *cpu); /* all of them, until it runs again */
void cpu_set_gpr(struct cpu *cpu, uint32_t number, uint32_t value);
/* Whether the next instruction is a delay slot, and where its jump leads. */
bool cpu_pending_jump(const struct cpu *cpu, uint32_t *target);
/* Makes the next instruction the delay slot of a jump to `target`. */
void cpu_enter_delay_slot(struct cpu *cpu, uint32_t target);
uint32_t cpu_spr(const struct cpu *cpu, uint32_t number); /* as the supervisor would read it */

enum { VECTORS_BYTES = 0x1000 }; /* EVBAR is a multiple of this on every core */

/* Where the handler of this exception starts, as SR and EVBAR now stand. */
uint32_t cpu_handler_address(const struct cpu *cpu, uint32_t vector);

uint64_t cpu_instructions(const struct cpu *cpu);
uint64_t cpu_skipped_cycles(const struct cpu *cpu);

/* How many instructions this core has run by cpu_step, replays included. No result depends on it.
 */
uint64_t cpu_stepped_instructions(const struct cpu *cpu); /* idle time that cost the host nothing */
struct totals cpu_totals(const struct cpu *cpu);	  /* slow: not for every call of cpu_run */

/* One core's own figures. Its cycles may be ahead of clock.now. */
uint64_t cpu_core_instructions(const struct cpu *cpu);
uint64_t cpu_core_cycles(const struct cpu *cpu);
struct totals cpu_core_totals(const struct cpu *cpu);

struct exception_report {
	uint32_t vector; /* 0 if there has been none since reset */
	bool set_eear;
};

struct exception_report cpu_last_exception(const struct cpu *cpu);

#endif
