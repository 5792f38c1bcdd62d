/*
 * The timing memo: caches the timing model's results for each block, so that translated code
 * rarely runs the model.
 *
 * A state is a numbered struct pipeline. A path is a block and the exit by which it was left. For
 * each state and path the memo keeps a decision tree: its nodes are the model's cache requests
 * (cpu/timing/timed_memory.h), its branches the responses seen so far, and its leaves the cost and
 * the next state. To time a block, a walk makes those requests again; the model runs only after a
 * new response.
 *
 * A guard is a test in translated code that a request would be an MRU hit. Requests that guards
 * cover are left out of the tree. Usually that is all of them, and the lone leaf is copied to a
 * table in which the code finds it at the address state + path.
 */
#ifndef CPU_TRANSLATOR_MEMO_MEMO_H
#define CPU_TRANSLATOR_MEMO_MEMO_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/timing/pipeline.h"
#include "support/trace/trace.h"

enum { MEMO_MAX_PATHS = 1 << 18, MEMO_TABLE_BYTES = 1 << 24 };

/*
 * A failed guard ORs one of these into the state. state + path then misses the table, as it points
 * at zeros, and the walk takes a tree that has that cache's requests too.
 */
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
	uint32_t tag; /* the recorder's tag for the block with these stalls */
	uintptr_t next;
	/* Instructions times 2^32, plus cycles, plus the change in pipeline_backlog. */
	uint64_t cost;
	uint64_t uses;
};

enum { MEMO_PATH_STRIDE = sizeof(struct memo_entry) };

/* One per I-cache line (16 bytes or more) of a block, and two for the targets of its branch. */
enum { MEMO_MAX_GUARDS = BLOCK_MAX_INSNS / 4 + 1 + 2 };

struct memo_path {
	const struct insn *insns; /* must stay as they are for as long as the path is run */
	uint32_t count, pc, paddr;
	uint32_t flags; /* enum block_flags */
	bool taken;
	uint32_t guarded_count;
	uint32_t guarded_lines[MEMO_MAX_GUARDS]; /* of the I-cache */
};

enum { NO_ACCESS = 0xff };

/* One step of a walk: a request and its response. */
struct memo_step {
	struct memo_node *node; /* valid until the memo is emptied */
	enum cache_request request;
	uint32_t access; /* which of the block's data accesses, or NO_ACCESS */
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

/* The number of this state, or 0 without memory. A crowded memo first forgets all states. */
uintptr_t memo_state(struct memo *memo, const struct pipeline *pipeline);
void memo_get_pipeline(const struct memo *memo, uintptr_t state, struct pipeline *pipeline);

/*
 * Walks the tree of a block that has run with these data addresses. The caller counts the use. NULL
 * if the tree or its branch is not at hand: memo_run must then finish the job.
 */
struct memo_entry *memo_recall(struct memo *memo, uintptr_t state, uint32_t path,
			       const uint32_t *addresses);

/* As memo_recall from the node of a step, after translated code has taken the steps before it. */
struct memo_entry *memo_walk(struct memo *memo, struct memo_node *node, const uint32_t *addresses);

/* Returns the number of steps of the walk that just gave `result`, and lists the first `room`. */
uint32_t memo_route(struct memo *memo, uintptr_t state, uint32_t path, struct memo_node *from,
		    const struct memo_entry *result, struct memo_step *steps, uint32_t room);

/* After memo_recall failed, with the same arguments. Counts the use. NULL without memory. */
struct memo_entry *memo_run(struct memo *memo, uintptr_t state, uint32_t path,
			    const uint32_t *addresses);

/* Whether the memo is nearly full. If so, memo_state must be called before memo_run. */
bool memo_is_crowded(const struct memo *memo);

/* pipeline_backlog and the sum of timing_worst_case, for this machine's memories. */
uint32_t memo_backlog(const struct memo *memo, const struct pipeline *pipeline);
uint32_t memo_worst_case(const struct memo *memo, const struct memo_path *path);

/*
 * Adds the accesses, stalls and event counts that the leaves still hold. `reset` clears them from
 * the leaves, and memo_state must then be called before the next run.
 */
void memo_add_totals(struct memo *memo, struct totals *totals, bool reset);

#endif
