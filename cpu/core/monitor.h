/*
 * What whoever explains hangs needs to see. Exceptions and device accesses take the slow path
 * anyway, and instructions are shown only for short spells. None of it changes a result.
 */
#ifndef CPU_CORE_MONITOR_H
#define CPU_CORE_MONITOR_H

#include "cpu/core/cpu.h"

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
	uint32_t pc, address; /* the second is physical */
	uint32_t value;
	enum width width;
	bool is_write;
};

/* Set all the functions, or none. */
struct cpu_monitor {
	void (*entering)(void *self, const struct exception_entry *entry, const uint32_t *gpr);
	void (*returned)(void *self);
	void (*accessed)(void *self, const struct device_access *access);
	/*
	 * Stands for the whole state of the device at this address. A loop whose reads leave it as
	 * it was can be idle. 0 if every read must be made.
	 */
	uint64_t (*device_digest)(void *self, uint32_t address);
	void (*stepped)(void *self, const struct step_report *step);
	void *self;
};

void cpu_set_monitor(struct cpu *cpu, const struct cpu_monitor *monitor);

/*
 * Shows every instruction that begins in this cycle or later, or none if it is NEVER. With
 * `skips_idle`, whole laps of an idle loop may be left out once a few have been shown.
 */
void cpu_monitor_steps(struct cpu *cpu, uint64_t from, bool skips_idle);

/* Whether the processor is in an idle loop that reads a device. */
bool cpu_is_polling(const struct cpu *cpu);

/* Whether PICMR, if there is one, lets the line through. */
bool cpu_unmasks_line(const struct cpu *cpu, uint32_t line);

/* Whether the event is the tick timer's. */
bool cpu_owns_event(const struct cpu *cpu, const struct event *event);

#endif
