/* The decoded-instruction cache: each word is decoded once, and kept until it is written. */
#ifndef CPU_CORE_CODE_H
#define CPU_CORE_CODE_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/isa/decode.h"
#include "mem/mmu.h"
#include "support/trace/timing_config.h"

enum { PAGE_INSNS = PAGE_BYTES / 4, OP_UNDECODED = OPCODE_COUNT };

struct code_page {
	uint32_t address;
	struct code_page *next;
	struct translation *translations; /* the list of this page's translated blocks */
	uint64_t virtual_pages;		  /* a bit for each one that they run at, modulo 64 */
	uint32_t rewrites;		  /* how often a write has dropped the translations */
	uint32_t visits;		  /* attempts to translate here since the last rewrite */
	bool translated[PAGE_INSNS];
	bool met_stale_code; /* a translation may end early where the I-cache is out of date */
	bool shares_line_with_data[PAGE_BYTES / LEAST_LINE_BYTES]; /* see code_shares_line */
	uint32_t starting_at[PAGE_INSNS]; /* the newest translation's number plus one, or 0 */
	/* The extra entry stays undecoded, which stops execution at the end of the page. */
	struct insn insns[PAGE_INSNS + 1];
};

struct code {
	struct code_page *first;
	uint32_t page_count;
	struct code_page *pages[PAGE_COUNT]; /* by physical page */
};

struct cpu;

/* As decode, but what this processor lacks or forbids is OP_illegal. */
struct insn decode_for(const struct cpu *cpu, uint32_t word);

/* Decodes and caches a word. NULL if it is stale (coherence.h), not in memory, or calloc fails. */
const struct insn *code_decode(struct cpu *cpu, uint32_t physical_address);

static inline const struct insn *code_at(struct cpu *cpu, const struct code *code,
					 uint32_t physical_address)
{
	const struct code_page *page = code->pages[physical_address >> PAGE_BITS];
	const struct insn *insn = page ? &page->insns[physical_address / 4 % PAGE_INSNS] : NULL;

	return insn && insn->opcode != OP_UNDECODED ? insn : code_decode(cpu, physical_address);
}

/* A flag, set if this I-cache line also holds written data and so is not watched (mem/stale.h). */
bool *code_shares_line(const struct cpu *cpu, struct code_page *page, uint32_t physical_address);

/* Forgets the word, and any translation that holds it. Its MARK_CODE stays, for other cores. */
void code_forget_word(struct cpu *cpu, uint32_t physical_address);

/* For struct bus_observer: makes every core forget the word. */
void code_written(void *self, uint32_t physical_address);

/* True when a guest has run through so much memory that code_clear should be called. */
bool code_is_crowded(const struct code *code);

/* Translations must have been dropped first. */
void code_clear(struct cpu *cpu);

#endif
