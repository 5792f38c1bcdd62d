/*
 * Tells which of a block's cache requests the timing memo must keep (memo.h defines the terms). The
 * others are redundant: they change nothing, and their responses follow from the guards (inline
 * tests for an MRU hit) or from earlier responses.
 */
#ifndef CPU_TRANSLATOR_MEMO_REQUEST_FILTER_H
#define CPU_TRANSLATOR_MEMO_REQUEST_FILTER_H

#include "cpu/translator/memo/memo.h"

struct request_filter {
	const struct memo_path *path;
	const struct cache *icache;
	uint32_t failed_guards; /* the caches whose guards prove nothing */

	/* What is known of the I-cache, as lines or CACHE_NO_LINE. */
	uint32_t recent_line, promoted_line, refilled_line;
};

struct request_filter filter_start(const struct memo_path *path, const struct cache *icache,
				   uint32_t failed_guards);

/* Whether to keep a request_data or a request_at of struct probe. Pass every request, in order. */
bool filter_keeps_data(struct request_filter *filter, enum cache_request request);
bool filter_keeps_at(struct request_filter *filter, enum cache_request request, uint32_t paddr,
		     uint32_t response);

#endif
