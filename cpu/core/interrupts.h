/* Taking interrupts, and sleeping until one comes. */
#ifndef CPU_CORE_INTERRUPTS_H
#define CPU_CORE_INTERRUPTS_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/pic.h"

enum pmr_bits { PMR_DOZE = 1 << 4, PMR_SLEEP = 1 << 5, PMR_SUSPEND = 1 << 7, PMR_WRITABLE = 0xff };

struct power {
	uint32_t pmr;
	uint64_t slept; /* cycles that the recording and the pipeline have not been told of */
	uint64_t slept_earlier; /* of those, the ones before a restore, which no recording gets */
	uint64_t woke_before; /* the number of the first instruction after the last sleep, from 1 */
};

static inline bool power_is_asleep(const struct power *power)
{
	return power->pmr & (PMR_DOZE | PMR_SLEEP);
}

/*
 * For the tick timer and each PIC line: the cycle in which the last interrupt taken was requested,
 * plus 1; 0 if none was taken. Only the recording needs these, so snapshots leave them out.
 */
struct taken_requests {
	uint64_t tick, lines[PIC_LINES];
};

struct cpu;

/* SR_IEE and SR_TEE, for the interrupts that would be taken if SR enabled them. */
uint32_t interrupts_requested(const struct cpu *cpu);

/*
 * Between two instructions: enters the handler if an enabled interrupt is pending. False if the
 * interrupt must be put off, in which case the caller must ask again after a single instruction.
 */
bool take_interrupt(struct cpu *cpu);

/* At the end of a run: records a TRACE_WAITING event for each interrupt that is still pending. */
void interrupts_record_waiting(struct cpu *cpu);

/* The cycles until the tick timer sees the last instruction's write to the SPR `number`. */
uint32_t tick_write_lag(struct cpu *cpu, uint32_t number);

/*
 * Call after timing a store to a device that started in cycle `began`. Postpones the interrupts
 * that the store raised until it has left the store buffer.
 */
void delay_requests_of_store(struct cpu *cpu, uint64_t began);

void power_write(struct cpu *cpu, uint32_t value);

/* Wakes the processor if an interrupt is pending, enabled in SR or not. True if it is awake. */
bool power_try_to_wake(struct cpu *cpu);

void power_sleep_until(struct cpu *cpu, uint64_t cycle);

/* Reports the time slept so far to the recording and the pipeline. */
void power_report_sleep(struct cpu *cpu);

#endif
