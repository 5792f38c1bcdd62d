/*
 * Counts a replay into a breakdown (breakdown.h), by the rules and keys of a query. Runs of a
 * variant (support/trace/chunk.h) are only counted, and multiplied into the rows later. A data
 * access finds its row in a cache. A block that runs on into the next interval, or from one
 * function into another, is taken an instruction at a time.
 */
#ifndef TOOLS_ANALYSIS_HTML_OBSERVER_H
#define TOOLS_ANALYSIS_HTML_OBSERVER_H

#include "support/base/core_kind.h"
#include "tools/analysis/html/breakdown.h"

enum { PENDING_COUNT = 1 << 16, LOOKUP_COUNT = 1 << 13 };

/*
 * A stamp is a slot in its lower half and an epoch in its upper. The epoch rises when rows are
 * renumbered or addresses change their meaning, so a cached row is right while its stamp is.
 */
typedef uint64_t row_stamp;

struct insn_keys {
	row_stamp stamp;
	uint32_t code_row, fetch_row, context;
	uint32_t address;
	int64_t function, line, place, object;
};

/*
 * The usual counters of data accesses, TALLY_BITS each, so that one access is two additions. A
 * tally is moved to its row once any of its counters has reached its top bit.
 */
enum { TALLY_BITS = 16, TALLY_WORDS = 2 };

struct tally {
	uint64_t words[TALLY_WORDS];
};

struct data_site {
	struct tally tally; /* of one access, without the charges below */
	uint8_t bits;	    /* enum access_bits */
	uint8_t insn;
	uint16_t first_charge, end_charge; /* empty if the tally has them all */
};

/* A variant's fetches, I-cache misses and D-cache misses, in fields that a batch cannot overflow.
 */
enum { PACKED_BITS = 21, MOST_PACKED = (1 << PACKED_BITS) / BATCH_STEPS - 1 };

struct variant_entry {
	uint64_t packed_counts; /* 0 if the variant must be taken an instruction at a time */
	uint32_t first_site, flags;
	uint32_t fetches, code;
	const struct charge *charges;
};

struct code_entry {
	uint32_t first_insn; /* in `insns`, plus 1; or 0 until the code runs */
	bool has_two_functions;
};

struct pending_runs {
	uint32_t variant, slot, context, runs;
};

struct address_lookup {
	struct tally tally; /* that the row still lacks */
	row_stamp stamp;
	uint32_t first, span, flags, row;
	struct version_guard guard;
};

struct context_costs {
	uint32_t slot;
	uint64_t cycles, fetches, imisses, dmisses;
};

/* Each core has its own clock, and the recording may change cores after every block. */
struct core_state {
	bool has_run;
	struct actor actor;
	uint32_t actor_number, slot;
	uint64_t slot_start, slot_end;
	VECTOR(struct context_costs) context_costs;

	/* What ran last, which pays for a sleep: */
	struct trace_block last_block;
	struct insn_keys last_insn;
	uint32_t last_code; /* plus 1, if those two are yet to be copied from it; or 0 */
	uint32_t context;
};

struct observer {
	struct breakdown breakdown; /* first, for those who ask for the tracker */
	const struct replay *replay;
	const struct guest_state *guest;
	const uint32_t *contexts;
	bool has_addresses;

	uint64_t epoch;
	struct core_state *core, cores[MAX_CORES];

	/* Of the chunk: */
	VECTOR(struct variant_entry) variants;
	VECTOR(struct data_site) sites;
	VECTOR(struct code_entry) codes;
	VECTOR(struct insn_keys) insns;

	struct pending_runs pending[PENDING_COUNT];
	struct address_lookup by_address[LOOKUP_COUNT], by_site[LOOKUP_COUNT];
};

static inline row_stamp stamp_of(const struct observer *self, uint32_t slot)
{
	return self->epoch << 32 | slot;
}

static inline int64_t key_value(struct observer *self, enum key_id key, struct access *access)
{
	return all_keys[key].value(&self->breakdown.env, access);
}

/* `context` is 0 unless functions are known only by where they were called (key_env_traits). */
static inline uint32_t naming_context(const struct observer *self, uint32_t context)
{
	return self->breakdown.env.names_by_entry ? context : 0;
}

/* observer_code.c: */

/* The keys of a code's instructions. They are found when it first runs, by what is mapped then. */
struct insn_keys *observer_insns(struct observer *self, uint32_t code);

/* Counts steps in the current slot, without the addresses of their data. */
void observer_count_code(struct observer *self, const struct block_batch *batch,
			 struct step_range range);

/* The same, at once, for the instructions from `first` up to `end`. */
void observer_count_insns(struct observer *self, struct pending_runs runs, uint32_t first,
			  uint32_t end);

void observer_count_idle(struct observer *self, struct insn_keys *insn, uint32_t context,
			 uint64_t cycles);
void observer_flush_code(struct observer *self);

/* observer_data.c: */

/* Narrows the access's validity to the addresses that have the same place and object. */
void observer_locate(struct observer *self, struct access *access, int64_t *place, int64_t *object);

/* Fills in the site's tally, and drops the charges that it takes. */
void observer_tally_site(struct data_site *site, const struct charge *charges);

/* Moves all tallies to their rows, as is due before those are drained. */
void observer_flush_data(struct observer *self);

/* Counts data accesses of the batch in the current slot. */
void observer_count_data(struct observer *self, const struct block_batch *batch,
			 const struct batch_access *at, const struct batch_access *end);

#endif
