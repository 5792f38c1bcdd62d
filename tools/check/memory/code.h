/* Checks on executed code: whether it lies in valid memory, and whether a cache holds it stale. */
#ifndef TOOLS_CHECK_MEMORY_CODE_H
#define TOOLS_CHECK_MEMORY_CODE_H

#include "cpu/core/observer.h"
#include "mem/cache.h"
#include "support/base/core_kind.h"
#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/trace/trace.h"

enum { WATCHED_ICACHE, WATCHED_DCACHE, WATCHED_CACHES };

struct cache_watch {
	uint64_t invalidated_at[CACHE_MAX_SETS]; /* by code_watch.time; 0 is never */
	bool was_enabled;
};

struct cached_word {
	uint32_t word;
	uint32_t writer; /* the last store's PC, or 0 */
	uint64_t ran_at; /* by code_watch.time */
};

struct code_watch {
	struct intern_table addresses;	  /* of the words in RAM that have run from each I-cache */
	VECTOR(struct cached_word) words; /* one for each of `addresses` */
	struct intern_table
		invalidated_lines; /* lines that the guest has named in an invalidation */
	uint64_t time;		   /* counts invalidations */
	bool is_outside_code;	   /* the last block checked lay outside valid code */
	struct cache_watch caches[MAX_CORES][WATCHED_CACHES];
};

struct checker;

/* Call this for a block that is new to the core, or has not run on it since code was written. */
void code_check_block(struct checker *checker, const struct trace_block *block, uint32_t first);

/* A store, or DMA or a debugger, has written a word that may have run. */
void code_see_write(struct checker *checker, uint32_t physical_address, uint32_t pc);
void code_see_outside_write(struct checker *checker, uint32_t physical_address);

/* The I-cache has given the old contents of a word that a store has changed. */
void code_see_stale_fetch(struct checker *checker, const struct stale_read *read);

void code_see_cache_operation(struct checker *checker, uint32_t spr, uint32_t address);

/* Leaves the watch as if zero-initialised. */
void code_watch_clear(struct code_watch *code);

#endif
