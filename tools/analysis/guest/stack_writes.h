/*
 * The deepest byte that was written on each stack while it was in use. A kernel's high-water mark
 * is that, as it looks for overwritten paint; a stack's depth also has what was only reserved.
 */
#ifndef TOOLS_ANALYSIS_GUEST_STACK_WRITES_H
#define TOOLS_ANALYSIS_GUEST_STACK_WRITES_H

#include "tools/analysis/replay/replay.h"
#include "tools/guest/model.h"

struct stack_writes;

/* For replay_tracker. */
extern const struct tracker_type stack_writes_tracker;

/* False for a part of a run: its recording restates how deep the stacks were, but no writes. */
bool stack_writes_are_known(const struct stack_writes *writes);

/* The lowest address written, or the stack's top if there was no write. */
uint32_t stack_writes_lowest(const struct stack_writes *writes, const struct model_stack *stack);

#endif
