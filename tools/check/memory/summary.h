/* What a block does when nothing is wrong, in a form that takes a few instructions to apply. */
#ifndef TOOLS_CHECK_MEMORY_SUMMARY_H
#define TOOLS_CHECK_MEMORY_SUMMARY_H

#include "cpu/isa/decode.h"
#include "support/base/bytes.h"
#include "support/base/intern.h"
#include "support/trace/trace.h"

/* Reasons to look closely. Bits 0 to 31 are the registers, while they lack a value. */
enum { TAINTED_REGISTERS = FLAG_REGISTER + 1 };

#define CONCERN_REGISTER(number) ((uint64_t)1 << (number))
#define CONCERN_REGISTERS (CONCERN_REGISTER(TAINTED_REGISTERS) - 1)
#define CONCERN_DELAY_SLOT ((uint64_t)1 << 33) /* the last block ended before one */
#define CONCERN_LOST_STACK ((uint64_t)1 << 34) /* r1 is not known */
#define CONCERN_ALLOCATOR ((uint64_t)1 << 35)  /* one is running */
#define CONCERN_PAGING ((uint64_t)1 << 36)     /* always set, for blocks with the DMMU on */
#define CONCERN_ALWAYS ((uint64_t)1 << 37)     /* always set */

enum jump_kind { JUMP_NONE, JUMP_WITHIN, JUMP_CALL, JUMP_RETURN };

struct transfer {
	enum jump_kind kind;
	uint32_t pc;
};

struct summary {
	uint64_t heeds;	  /* the concerns under which the summary does not hold */
	uint64_t leaves;  /* all but the registers that it writes */
	uint8_t wariness; /* for this many more runs it is expected to give bytes their value */
	bool uses_stack;  /* the next three matter */
	int32_t move;	  /* of r1 */
	int32_t lowest;	  /* r1, or access based on it, from r1 at the start */
	struct transfer jump;
	uint32_t last_pc;
	struct insn *insns;
	uint32_t needs[]; /* the shadow bits of each access, first byte lowest; then two of 0 */
};

struct summaries {
	struct summary **by_tag; /* by tag_index; `unknown` until a tag is admitted */
	uint32_t tag_count;
	struct bytes admitted; /* the indexes that are not `unknown` */
	struct intern_table keys;
	struct bytes by_key;	 /* struct summary *; blocks that differ only in stalls share one */
	struct summary *unknown; /* heeds every concern */
};

/* These two return false or NULL without memory. */
bool summaries_reserve(struct summaries *summaries, uint32_t tag_count);
const struct summary *summaries_admit(struct summaries *summaries, uint32_t index,
				      const struct trace_block *block);

/* Every tag will have to be admitted again. */
void summaries_dismiss(struct summaries *summaries);

/* Leaves them as if zero-initialised. */
void summaries_clear(struct summaries *summaries);

/* As concerns, the flag included. */
uint64_t registers_read(const struct insn *insn);
uint64_t registers_written(const struct insn *insn);

enum jump_kind jump_kind_of(const struct insn *insn, uint32_t block_flags);

static inline bool moves_stack_pointer(const struct insn *insn)
{
	return insn->opcode == OP_addi && insn->d == 1 && insn->a == 1;
}

static inline uint32_t access_width(uint8_t access)
{
	return access / ACCESS_8;
}

#endif
