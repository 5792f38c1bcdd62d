/* Guards (guards.h) for code that has none of its own: a prefix, or an interpreted block. */
#ifndef CPU_TRANSLATOR_MEMO_RUN_GUARDS_H
#define CPU_TRANSLATOR_MEMO_RUN_GUARDS_H

#include "cpu/core/access.h"
#include "cpu/translator/memo/guards.h"

struct guarded_access {
	struct guard guard;
	bool has_guard;
	bool needs_main; /* the memo expects the main RAM's delays */
};

/* What running a path's guards needs besides the path, worked out once. */
struct guard_list {
	struct guard last_line; /* the guards of earlier lines are silent */
	uint32_t access_count;
	uint64_t guarded;   /* a bit for each access that has a guard */
	uint64_t deferrals; /* what the accesses add to the key even in the main RAM */
	struct guarded_access accesses[];
};

static inline size_t guard_list_size(uint32_t access_count)
{
	return sizeof(struct guard_list) + access_count * sizeof(struct guarded_access);
}

/* guards.c */
void list_guards(const struct cpu *cpu, const struct memo_path *path, struct guard_list *list);

/* The block whose guards run. `budget` is as in struct logged_look_up. */
struct guard_run {
	const struct cpu *cpu;
	struct guards *guards;
	uint64_t key, budget;
	uint32_t plain_end; /* any address below it is physical, and in the main RAM */
};

static ALWAYS_INLINE void run_guard(struct guard_run *run, enum guard_kind kind, uint32_t paddr,
				    struct guard guard)
{
	const struct timed_memory *memory = &run->cpu->timed_memory;

	if (UNLIKELY(!cache_is_recent(kind == GUARD_LOAD ? &memory->dcache : &memory->icache,
				      paddr)))
		run->key = guard_handlers[kind](run->guards, run->key, paddr, guard, run->budget);
}

static ALWAYS_INLINE void run_fetch_guards(struct guard_run *run, const struct memo_path *path,
					   struct guard last_line)
{
	uint32_t line_bytes = 1U << run->cpu->timed_memory.icache.line_bits;
	uint32_t paddr = path->paddr;

	for (uint8_t left = path->guard_counts[SIDE_FETCH]; left--;) {
		run_guard(run, GUARD_LINE, paddr,
			  left ? (struct guard){ .index = left, .is_silent = true } : last_line);
		paddr = (paddr & -line_bytes) + line_bytes;
	}
	if (path->has_target)
		run_guard(run, GUARD_TARGET, path->target, (struct guard){ 0 });
}

static ALWAYS_INLINE void run_data_guard(struct guard_run *run, const struct guarded_access *access,
					 uint32_t paddr)
{
	const struct cpu *cpu = run->cpu;

	if (access->needs_main &&
	    UNLIKELY(paddr & PADDR_UNCACHED ||
		     !(cpu->bus->granules[paddr >> GRANULE_BITS] & GRANULE_LIKE_MAIN)))
		run->key |= key_flag(KEY_DEFERRED_DELAYS);
	if (access->has_guard && UNLIKELY(paddr & PADDR_UNCACHED))
		run->key |= key_flag(KEY_DEFERRED + SIDE_DATA);
	else if (access->has_guard)
		run_guard(run, GUARD_LOAD, paddr, access->guard);
}

/* Once the path has run, with its data accesses at these addresses. Returns the new key. */
static ALWAYS_INLINE uint64_t run_guards(struct guard_run run, const struct memo_path *path,
					 const struct guard_list *list, const uint32_t *addresses)
{
	uint32_t any_bits = 0;

	run.key |= list->deferrals;
	run_fetch_guards(&run, path, list->last_line);
	for (uint32_t i = 0; i < list->access_count; i++)
		any_bits |= addresses[i];
	if (any_bits >= run.plain_end) {
		for (uint32_t i = 0; i < list->access_count; i++)
			run_data_guard(&run, &list->accesses[i],
				       direct_data_paddr(run.cpu, addresses[i]));
		return run.key;
	}
	for (uint64_t left = list->guarded; left; left &= left - 1)
		run_guard(&run, GUARD_LOAD, addresses[__builtin_ctzll(left)] & ~3U,
			  list->accesses[__builtin_ctzll(left)].guard);
	return run.key;
}

#endif
