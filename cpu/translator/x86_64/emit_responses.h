/*
 * Code that tests whether a request of the timing memo gets one given response, and if so changes
 * the cache as asking would have. It does what cpu/timing/responses.h and cache_access do, in the
 * frequent cases only. A test that fails has changed nothing, so that C can then ask in earnest.
 */
#ifndef CPU_TRANSLATOR_X86_64_EMIT_RESPONSES_H
#define CPU_TRANSLATOR_X86_64_EMIT_RESPONSES_H

#include "cpu/translator/x86_64/compiled_walks.h"

bool can_test_response(const struct translator *translator, const struct memo_step *step);

/* A failure jumps to `stub`. The jumps are added to the side_exit. */
void emit_response_test(struct translator *translator, const struct memo_step *step,
			struct side_exit *side_exit, uint32_t stub);

#endif
