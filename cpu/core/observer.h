/*
 * The one way to watch a processor. An observer is a callback and a mask of the events that it
 * wants. A processor takes any number, and calls them in the order in which they were added.
 * Observing changes neither the guest, nor its cycles, nor its recording. An observer sees every
 * core. An event is of the current one (struct cpu_wiring), and a step window counts by its own
 * cycles and instructions.
 *
 * Most events arise in cpu_step, the slow path that runs all rare cases anyway, and so cost the
 * engines nothing. But CPU_EVENT_STEP sends every instruction of the observer's step window through
 * cpu_step, and CPU_EVENT_BRANCH adds a call to each translated branch.
 */
#ifndef CPU_CORE_OBSERVER_H
#define CPU_CORE_OBSERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/core/cpu.h"

/* Each comment starts with the member of struct cpu_event that the kind fills in, if any. */
enum cpu_event_kind {
	/* step: an instruction in the step window has completed or raised an exception. */
	CPU_EVENT_STEP = 1 << 0,
	/* exception: a handler is about to be entered. No register has changed for it yet. */
	CPU_EVENT_EXCEPTION = 1 << 1,
	/* l.rfe is about to restore SR and the PC. */
	CPU_EVENT_EXCEPTION_RETURN = 1 << 2,
	/* bus_error: an access found nothing at its address. The exception follows. */
	CPU_EVENT_BUS_ERROR = 1 << 3,
	/* device_access: a load or store has reached a device. */
	CPU_EVENT_DEVICE_ACCESS = 1 << 4,
	/* stale_read: the instruction, which has changed no register yet, read stale data. */
	CPU_EVENT_STALE_READ = 1 << 5,
	/* cache_control: an SPR of either cache has been written. */
	CPU_EVENT_CACHE_CONTROL = 1 << 6,
	/* external_write: DMA or a debugger has written memory. */
	CPU_EVENT_EXTERNAL_WRITE = 1 << 7,
	/*
	 * branch: l.bf or l.bnf has been decided. Translated code raises this itself, so registers
	 * and totals are not up to date, and the callback may not call the processor.
	 */
	CPU_EVENT_BRANCH = 1 << 8,
	/* observed_store: a store is about to write to a word that has MARK_OBSERVED. */
	CPU_EVENT_OBSERVED_STORE = 1 << 24,
	/* absent_spr: l.mfspr or l.mtspr is about to use a register that this core lacks. */
	CPU_EVENT_ABSENT_SPR = 1 << 25,

	/* The remaining kinds arise only in a processor that has a recorder. */

	/* trace: the next piece of the raw trace. recorder_catch_up asks for it early. */
	CPU_EVENT_TRACE = 1 << 9,
	/* The recorder is about to drop its tags (block numbers), so catch up with the trace. */
	CPU_EVENT_TAGS_DROPPED = 1 << 10,
	/* The state has been replaced, as by a snapshot, and does not follow from the trace. */
	CPU_EVENT_STATE_REPLACED = 1 << 11,
	/* pc: a block is about to start at a hooked function, or where a call of one returns. */
	CPU_EVENT_FUNCTION_HOOK = 1 << 12,
	/*
	 * stack_switch: a block that may have moved r1 to another stack has just been recorded. The
	 * PC and the totals are not up to date.
	 */
	CPU_EVENT_STACK_SWITCH = 1 << 20,
	/* Follows CPU_EVENT_STATE_REPLACED, so no observer forgets what is recorded now. */
	CPU_EVENT_STATE_RESUMED = 1 << 21,
};

/* What one attempt to run an instruction did. */
struct step_report {
	struct insn insn;
	uint32_t pc, physical_pc;
	bool fetched;		   /* if not, only `pc` and `exception` hold */
	uint32_t exception;	   /* the vector offset of the exception that it raised, or 0 */
	uint8_t access;		   /* enum access_bits, or 0 */
	uint32_t address;	   /* of the access, virtual; or the number of an SPR */
	uint32_t stored;	   /* the value of a store, cut to its width */
	uint32_t physical_address; /* of an access that raised no exception */
};

/* The processor as it was when an exception struck. */
struct exception_entry {
	uint32_t vector;
	uint32_t pc; /* of the instruction that raised it; for an interrupt, of the next one */
	uint32_t previous_pc, sr;
	uint32_t address; /* what EEAR gets, if anything; for an external interrupt, the line */
	uint64_t requested_at; /* of an interrupt: the cycle since which it has been pending */
	bool in_delay_slot;
	uint32_t jump_target;
};

struct device_access {
	uint32_t pc, address; /* the address is physical */
	uint32_t value;
	enum width width;
	bool is_write;
};

struct observed_store {
	const struct insn *insn;
	uint32_t pc, physical_address;
	uint32_t value; /* cut to the width */
	enum width width;
};

struct absent_spr {
	uint32_t pc, number;
	uint32_t value; /* of a write */
	bool is_write;
	bool is_architected; /* a core of another configuration has it */
};

/* A fetch or load that got from a cache what has since been replaced in memory. */
struct stale_read {
	bool is_fetch;
	uint32_t pc, address, physical_address;
	uint32_t size;		   /* in bytes */
	uint32_t value, in_memory; /* never equal */
	bool by_store;		   /* the processor itself overwrote the line first; otherwise: */
	uint32_t master;	   /* the base address of the device that overwrote the line */
	uint64_t cycle;		   /* of that write */
};

struct cpu_event {
	enum cpu_event_kind kind;
	union {
		const struct step_report *step;
		struct {
			const struct exception_entry *entry;
			const uint32_t *gpr;
			uint32_t epcr; /* where the handler will return to */
		} exception;
		struct {
			uint32_t physical_address;
			uint8_t access; /* enum access_bits */
		} bus_error;
		const struct device_access *device_access;
		const struct stale_read *stale_read;
		const struct observed_store *observed_store;
		const struct absent_spr *absent_spr;
		struct {
			uint32_t spr, value;
		} cache_control;
		struct {
			uint32_t physical_address;
			size_t size;
		} external_write;
		struct {
			const struct insn *insn;
			uint32_t pc;
			bool taken;
		} branch;
		struct {
			uint32_t old_sp, new_sp; /* before and after r1 was replaced */
		} stack_switch;
		const struct raw_trace *trace;
		uint32_t pc;
	};
};

/* The instructions for which an observer gets CPU_EVENT_STEP. All zeros means every one. */
struct step_window {
	uint64_t first_cycle;		/* the earliest cycle of a step; NEVER for none */
	uint64_t first_insn, last_insn; /* counting from 1; 0 for no bound */
	bool may_skip_idle; /* passes of an idle loop may be left out once a few were shown */
};

struct cpu_observer {
	void (*notify)(void *self, const struct cpu_event *event);
	void *self;
	uint32_t events; /* enum cpu_event_kind */
	struct step_window steps;
	struct cpu_observer *next; /* set by the processor */
};

/*
 * Adds the observer, which must stay where it is until it is removed or the processor destroyed.
 * Call it again after changing `events` or `steps`. A callback may call either function, except
 * for events that translated code raises: CPU_EVENT_BRANCH, _FUNCTION_HOOK, _STACK_SWITCH and
 * _TRACE.
 */
void cpu_observe(struct cpu *cpu, struct cpu_observer *observer);
void cpu_unobserve(struct cpu *cpu, struct cpu_observer *observer);

/*
 * Raises CPU_EVENT_FUNCTION_HOOK at the function's calls and returns. With `recorded`, they also
 * go into the recording. False if the address is unaligned or there are too many hooks. Without a
 * recorder it does nothing.
 */
bool cpu_hook_function(struct cpu *cpu, uint32_t address, bool recorded);

/* The same without a recorder, where each call and return costs as much as a breakpoint. */
bool cpu_hook_rare_function(struct cpu *cpu, uint32_t address);

/*
 * Adds an event to the recording, if there is one, before the block that is running or starts next.
 * Any callback may call this, except for CPU_EVENT_BRANCH and _TRACE.
 */
void cpu_record(struct cpu *cpu, const struct trace_event *event);

/*
 * Lets a debugger take back what a fast path has run. The guard is asked before anything else can
 * follow from that: at the path's end, where `event_kind` is 0, and before each event that
 * translated code raises for a hook or a switch. If it refuses, having called cpu_halt, the event
 * is dropped. It is also called after each step. NULL removes it. For one core only.
 */
typedef bool cpu_guard_fn(void *self, uint32_t event_kind);
void cpu_guard(struct cpu *cpu, cpu_guard_fn *guard, void *self);

/* Whether a guarded fast path is running, or its guard is being asked. */
bool cpu_runs_ahead(const struct cpu *cpu);

/* Fills in the part of the current block that has run, and its values. Returns its addresses. */
const uint32_t *cpu_open_block(const struct cpu *cpu, struct trace_block *block,
			       const uint32_t **values);

#endif
