/*
 * The back end for any host. Its "code" for a block is this note, with which run.c interprets the
 * block and then does what translated code does: it runs the guards, looks the cost up in the
 * timing memo, writes the trace, and follows a link to the next block.
 */
#ifndef CPU_TRANSLATOR_PORTABLE_BLOCK_H
#define CPU_TRANSLATOR_PORTABLE_BLOCK_H

#include "cpu/translator/internal.h"

struct portable_block {
	struct translation *translation;
	uint32_t links[EXIT_COUNT]; /* the positions of the blocks that follow, or 0 */
	uint32_t paths[EXIT_COUNT]; /* in the memo */
	struct memo_path path_copies[EXIT_COUNT]; /* spare a miss of the host's cache */
	uint32_t worst_case, untimed_tag;
	uint64_t with_values; /* a bit for each instruction whose value is recorded */
	uint32_t runnable;    /* how many instructions to run, before bailing out if too few */
	uint8_t jump;	      /* as in struct block_ir */
	uint8_t access_count;
	bool is_complete, is_hooked, reports_switch, branches, jumps_by_register;
};

/* A timed block's note is followed by this. */
static inline const struct guard_list *guards_of(const struct portable_block *block)
{
	return (const struct guard_list *)(block + 1);
}

uint32_t run_portable(struct translator *translator, uint32_t code);

#endif
