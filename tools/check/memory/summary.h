/*
 * The memory checker's summary of a block: what the block does when nothing is wrong, in a form
 * that takes a few host instructions to apply. A "tag" identifies a block in the raw trace
 * (support/trace/raw.h). "Slow flags" are conditions under which a summary may not hold; a block
 * takes the slow path if any flag in its summary's mask is set.
 */
#ifndef TOOLS_CHECK_MEMORY_SUMMARY_H
#define TOOLS_CHECK_MEMORY_SUMMARY_H

#include "cpu/isa/decode.h"
#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/trace/trace.h"

/* The low slow flags mark the registers with undefined bits, numbered as by insn_reads. */
enum { TAINTED_REGISTERS = FLAG_REGISTER + 1 };

#define SLOW_TAINT(number) ((uint64_t)1 << (number))
#define SLOW_ANY_TAINT (SLOW_TAINT(TAINTED_REGISTERS) - 1)
#define SLOW_DELAY_SLOT ((uint64_t)1 << 33) /* the last block ended before a delay slot */
#define SLOW_LOST_STACK ((uint64_t)1 << 34) /* r1 is not known */
#define SLOW_ALLOCATOR ((uint64_t)1 << 35)  /* an allocator is running */
#define SLOW_PAGING ((uint64_t)1 << 36)	    /* always set, for blocks with the DMMU on */
#define SLOW_ALWAYS ((uint64_t)1 << 37)	    /* always set */

/* JUMP_WITHIN is any jump or branch that neither calls nor returns. */
enum jump_kind { JUMP_NONE, JUMP_WITHIN, JUMP_CALL, JUMP_RETURN };

struct jump_site {
	enum jump_kind kind;
	uint32_t pc;
};

struct block_summary {
	uint64_t slow_mask;  /* the slow flags under which the summary does not hold */
	uint64_t kept_flags; /* all slow flags but those of the registers written */
	uint8_t backoff;     /* runs left that skip the quickest check, after it failed */
	bool uses_stack;     /* `move`, `lowest` or `jump` must be applied */
	int32_t move;	     /* of r1 */
	int32_t lowest;	     /* the lowest r1 or access based on r1, relative to r1 at the start */
	struct jump_site jump;
	uint32_t last_pc;
	struct insn *insns;
	uint32_t needs[]; /* shadow bits needed per access, first byte lowest; then two 0s */
};

struct summaries {
	VECTOR(struct block_summary *) by_tag; /* by tag_index; `unknown` until a tag is bound */
	VECTOR(uint32_t) bound;		       /* the indexes that are not `unknown` */
	struct intern_table keys;	       /* blocks that differ only in stalls share a key */
	VECTOR(struct block_summary *) by_key;
	struct block_summary *unknown; /* has every slow flag in its mask */
};

/* False if out of memory. */
bool summaries_reserve(struct summaries *summaries, uint32_t tag_count);

/* Gives the tag the summary of its block, which is made if need be. NULL if out of memory. */
const struct block_summary *summaries_bind(struct summaries *summaries, uint32_t index,
					   const struct trace_block *block);

/* Unbinds every tag, so that its code is checked again when it next runs. */
void summaries_unbind(struct summaries *summaries);

/* Leaves the summaries as if zero-initialised. */
void summaries_clear(struct summaries *summaries);

/*
 * insn_reads and insn_writes, adjusted for taint: an l.nop that prints or exits reads its argument,
 * and l.mtspr, which rarely names SR, leaves the flag's taint alone.
 */
uint64_t taint_sources(const struct insn *insn);

static inline uint64_t taint_targets(const struct insn *insn)
{
	return insn->opcode == OP_mtspr ? 0 : insn_writes(insn);
}

enum jump_kind jump_kind_of(const struct insn *insn, uint32_t block_flags);

static inline bool moves_stack_pointer(const struct insn *insn)
{
	return insn->opcode == OP_addi && insn->d == STACK_POINTER && insn->a == STACK_POINTER;
}

static inline uint32_t access_width(uint8_t access)
{
	return access / ACCESS_8;
}

#endif
