/*
 * A path is a run in the form that the timing model needs to time it again (retime.h): a sequence
 * of steps, each a word that names a code, followed by that code's operands.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_PATH_H
#define TOOLS_ANALYSIS_WHATIF_PATH_H

#include "cpu/isa/abi.h"
#include "cpu/isa/decode.h"
#include "cpu/timing/timed_memory.h"
#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/trace/trace.h"

enum code_kind {
	/* Operands: each data access's paddr (timed_memory.h), then the value for `spr`, if any. */
	CODE_BLOCK,
	CODE_INTERRUPT, /* its one instruction is the one that the interrupt flushed */
	CODE_SLEEP,	/* operands: the cycles, low half first */
	CODE_DMA,	/* operands: the address, and the number of words */
};

struct path_code {
	uint32_t kind;			 /* enum code_kind */
	uint32_t pc, physical_pc, flags; /* as in struct trace_block */
	uint32_t exception;		 /* the vector that follows its last instruction, or 0 */
	uint32_t spr;			 /* the cache block register that it wrote, or 0 */
	uint32_t insn_count, operand_count;
	struct path_insn {
		struct insn decoded; /* once for all the times that the model runs it */
		uint16_t access;     /* enum access_bits */
		uint16_t shift;	     /* as in struct timed_insn */
	} insns[];
};

union path_code_buffer {
	struct path_code code;
	uint8_t room[sizeof(struct path_code) + BLOCK_MAX_INSNS * sizeof(struct path_insn)];
};

static inline size_t path_code_size(const struct path_code *code)
{
	return sizeof(*code) + code->insn_count * sizeof(*code->insns);
}

/* The enum access_bits of the data access that has this operand. */
uint32_t path_code_access(const struct path_code *code, uint32_t operand);

/* A step is its code's number, shifted past these bits. */
enum {
	STEP_TAKEN = 1,	       /* the block's conditional branch was taken */
	STEP_WAITS = 2,	       /* the block is part of a wait (waits.h) */
	STEP_IN_TICK = 4,      /* of the tick timer's handler */
	STEP_IN_INTERRUPT = 8, /* of an external interrupt's handler */
	STEP_CORE_SHIFT = 4,   /* three bits have the number of its core */
	STEP_SHIFT = 7,
};

static inline uint32_t step_core(uint32_t step)
{
	return step % (1 << STEP_SHIFT) >> STEP_CORE_SHIFT;
}

/* The paddr of a data access with the DMMU off. */
static inline uint32_t plain_paddr(uint32_t address)
{
	return (address & ~3U) | (address >= FIRST_UNCACHED ? PADDR_UNCACHED : 0);
}

/* Whether a load or store takes its address from r1. */
static inline bool word_is_based_on_sp(uint32_t word)
{
	return (word >> 16 & 31) == STACK_POINTER;
}

/* A mark is a point in one core's steps whose recorded cycle is known. Each core counts its own. */
enum path_event_kind {
	EVENT_MARK,
	EVENT_SPIN, /* the core begins to wait, in a spin that uses the bus */
	EVENT_REST, /* likewise, but asleep or in its caches */

	/* The core cannot go on until `cycle` has come for the `source` core. Any wait ends. */
	EVENT_AWAIT,

	EVENT_END, /* of the run, which this core brings about */
};

/* What tells the cores of a path when they may run its steps (handoffs.h). */
struct path_event {
	uint64_t cycle;	   /* as recorded */
	uint32_t position; /* in the path: it comes before the step there */
	uint8_t kind;	   /* enum path_event_kind */
	uint8_t core, source;
	uint32_t mark; /* of the source, which tells when `cycle` comes in another timing */

	/* If the cores may come in another order: */
	uint32_t most_stall; /* UINT32_MAX if the core would wait all the same */
	uint32_t polled;     /* the cycles before this that it may have spent waiting */
};

struct path {
	VECTOR_MEMBERS(uint32_t);
	VECTOR(struct path_event) events; /* none with one core */
};

static inline void path_clear(struct path *path)
{
	path->count = path->events.count = 0;
}

static inline void path_free(struct path *path)
{
	vector_free(&path->events);
	vector_free(path);
}

/* The codes of one or more paths, and what is known of the words in memory. Starts as zeros. */
struct path_codes {
	struct intern_table table;
	VECTOR(const struct path_code *) all;
	struct intern_table page_numbers;
	VECTOR(uint32_t *) pages;
	uint64_t word_changes;
};

/* Adds a code unless it is there already, and returns its number. */
uint32_t path_codes_add(struct path_codes *codes, const struct path_code *code);
void path_codes_free(struct path_codes *codes);

/* Brings a copy up to date, for another thread to read. It shares the codes, and can add none. */
void path_codes_mirror(struct path_codes *copy, const struct path_codes *codes);

static inline const struct path_code *step_code(const struct path_codes *codes, uint32_t step)
{
	return codes->all.items[step >> STEP_SHIFT];
}

/* The instructions of a block that have an operand, in the order of those. */
#define FOR_ACCESSES(insn, code)                                    \
	for (const struct path_insn *(insn) = (code)->insns;        \
	     (insn) < (code)->insns + (code)->insn_count; (insn)++) \
		if ((insn)->access)

#define FOR_STEPS(step, path, codes)                                            \
	for (const uint32_t *(step) = (path)->items; (step) < vector_end(path); \
	     (step) += 1 + step_code(codes, *(step))->operand_count)

/* Fetch runs ahead into words that never run. One that was never set reads as l.nop. */
void path_codes_set_words(struct path_codes *codes, uint32_t physical, const uint32_t *words,
			  uint32_t count);
uint32_t path_codes_word(const struct path_codes *codes, uint32_t physical);

#endif
