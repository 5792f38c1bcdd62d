/*
 * With several cores: the last few times that l.swa changed each word, by which the holder of a
 * lock can be named. Words share the log's places, so a history may be short or absent.
 */
#ifndef CPU_CORE_SWA_LOG_H
#define CPU_CORE_SWA_LOG_H

#include "cpu/core/cpu.h"

/* Enough for a ticket lock's holder, and a ticket of every core after that. */
enum { SWA_HISTORY = MAX_CORES + 1, SWA_LOG_WORDS = 4096 };

struct logged_swa {
	uint64_t cycle;
	uint32_t core, pc, link; /* `link` is r9 */
	uint32_t before, after;
};

struct swa_history {
	uint32_t physical_address;
	uint32_t count; /* of all that were added; `ring` has the last */
	struct logged_swa ring[SWA_HISTORY];
};

/* Call before an l.swa stores the value. */
void swa_log_add(struct cpu *cpu, uint32_t physical_address, uint32_t value);
void swa_log_clear(struct cpu *cpu);

/* The newest is of age 0. NULL if the log does not go back that far. */
const struct logged_swa *cpu_logged_swa(const struct cpu *cpu, uint32_t physical_address,
					uint32_t age);

#endif
