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
};

/*
 * For each source, 1 more than the cycle in which its last taken request was made, or 0. Only the
 * recording depends on it, so snapshots leave it out.
 */
struct taken_requests {
	uint64_t tick, lines[PIC_LINES];
};

struct cpu;

/* SR_IEE and SR_TEE, for the interrupts that would be taken if SR enabled them. */
uint32_t interrupts_requested(const struct cpu *cpu);

/*
 * Between two instructions: enters the handler if an enabled interrupt is pending. False if one
 * has to wait, in which case the caller must ask again after a single instruction.
 */
bool take_interrupt(struct cpu *cpu);

/* At the end of a run: a TRACE_WAITING for each request that has not been taken. */
void interrupts_record_waiting(struct cpu *cpu);

/* In how many cycles the timer sees what the last instruction wrote to this register. */
uint32_t tick_write_lag(struct cpu *cpu, uint32_t number);

/* After a store to a device, which began in this cycle, has been timed. */
void delay_requests_of_store(struct cpu *cpu, uint64_t began);

void power_write(struct cpu *cpu, uint32_t value);

/* Wakes the processor if an interrupt is pending, enabled in SR or not. True if it is awake. */
bool power_try_to_wake(struct cpu *cpu);

void power_sleep_until(struct cpu *cpu, uint64_t cycle);

/* Reports the time slept so far to the recording and the pipeline. */
void power_report_sleep(struct cpu *cpu);

#endif
