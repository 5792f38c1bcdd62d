/*
 * Tells which of a block's requests the memo must keep in a tree (memo.h). A request is implied,
 * and left out, if its response follows from the key and from earlier responses, and if it changes
 * nothing beyond what an early look-up (guards.h) has done for it. That look-up is then confirmed.
 *
 * Before a cache's first request that is kept, its unconfirmed look-ups must be undone. Its guards
 * prove nothing from then on.
 */
#ifndef CPU_TRANSLATOR_MEMO_REQUEST_FILTER_H
#define CPU_TRANSLATOR_MEMO_REQUEST_FILTER_H

#include "cpu/translator/memo/guards.h"

/* What is known of the caches' recent past. It is part of the memo's states. */
struct cache_facts {
	uint32_t fetch_missed;	       /* the word with which the I-cache's refill began */
	uint32_t promoted_line;	       /* of the I-cache's last promotion, or CACHE_NO_LINE */
	bool is_refilling[SIDE_COUNT]; /* for the D-cache: and the guards do not see that line */
	bool has_own_order;	       /* as in struct cache, of the I-cache */
	uint8_t unused[5];
};

struct request_filter {
	struct cpu *cpu;
	const struct memo_path *path;
	uint64_t key;
	struct cache_facts facts;
	uint32_t unconfirmed[SIDE_COUNT]; /* how many of the last guards */
	bool is_undone[SIDE_COUNT];
	bool l2_may_differ;
	uint32_t recent_line; /* of the I-cache, or CACHE_NO_LINE */
};

struct request_filter filter_start(struct cpu *cpu, const struct memo_path *path, uint64_t key,
				   struct cache_facts facts);

/*
 * Pass every request, in order. These give the response if a request_data or a request_at of struct
 * probe is implied. `left` is as for guard_of_access, or 0 if the instruction has no guard.
 */
bool filter_answers_data(struct request_filter *filter, enum cache_request request, uint32_t left,
			 uint32_t *response);
bool filter_answers_at(struct request_filter *filter, enum cache_request request, uint32_t paddr,
		       uint32_t *response);

/* For a request that is kept: the cache whose look-ups must be undone first, or SIDE_COUNT. */
enum cache_side filter_side_to_undo(struct request_filter *filter, enum cache_request request,
				    uint32_t left);

/* Follows each request that is kept. */
void filter_note(struct request_filter *filter, enum cache_request request, uint32_t paddr,
		 uint32_t response);

#endif
