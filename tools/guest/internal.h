/* What the files behind model.h share. */
#ifndef TOOLS_GUEST_INTERNAL_H
#define TOOLS_GUEST_INTERNAL_H

#include "tools/guest/model.h"

/* Where control has gone. */
struct landing {
	uint32_t pc, flags;
};

/* Notes a failed allocation, and passes on whether it succeeded. */
static inline bool model_got(struct guest_model *model, bool succeeded)
{
	model->out_of_memory |= !succeeded;
	return succeeded;
}

static inline bool stack_holds(const struct model_stack *stack, uint32_t value)
{
	return stack && value >= stack->low && value <= stack->high;
}

/* flows.c: frames and handlers. The functions that make something give NULL without memory. */

struct model_flow *flow_create(struct guest_model *model);
struct model_flow *flow_copy(struct guest_model *model, const struct model_flow *original,
			     uint32_t depth);
void flow_free(struct model_flow *flow);
bool flow_push(struct guest_model *model, struct model_frame frame);
void flow_open_handler(struct guest_model *model, const struct trace_event *exception);

/* Closes all handlers but the first `level`, with the calls that they have open. */
void flow_close_handlers(struct model_flow *flow, uint32_t level);

/* Ends the calls and handlers that r1 has left behind. Returns whether there were any. */
bool flow_unwind(struct guest_model *model);

/* Follows an l.jr or l.rfe that may end calls. */
void flow_jump(struct guest_model *model, enum transfer transfer, uint32_t target);

/* stacks.c: which stack r1 is on */

void stacks_move(struct guest_model *model, int32_t amount, const struct trace_block *block);
void stacks_access(struct guest_model *model, int32_t offset, const struct trace_block *block);

/* Moves r1 within the stack that it is on. */
void stacks_adjust(struct guest_model *model, uint32_t value, struct landing at);

/* Gives r1 a value that may be on any stack. */
void stacks_replace(struct guest_model *model, uint32_t value);

/* Puts a replaced r1 on a stack, old or new. `starts` says that a function begins with it. */
void stacks_place(struct guest_model *model, uint32_t flags, bool starts);
void stacks_put_on(struct guest_model *model, struct model_stack *stack);
void stacks_mark_used(struct guest_model *model, struct model_stack *stack);

/* Adds a copy of the stack to the model. NULL without memory. */
struct model_stack *stacks_add(struct guest_model *model, const struct model_stack *stack);
void stacks_note_overlap(struct guest_model *model, struct model_stack *stack);

/* The index in `by_address` of the first stack whose top is at the address or above it. */
size_t stacks_index(const struct guest_model *model, uint32_t space, uint64_t address);

/* containers.c */

void containers_find(struct guest_model *model, struct model_stack *stack);

/* switches.c: which flow runs */

void switches_follow(struct guest_model *model, struct landing at);

/* tasks.c */

const char *model_text(struct guest_model *model, const char *format, ...) PRINTF_LIKE(2);
struct model_task *task_create(struct guest_model *model, enum model_task_kind kind,
			       const char *name);
struct model_task *task_of_space(struct guest_model *model, uint32_t space);
struct model_task *task_of_vector(struct guest_model *model, uint32_t vector);
struct model_thread *thread_of(struct guest_model *model, uint32_t id);
void task_note_leader(struct guest_model *model, struct model_task *task);

/* Gives a task the name and ordinal that it had in another model. */
void task_set_name(struct guest_model *model, struct model_task *task, const char *base_name,
		   uint32_t ordinal);
void tasks_see_info(struct guest_model *model, const struct trace_event *event);
void tasks_see_user_stack(struct guest_model *model, const struct trace_event *event);
void tasks_see_end(struct guest_model *model, uint32_t id);
void tasks_see_switch(struct guest_model *model, uint32_t id);

/* Sets model->task. */
void tasks_choose(struct guest_model *model);

/* Names the task of a stack after its container, or else after its first function. */
void task_name_after(struct guest_model *model, const struct model_stack *stack, bool is_final);

/* Starts, continues and ends the search for a new flow's first function. */
void entry_begin_search(struct guest_model *model, uint32_t pc, bool in_switch);
void entry_see_transfer(struct guest_model *model, struct landing at);
void entry_end_search(struct guest_model *model, struct model_flow *flow);

/* restate.c. False for an event that restates nothing of the model. */
bool restate_see_event(struct guest_model *model, const struct trace_event *event);

#endif
