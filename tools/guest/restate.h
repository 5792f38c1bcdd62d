/*
 * A recording of a part of a run starts with TRACE_EARLIER events, which restate what the model
 * knew by then. support/trace/README.md gives their values. The functions here make them from a
 * model that has no `images`, whose addresses are thus as they ran. model_see_event reads them.
 */
#ifndef TOOLS_GUEST_RESTATE_H
#define TOOLS_GUEST_RESTATE_H

#include "tools/guest/model.h"

/* `phase` is 1 more than the number of the latest mark, or 0. */
struct trace_event restate_start(const struct guest_model *model, uint64_t cycle, uint32_t phase);
struct trace_event restate_task(const struct guest_model *model, const struct model_task *task);
struct trace_event restate_stack(const struct model_stack *stack, bool is_alive);
struct trace_event restate_flow(const struct guest_model *model, const struct model_flow *flow);
struct trace_event restate_frame(const struct model_flow *flow, uint32_t depth);
struct trace_event restate_stack_use(const struct model_stack *stack);
struct trace_event restate_running(const struct guest_model *model);

/* For a core whose last block's jump has not been followed yet. */
struct trace_event restate_transfer(const struct guest_model *model);

/* The process whose files name the flow's addresses. */
uint32_t flow_process(const struct model_flow *flow);

#endif
