/*
 * Follows the blocks of one core among several, and tells which belong to a spin: a loop that only
 * another core, a device or an interrupt can end. Unlike a wait of waits.h it need not repeat its
 * steps, as other cores cut its blocks short and make its l.swa fail.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_SPINS_H
#define TOOLS_ANALYSIS_WHATIF_SPINS_H

#include "support/base/range.h"
#include "tools/analysis/whatif/dataflow.h"

enum { MOST_LAP_RANGES = 12, MOST_LAP_WORDS = 24, POLL_SITES = 256 };

/* A load that has gone to the same word several times, or a block without loads that repeats. */
struct poll_site {
	uint32_t pc, paddr;
	uint32_t polls;	       /* its repeats since the core last made progress */
	uint64_t instructions; /* of the core, at its latest run */
	uint64_t since;	       /* the recorded cycle of the first of those */

	/* After laps of `failed_length` were no spin, so many repeats are not tried. */
	uint32_t failed_length, failures, skips;
};

/* Set the `codes` and `memsys` of `flow`, and leave the rest zero. */
struct spin_finder {
	struct dataflow flow;
	uint64_t instructions;
	uint64_t progress; /* `instructions` at its last shared store, or load of a new address */
	uint32_t last_pc;
	struct poll_site sites[POLL_SITES];
	enum { SPIN_NONE, SPIN_SUSPECTED, SPIN_ON_TRIAL, SPIN_PROVED } state;

	/* One round of the loop that is suspected, on trial or proved: */
	struct lap {
		struct poll_site *site;
		uint32_t expected_length, length; /* in instructions */
		uint32_t end;			  /* of the block with which it ends */
		uint32_t range_count, word_count;
		struct range ranges[MOST_LAP_RANGES]; /* of its code */
		struct lap_word {
			uint32_t paddr;
			bool is_written;
		} words[MOST_LAP_WORDS];
		bool writes_shared, exchanges_shared; /* by a plain store, and by l.swa */
		bool uses_bus;
	} lap;
	struct path steps; /* of the lap */

	struct intern_table judged; /* hashes of laps */
	VECTOR(bool) verdicts;
};

/* Whether the block goes on with a proved spin. If not, that spin is over. */
bool spin_goes_on(struct spin_finder *finder, const uint32_t *step);

/* The site of the load at this pc, if that went to the same word the last time; or NULL. */
static inline const struct poll_site *spin_repeated_site(const struct spin_finder *finder,
							 uint32_t pc, uint32_t paddr)
{
	const struct poll_site *site = &finder->sites[pc / 4 % POLL_SITES];

	return site->pc == pc && site->paddr == paddr ? site : NULL;
}

/* For any other block, call these for its accesses, and then spin_see_block. */
struct poll_site *spin_see_load(struct spin_finder *finder, uint32_t pc, uint32_t paddr,
				uint64_t cycle);
void spin_see_shared_store(struct spin_finder *finder, const struct insn *insn, bool is_lock);
void spin_see_block(struct spin_finder *finder, const uint32_t *step);

/* An interrupt or a sleep has come between the blocks. */
static inline void spin_break(struct spin_finder *finder)
{
	finder->state = SPIN_NONE;
}

void spin_finder_free(struct spin_finder *finder);

#endif
