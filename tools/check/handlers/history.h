/* The last blocks that some code has run, as a piece of raw trace (support/trace/raw.h). */
#ifndef TOOLS_CHECK_HANDLERS_HISTORY_H
#define TOOLS_CHECK_HANDLERS_HISTORY_H

#include "support/base/vector.h"
#include "support/trace/raw.h"

enum { HISTORY_MODES = BLOCK_SUPERVISOR | BLOCK_DMMU | BLOCK_IMMU };

/* Zero-initialised is empty. */
struct trace_history {
	VECTOR(uint32_t) words;
	size_t length; /* in words: what is older may be dropped */
	uint32_t
		mode; /* of HISTORY_MODES: blocks in another are passed over, as TLB handlers are */
	size_t cut;   /* a block starts here */
};

/* `from` is where a block starts: the start of the trace, or the first of the last `length` words.
 */
void history_add(struct trace_history *history, const struct raw_trace *trace,
		 const uint32_t *from);

/* Drops all that is older than `length`, so that what is left does not depend on the pieces. */
void history_trim(struct trace_history *history);

static inline void history_clear(struct trace_history *history)
{
	history->words.count = history->cut = 0;
}

/* An instruction that has run to its end. */
struct past_insn {
	uint32_t pc, word;
	uint8_t access; /* enum access_bits, or 0 */
	uint32_t address;
};

/* Where an instruction stands in a history. */
struct history_position {
	uint32_t offset; /* of its block's tag */
	uint16_t insn, access;
};

/* Reads the instruction at the position, and moves on. False at the end. */
static inline bool history_next(const struct trace_history *history,
				const struct trace_block *definitions, struct history_position *at,
				struct past_insn *insn)
{
	while (at->offset < history->words.count) {
		const uint32_t *raw = history->words.items + at->offset;
		const struct trace_block *block = &definitions[tag_index(*raw)];
		uint32_t i = at->insn;

		if (!raw_is_event(raw) && (block->flags & HISTORY_MODES) == history->mode &&
		    i + !!(block->flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT)) <
			    block->insn_count) {
			*insn = (struct past_insn){ block->pc + 4 * i, block->words[i],
						    block->accesses[i], 0 };
			if (insn->access)
				insn->address = raw[1 + at->access++];
			at->insn++;
			return true;
		}
		*at = (struct history_position){ .offset = at->offset + tag_length(*raw) };
	}
	return false;
}

#endif
