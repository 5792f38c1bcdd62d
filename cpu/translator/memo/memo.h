/*
 * Remembers what the timing model made of each block, so that translated code rarely runs it.
 *
 * Pipeline states are numbered as they turn up. For a state and a path (a block and the way it
 * was left) the memo keeps a tree of the requests that the model asked, with a branch for each
 * response seen and the block's cost at the leaves. Timing a block is then asking those requests
 * again; the model runs only after a new response.
 *
 * Questions that translated code has shown to be quiet are left out. In the usual case that is
 * all of them, and the leaf is put in a table where the code finds it by adding path to state.
 */
#ifndef CPU_TRANSLATOR_MEMO_MEMO_H
#define CPU_TRANSLATOR_MEMO_MEMO_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/timing/pipeline.h"
#include "support/trace/trace.h"

enum { MEMO_MAX_PATHS = 1 << 18, MEMO_TABLE_BYTES = 1 << 24 };

/* ORed into a state when a check for quietness fails. The sum then points at zeros. */
enum guard_failure {
	FETCH_GUARD_FAILED = MEMO_TABLE_BYTES,
	DATA_GUARD_FAILED = 2 * MEMO_TABLE_BYTES,
	ANY_GUARD_FAILED = FETCH_GUARD_FAILED | DATA_GUARD_FAILED,
};

/*
 * A state is an address in the table and a path an offset. Pairs may share an entry, but for
 * one state the entry's address implies the path, so the state alone is the key.
 */
struct memo_entry {
	uint32_t key; /* the low half of the state */
	uint32_t tag; /* the recorder's */
	uintptr_t next;
	/* Instructions times 2^32, plus the growth of the clock and the backlog together. */
	uint64_t cost;
	uint64_t uses;
};

enum { MEMO_PATH_STRIDE = sizeof(struct memo_entry) };

/* A block's own lines, of 16 bytes at the least, and the two that a branch may lead to. */
enum { MEMO_MAX_GUARDS = BLOCK_MAX_INSNS / 4 + 1 + 2 };

struct memo_path {
	const struct insn *insns; /* must stay as they are for as long as the path is run */
	uint32_t count, pc, paddr;
	uint32_t flags; /* enum block_flags */
	bool taken;
	uint32_t guarded_count;
	uint32_t guarded_lines[MEMO_MAX_GUARDS]; /* recent in the I-cache, unless FETCH_GUARD_FAILED
						  */
};

enum { NO_ACCESS = 0xff };

/* A request that was asked about a path, and its response. */
struct memo_step {
	struct memo_node *node; /* good until the memo forgets */
	enum cache_request request;
	uint32_t access; /* the index of the data address that it is about, or NO_ACCESS */
	uint32_t paddr;	 /* with NO_ACCESS */
	uint32_t flags;	 /* the path's */
	uint32_t response;
};

struct cpu;
struct memo;

struct memo *memo_create(struct cpu *cpu);
void memo_destroy(struct memo *memo);

/* The path's offset. There must be fewer than MEMO_MAX_PATHS since memo_forget_paths. */
uint32_t memo_add_path(struct memo *memo, const struct memo_path *path);
void memo_forget_paths(struct memo *memo);

/* Voids all earlier states if the memo is crowded. 0 without memory. */
uintptr_t memo_state(struct memo *memo, const struct pipeline *pipeline);
void memo_get_pipeline(const struct memo *memo, uintptr_t state, struct pipeline *pipeline);

/*
 * Times a block that has run with these data addresses, and leaves counting the use to the
 * caller. NULL if there is something to learn or look up first: memo_run must then finish the job.
 */
struct memo_entry *memo_recall(struct memo *memo, uintptr_t state, uint32_t path,
			       const uint32_t *addresses);

/* The same from the node of a step, after the steps before it were taken elsewhere. */
struct memo_entry *memo_resume(struct memo *memo, struct memo_node *from,
			       const uint32_t *addresses);

/* How many steps either of those took to `result`. It lists those that there is room for. */
uint32_t memo_route(struct memo *memo, uintptr_t state, uint32_t path, struct memo_node *from,
		    const struct memo_entry *result, struct memo_step *steps, uint32_t room);

/* After memo_recall failed, with the same arguments. Counts the use. NULL without memory. */
struct memo_entry *memo_run(struct memo *memo, uintptr_t state, uint32_t path,
			    const uint32_t *addresses);

/* If so, memo_state must be called before memo_run is called again. */
bool memo_is_crowded(const struct memo *memo);

/* pipeline_backlog and the sum of timing_worst_case, for this machine's memories. */
uint32_t memo_backlog(const struct memo *memo, const struct pipeline *pipeline);
uint32_t memo_worst_case(const struct memo *memo, const struct memo_path *path);

/* What is forgotten goes to the processor's totals; this adds the rest, but for instructions. */
void memo_add_totals(const struct memo *memo, struct totals *totals);

/* Moves that rest to the processor's totals. memo_state must be called before the next run. */
void memo_settle_totals(struct memo *memo);

#endif
