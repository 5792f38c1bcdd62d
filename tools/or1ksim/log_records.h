/* The text of or1ksim's execution and memory logs. doc/or1ksim.md shows each. */
#ifndef TOOLS_OR1KSIM_LOG_RECORDS_H
#define TOOLS_OR1KSIM_LOG_RECORDS_H

#include "cpu/core/observer.h"
#include "support/host/output.h"
#include "support/image/image.h"

/* In the order of the words of sim.exe_log_type. */
enum record_style { STYLE_DEFAULT, STYLE_HARDWARE, STYLE_SIMPLE, STYLE_SOFTWARE };

/* Logs the instruction that the processor has just run. */
void log_execution(struct output *out, enum record_style style, struct image *image,
		   const struct cpu *cpu, const struct step_report *step);
void log_ruler(struct output *out, uint64_t instruction);

/* With several cores, names this one unless it is `*named`, which starts as MAX_CORES. */
void log_core(struct output *out, const struct cpu *cpu, uint32_t *named);

void log_read(struct output *out, uint32_t address, uint32_t value);
void log_store(struct output *out, uint32_t address, enum width width, uint32_t value, bool direct);

/* Whether the instruction's load or store took place. */
static inline bool made_access(const struct step_report *step)
{
	return step->access && !step->exception;
}

#endif
