/*
 * The memory checker's parts. The checker reads the raw trace (support/trace/raw.h), which has no
 * values but r1's: only which instructions ran, and their addresses. A summary of each block
 * (summary.h) lets fast_path.c pass the usual case at once; any other goes through slow_path.c, an
 * instruction at a time.
 */
#ifndef TOOLS_CHECK_MEMORY_CHECKER_H
#define TOOLS_CHECK_MEMORY_CHECKER_H

#include "support/base/intern.h"
#include "support/trace/raw.h"
#include "tools/check/memory/check.h"
#include "tools/check/memory/code.h"
#include "tools/check/memory/core_races.h"
#include "tools/check/memory/cores.h"
#include "tools/check/memory/heap.h"
#include "tools/check/memory/nulls.h"
#include "tools/check/memory/pause.h"
#include "tools/check/memory/shadow.h"
#include "tools/check/memory/stacks.h"
#include "tools/check/memory/summary.h"
#include "tools/check/memory/taint.h"
#include "tools/check/memory/trace_queue.h"
#include "tools/machine/machine.h"

/* One instruction that has run. */
struct executed {
	const struct insn *insn;
	uint64_t sources, targets; /* of taint */
	uint32_t pc;
	uint8_t access; /* enum access_bits, or 0 */
	bool is_folded; /* see struct checked_insn */
	uint32_t address, physical_address;
	uint32_t width; /* in bytes */
};

struct checker {
	uint64_t slow_flags; /* see summary.h */
	struct shadow shadow;
	struct guest_model model;
	struct stack_checker stacks;
	struct summaries summaries;
	uint32_t *page_offsets; /* by virtual data page: physical less virtual address */
	struct heap_checker heap;
	struct taints taints;
	struct code_watch code;
	struct null_watch nulls;
	struct pause pause;
	struct checked_cores cores;
	struct core_races *core_races; /* NULL unless they are looked for */

	struct image *image; /* a copy of the machine's, for either thread */
	finding_set wanted;
	struct intern_table reported_keys, suppressed_keys; /* of struct finding_key */
	const struct device *set_device; /* the device whose settings were last changed */
	struct backtrace setting;	 /* where that was done */

	/* In words of raw trace: where this piece starts, and the last block of the slow path. */
	uint64_t piece_position, position;

	uint32_t flags;		   /* enum block_flags of the block being checked */
	uint32_t pc;		   /* of the block at which the model last arrived */
	uint32_t last_pc;	   /* of the last instruction of the last block, or 0 */
	uint32_t checked_in_block; /* instructions of the current block checked so far */
	bool is_pending; /* the model has seen a slow block or an event since it last arrived */
	uint64_t cycle;	 /* at which this piece of the trace ended */
	struct trace_follower follower;
	bool out_of_memory;

	/* Code that checks the trace reaches the machine and the findings only through report.h. */
	struct machine *machine;
	struct findings *findings;
	struct cpu_observer observer;
	enum check_pace pace;
	struct trace_queue queue;
	bool may_queue;	    /* pieces of the trace may go to the second thread */
	bool was_caught_up; /* since the last piece */
};

static inline uint32_t physical_address_of(const struct checker *checker, uint32_t address)
{
	return checker->flags & BLOCK_DMMU ? address + checker->page_offsets[address >> PAGE_BITS]
					   : address;
}

static inline void set_slow_flag(struct checker *checker, uint64_t flag, bool on)
{
	checker->slow_flags = on ? checker->slow_flags | flag : checker->slow_flags & ~flag;
}

static inline void set_allocator_call(struct checker *checker, const struct heap_call *call)
{
	checker->heap.call = call;
	set_slow_flag(checker, SLOW_ALLOCATOR, call);
}

/* fast_path.c */
trace_consumer check_trace;

/* slow_path.c */

/* Applies what took effect before the block. Returns whether the block must take the slow path. */
bool check_arrival(struct checker *checker, const struct trace_block *block);

/* Checks a block's instructions from number `first` on. Returns where it ended or paused. */
uint32_t check_instructions(struct checker *checker, const struct trace_block *block,
			    const struct checked_insn *insns, const uint32_t *addresses,
			    const uint32_t *values, uint32_t first);

/* access.c reports accesses that are off limits. check_load returns the undefined bits. */
uint32_t check_load(struct checker *checker, const struct executed *load);
void check_store(struct checker *checker, const struct executed *store, uint32_t undefined_bits);
void check_faulted_access(struct checker *checker, const struct executed *access);
void see_outside_write(struct checker *checker, uint32_t address, uint64_t size);

#endif
