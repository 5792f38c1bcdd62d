/*
 * An "update" is a read-modify-write of a variable. This follows the value that was read through
 * registers and memory, to tell whether a later store to the variable was computed from it.
 */
#ifndef TOOLS_CHECK_HANDLERS_UPDATE_H
#define TOOLS_CHECK_HANDLERS_UPDATE_H

#include "cpu/isa/decode.h"

/* What is copied to more words than this is not followed there. */
enum { MAX_COPIES = 16 };

struct variable {
	uint32_t address, physical_address;
	uint32_t size; /* in bytes */
};

struct update {
	struct variable variable;
	uint32_t read_pc;
	uint32_t local_bases; /* a bit for each register through which only locals are reached */

	/* What depends on the value. */
	uint64_t registers; /* as for insn_reads */
	uint32_t copies[MAX_COPIES];
	uint32_t copy_count;

	/* What the code has done since it read the value. */
	bool has_tested;	     /* set the flag from it */
	bool has_loaded, has_stored; /* something other than a local, or made a system call */
	bool has_set_spr;
};

enum update_progress {
	UPDATE_OPEN,
	UPDATE_WRITTEN,	  /* this instruction stores a dependent value in the variable */
	UPDATE_ABANDONED, /* the value is dead, or the variable is read again or simply replaced */
};

/* The update that starts with a load of the variable into register `d`. */
struct update update_begin(struct variable variable, uint32_t pc, uint32_t d);

/* `access` is enum access_bits, or 0. */
enum update_progress update_follow(struct update *update, const struct insn *insn, uint8_t access,
				   uint32_t address);

/* Whether the store's value depends on the one that was read. */
static inline bool update_reaches(const struct update *update, const struct insn *store)
{
	return update->registers >> store->b & 1;
}

static inline uint32_t access_size(uint8_t access)
{
	return access / ACCESS_8;
}

#endif
