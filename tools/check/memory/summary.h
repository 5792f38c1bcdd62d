/*
 * The memory checker's summary of a block: what the block does when nothing is wrong, in a form
 * that takes a few host instructions to apply. A "tag" identifies a block in the raw trace
 * (support/trace/raw.h). "Slow flags" are conditions under which a summary may not hold; a block
 * takes the slow path if any flag in its summary's mask is set.
 */
#ifndef TOOLS_CHECK_MEMORY_SUMMARY_H
#define TOOLS_CHECK_MEMORY_SUMMARY_H

#include "cpu/isa/decode.h"
#include "support/base/core_kind.h"
#include "support/base/intern.h"
#include "support/base/vector.h"
#include "tools/check/memory/paths.h"
#include "tools/check/memory/shadow.h"
#include "tools/guest/model.h"

/* The low slow flags mark the registers with undefined bits, numbered as by insn_reads. */
enum { TAINTED_REGISTERS = FLAG_REGISTER + 1 };

#define SLOW_TAINT(number) ((uint64_t)1 << (number))
#define SLOW_ALLOCATOR ((uint64_t)1 << 33) /* an allocator is running */
#define SLOW_PAGING ((uint64_t)1 << 34)	   /* always set, for blocks with the DMMU on */
#define SLOW_ALWAYS ((uint64_t)1 << 35)	   /* always set */

/* The flags that the inner loop for allocators deals with itself. */
#define SERVED_IN_ALLOCATOR (SLOW_ALLOCATOR | SLOW_PAGING)

/* An instruction, with what the slow path would otherwise work out each time. */
struct checked_insn {
	uint64_t sources, targets; /* of taint */
	struct insn insn;
	bool sets_sp;	  /* as in support/trace/values.h */
	bool moves_stack; /* it writes r1, or reaches below it */
	bool is_folded;	  /* a constant that it gives may be a later mask or shift count */
};

/* What every block needs comes last, to share a line of the host's cache. */
struct block_summary {
	struct checked_insn *insns;
	struct path_tree paths; /* that have begun with the block in an allocator */
	uint32_t pc, last_pc, flags;
	uint32_t access_count;
	uint64_t stores; /* bit n: access n is a store, and is not based on r1 */
	struct block_effect effect;
	uint8_t backoff;     /* runs left that skip the quickest check, after it failed */
	uint64_t slow_mask;  /* the slow flags under which the summary does not hold */
	uint64_t kept_flags; /* all slow flags but those of the registers written */

	/* Shadow bits needed per access, first byte lowest; then a 0 for each value, and two more.
	 */
	uint32_t needs[];
};

/* Each core binds tags for itself, since it has an I-cache of its own to be checked. */
struct bindings {
	VECTOR(struct block_summary *) by_tag; /* by tag_index; `unknown` until a tag is bound */
	VECTOR(uint32_t) bound;		       /* the indexes that are not `unknown` */
};

struct summaries {
	struct bindings current;
	struct bindings paused[MAX_CORES]; /* empty for the current core */
	struct intern_table keys;	   /* blocks that differ only in stalls share a key */
	VECTOR(struct block_summary *) by_key;
	struct block_summary *unknown; /* has every slow flag in its mask, and UNKNOWN_PC */
};

/* False if out of memory. */
bool summaries_reserve(struct summaries *summaries, uint32_t tag_count);

/* Changes `current` from one core's to another's. False if out of memory. */
bool summaries_switch_core(struct summaries *summaries, uint32_t from, uint32_t to);

/* Gives the tag the summary of its block, which is made if need be. NULL if out of memory. */
const struct block_summary *summaries_bind(struct summaries *summaries, uint32_t index,
					   const struct trace_block *block);

/* Unbinds every tag of every core, so that its code is checked again when it next runs. */
void summaries_unbind(struct summaries *summaries);

/* Leaves the summaries as if zero-initialised. */
void summaries_clear(struct summaries *summaries);

struct checked_insn checked_insn_of(uint32_t word);

static inline uint32_t access_width(uint8_t access)
{
	return access / ACCESS_8;
}

/* The shadow bits that the access needs, first byte lowest. */
static inline uint32_t access_needs(uint8_t access)
{
	uint32_t each = access & ACCESS_WRITE ? SHADOW_OPEN : SHADOW_READABLE;

	return each * (EVERY_BYTE >> (32 - 8 * access_width(access)));
}

#endif
