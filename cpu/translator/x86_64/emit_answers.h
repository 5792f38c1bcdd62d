/*
 * Code that tests whether a question of the timing memo gets one given answer, and if so changes
 * the cache as asking would have. It does what cpu/timing/answers.h and cache_access do, in the
 * frequent cases only. A test that fails has changed nothing, so that C can then ask in earnest.
 */
#ifndef CPU_TRANSLATOR_X86_64_EMIT_ANSWERS_H
#define CPU_TRANSLATOR_X86_64_EMIT_ANSWERS_H

#include "cpu/translator/shortcuts.h"

bool can_test_answer(const struct translator *translator, const struct memo_step *step);

/* A failure jumps to `stub`. The jumps are added to the fork. */
void emit_answer_test(struct translator *translator, const struct memo_step *step,
		      struct fork *fork, uint32_t stub);

#endif
