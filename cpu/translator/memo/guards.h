/*
 * Guards, and the early look-ups that follow when one fails.
 *
 * A guard tests that a cache line is the most recently used of its set, so that using it changes
 * nothing. A block has one for each of its lines, for each load, and for its target: a line beyond
 * it that the model will look for. If it fails, the line is looked up at once, as a plain LRU cache
 * would do it, and the result goes into the key (key.h). That is early, since the timing model has
 * not asked yet, and might ask otherwise. So each look-up is logged, and can be undone
 * (request_filter.h).
 *
 * A promotion is silent, and leaves the key alone, if the model cannot tell it from any other hit.
 * struct cache_policy says when it can.
 *
 * While a load's refill may be under way, the recent line of its set is hidden from the guards. So
 * a load that passes its guard is surely not in that line.
 */
#ifndef CPU_TRANSLATOR_MEMO_GUARDS_H
#define CPU_TRANSLATOR_MEMO_GUARDS_H

#include <stdbool.h>

#include "cpu/timing/pipeline.h"
#include "cpu/translator/memo/key.h"
#include "support/base/range.h"

struct cpu;

/* A block, and the exit by which it is left. */
struct memo_path {
	const struct insn *insns; /* must stay as they are for as long as the path is run */
	uint32_t count, pc, paddr;
	uint32_t flags;			  /* enum block_flags */
	uint8_t guard_counts[SIDE_COUNT]; /* without the target's */
	bool taken, has_target;
	bool is_prefix;	 /* it ends at a bail-out */
	uint32_t target; /* a physical address */
};

/* Translated code passes this as one word. */
struct guard {
	uint8_t index; /* as slot_of_guard takes it */
	bool is_silent;
	uint8_t loads_before; /* in a row, if this one may undo their promotions */
	uint8_t unused;
};

struct key_change {
	uint64_t flip, set;
};

/*
 * A guard's last look-up. The high half of `budget` is the block's number, which is never 0. It
 * tells the blocks apart, so that no code has to empty the log between them.
 */
struct logged_look_up {
	_Alignas(128) uint64_t budget;
	struct cache_undo undo;
	uint32_t missed;	      /* timed_memory's note of the last miss, from before */
	struct key_change changes[2]; /* for FOUND_OLDER and FOUND_ABSENT; constant */
};

struct guards {
	struct cpu *cpu;
	struct range main; /* a load that misses here costs what the memo expects */
	uint32_t *hidden;  /* an element of the D-cache's `recent`, or `nothing_hidden` */
	uint32_t hidden_line, nothing_hidden;
	bool hides; /* the model tells a load in the line of a refill from others */
	struct logged_look_up logs[SIDE_COUNT][BLOCK_MAX_INSNS];
};

/* Call again when the memory map has changed. */
void guards_init(struct guards *guards, struct cpu *cpu);

/* Call before blocks' numbers are used again. */
void guards_forget_blocks(struct guards *guards);

/* Fill in the path's guard_counts, and then its target. `jump` is as in struct block_ir. */
void count_guards(const struct cpu *cpu, struct memo_path *path);
void guard_target(const struct cpu *cpu, struct memo_path *path, uint32_t jump);

/* The first word that the path fetches from one of its lines, which count from its start. */
uint32_t guarded_paddr(const struct cpu *cpu, const struct memo_path *path, uint32_t line);
struct guard guard_of_line(const struct cpu *cpu, const struct memo_path *path, uint32_t line);

/* Whether an instruction has a guard. `left` counts the path's from this one on. */
bool needs_data_guard(const struct cpu *cpu, uint32_t flags, uint8_t access);
bool has_data_guard(const struct cpu *cpu, uint32_t flags, const struct insn *insn);
struct guard guard_of_access(const struct cpu *cpu, const struct memo_path *path,
			     const struct insn *insn, uint32_t left);

/* What to do when a guard fails. Returns the new key. */
typedef uint64_t guard_handler(struct guards *guards, uint64_t key, uint32_t paddr,
			       struct guard guard, uint64_t budget);

enum guard_kind { GUARD_LINE, GUARD_LOAD, GUARD_TARGET, GUARD_KIND_COUNT };

extern guard_handler *const guard_handlers[GUARD_KIND_COUNT];

/* Undoes the look-ups of the running block's last `count` guards of one cache. */
void guards_undo(struct guards *guards, enum cache_side side, uint64_t budget, uint32_t count);

/* Call before any other code uses the D-cache. */
static inline void guards_reveal(struct guards *guards)
{
	*guards->hidden = guards->hidden_line;
	guards->hidden = &guards->nothing_hidden;
}

/* Call before guards are run with this key, with nothing hidden. */
static inline void guards_hide(struct guards *guards, struct timed_memory *memory, uint64_t key)
{
	struct cache *cache = &memory->dcache;
	uint32_t *recent =
		&cache->recent[memory->dcache_missed >> cache->line_bits & (cache->sets - 1)];
	bool hides = guards->hides && key & key_flag(KEY_REFILLING + SIDE_DATA);

	guards->hidden = hides ? recent : &guards->nothing_hidden;
	guards->hidden_line = *guards->hidden;
	*guards->hidden = CACHE_NO_LINE;
}

#endif
