/*
 * Tells which of a block's requests the memo must ask again. The others change nothing, and
 * their responses follow from the checks in translated code or from the responses before them.
 */
#ifndef CPU_TRANSLATOR_MEMO_REQUEST_FILTER_H
#define CPU_TRANSLATOR_MEMO_REQUEST_FILTER_H

#include "cpu/translator/memo/memo.h"

struct request_filter {
	const struct memo_path *path;
	const struct cache *icache;
	uint32_t failed_guards; /* enum guard_failure: the sides whose quiet responses are not
				   certain */

	/* What is known of the I-cache, as lines or CACHE_NO_LINE. */
	uint32_t recent_line, promoted_line, refilled_line;
};

struct request_filter filter_start(const struct memo_path *path, const struct cache *icache,
				   uint32_t failed_guards);

/* These take every request in turn. */
bool filter_keeps_data(struct request_filter *filter, enum cache_request request);
bool filter_keeps_at(struct request_filter *filter, enum cache_request request, uint32_t paddr,
		     uint32_t response);

#endif
