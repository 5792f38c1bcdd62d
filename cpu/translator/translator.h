/* Translates blocks of guest code to x86-64 and runs them. */
#ifndef CPU_TRANSLATOR_TRANSLATOR_H
#define CPU_TRANSLATOR_TRANSLATOR_H

#include <stdint.h>

#include "support/base/error.h"
#include "support/trace/cost.h"

struct code_page;
struct cpu;
struct translator;

/* Fails on another kind of host, or on one that refuses executable memory. */
struct translator *translator_create(struct cpu *cpu, struct error *err);
void translator_destroy(struct translator *translator);

/*
 * Outside a delay slot, runs for at most `budget` cycles, and stops before any instruction
 * that needs cpu_step. The processor is then exactly as if every instruction had been stepped.
 */
void translator_run(struct translator *translator, uint64_t budget);

void translator_drop_page(struct translator *translator, struct code_page *page);

/* Before the next run, if a translation starts at this virtual address. */
void translator_flush_if_entered_at(struct translator *translator, uint32_t pc);

/* Drops the translations that hold the instruction at this virtual address, or end before it. */
void translator_drop_address(struct translator *translator, uint32_t pc);

void translator_flush(struct translator *translator);

/* Adds the accesses, stalls and event counts that timed blocks have not put in cpu->totals. */
void translator_add_totals(const struct translator *translator, struct totals *totals);

/* Puts them there, after which the above is quick until translated code has run again. */
void translator_settle_totals(struct translator *translator);

#endif
