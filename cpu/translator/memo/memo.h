/*
 * The timing memo: caches the timing model's results for each block, so that a fast engine rarely
 * runs the model.
 *
 * A state is a numbered struct pipeline. A path is a block and the exit by which it was left. While
 * a block runs, its guards (guards.h) make its cache look-ups, and add what they find to the state,
 * which gives a key (key.h). Usually key and path decide the cost and the next state, and the
 * engine finds those in a table.
 *
 * Otherwise key and path lead to a decision tree. Its nodes are the model's remaining requests
 * (cpu/timing/timed_memory.h), its branches the responses seen so far, and its leaves the results.
 * A walk makes those requests again; the model runs only after a new response.
 */
#ifndef CPU_TRANSLATOR_MEMO_MEMO_H
#define CPU_TRANSLATOR_MEMO_MEMO_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/translator/memo/guards.h"
#include "support/trace/trace.h"

enum { MEMO_MAX_PATHS = 1 << 18 };

struct memo_entry {
	uint64_t key;
	/* Instructions times 2^32, plus cycles, plus the change in pipeline_backlog. */
	uint64_t cost;
	uint64_t next; /* the key with which the next block starts */
	uint32_t uses;
	uint32_t tag; /* the recorder's tag for the block with these stalls */
};

/*
 * A bucket's offset in the table is the key's low half plus the path's offset. For one key the
 * bucket thus implies the path, and an entry need not name it.
 */
struct memo_bucket {
	struct memo_entry entries[2];
};

_Static_assert(sizeof(struct memo_bucket) == MEMO_BUCKET_BYTES, "keys count in buckets");

/* The block that has just run. `budget` is as in struct logged_look_up. */
struct memo_block {
	uint64_t key, budget;
	uint32_t path;
	const uint32_t *addresses; /* of its data accesses */
};

struct cpu;
struct memo;
struct open_block;

struct memo *memo_create(struct cpu *cpu);
void memo_destroy(struct memo *memo);

uint8_t *memo_table(const struct memo *memo);
struct guards *memo_guards(struct memo *memo);

/* Returns the path's offset. memo_paths_left must not be 0. */
uint32_t memo_add_path(struct memo *memo, const struct memo_path *path);
const struct memo_path *memo_path(const struct memo *memo, uint32_t path);
uint32_t memo_paths_left(const struct memo *memo);
void memo_forget_paths(struct memo *memo);

/*
 * From memo_enter to memo_leave, keys stand for the processor's pipeline. The first returns the key
 * to start with, or 0 without memory.
 */
uint64_t memo_enter(struct memo *memo);
void memo_leave(struct memo *memo, uint64_t key);

/* Takes back what the guards have done for a block that does not end. Returns its first key. */
uint64_t memo_abandon(struct memo *memo, uint64_t key, uint64_t budget,
		      const uint8_t *guard_counts);

/* pipeline_backlog of the key's state, and the sum of timing_worst_case, for this machine. */
uint32_t memo_backlog(const struct memo *memo, uint64_t key);
uint32_t memo_worst_case(const struct memo *memo, const struct memo_path *path);

/* For a block that is not in the table. The caller counts the use. NULL without memory. */
struct memo_entry *memo_time(struct memo *memo, const struct memo_block *block);

/* As memo_time for a prefix of an abandoned block. `open`, unless NULL, gets its charges. */
struct memo_entry *memo_time_prefix(struct memo *memo, struct memo_block block,
				    struct open_block *open);

/*
 * The cycles of a running block's first instructions, which have had their guards, less the backlog
 * before them. Changes nothing, and so fails if the key does not imply all their requests.
 */
bool memo_foresee(struct memo *memo, uint64_t key, const struct memo_path *path, uint32_t count,
		  uint32_t *cycles);

/* Whether the memo is nearly full. If so, it can time one more block, and must then forget its
 * paths. */
bool memo_is_crowded(const struct memo *memo);

/* Adds the accesses, stalls and event counts that the leaves still hold. `reset` clears them. */
void memo_add_totals(struct memo *memo, struct totals *totals, bool reset);

#endif
