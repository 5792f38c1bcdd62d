/*
 * Null pointers. Usually any use of the addresses below NULL_BYTES is one. Where a program starts
 * there or has free RAM there (enum low_memory), it may also checksum, test or load them, and then
 * its pointer moves on. So an access through a register that holds 0 is only a "suspect", and is
 * judged by what its function does next.
 */
#ifndef TOOLS_CHECK_MEMORY_NULLS_H
#define TOOLS_CHECK_MEMORY_NULLS_H

#include "support/trace/trace.h"
#include "tools/check/memory/check.h"

enum { MAX_NULL_SUSPECTS = 16 };

struct null_suspect {
	uint32_t pc, caller, address;
	uint8_t access;	  /* enum access_bits */
	bool is_doubtful; /* its function has moved the pointer, or read back what it stored */
	struct check_site site;
};

/* Zero-initialised is empty. */
struct null_watch {
	uint32_t count;
	uint64_t deadline; /* the checker's position at which the suspects are judged */
	struct null_suspect suspects[MAX_NULL_SUSPECTS];
	bool was_written;    /* the word at address 0 */
	uint64_t written_at; /* by code_watch.time */
};

struct checker;
struct executed;

/* Reports an access that is certainly through a null pointer. */
void nulls_report(struct checker *checker, const struct executed *access);

/* Takes any access below NULL_BYTES, other than a handler's to its saved registers. */
void nulls_see_access(struct checker *checker, const struct executed *access);

/* Whether the block, which lies below NULL_BYTES, has been reached through a null pointer. */
bool nulls_is_jump_target(struct checker *checker, const struct trace_block *block);

/* Reports the suspects that are left. If their time was cut short, all are doubtful. */
void nulls_judge(struct checker *checker, bool was_cut_short);

#endif
