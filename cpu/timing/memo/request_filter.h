/*
 * Tells which of a block's questions the memo must ask again. The others change nothing, and
 * their answers follow from the checks in translated code or from the answers before them.
 */
#ifndef CPU_TIMING_MEMO_REQUEST_FILTER_H
#define CPU_TIMING_MEMO_REQUEST_FILTER_H

#include "cpu/timing/memo/memo.h"

struct sieve {
	const struct memo_path *path;
	const struct cache *icache;
	uint32_t dirt; /* enum memo_dirt: the sides whose quiet answers are not certain */

	/* What is known of the I-cache, as lines or CACHE_NO_LINE. */
	uint32_t recent_line, promoted_line, refilled_line;
};

struct sieve sieve_start(const struct memo_path *path, const struct cache *icache, uint32_t dirt);

/* These take every question in turn. */
bool sieve_keeps_data(struct sieve *sieve, enum question question);
bool sieve_keeps_at(struct sieve *sieve, enum question question, uint32_t location,
		    uint32_t answer);

#endif
