/*
 * The model of the guest: its stacks, shadow call stacks, open handlers and tasks. A driver shows
 * it the blocks and events of a trace, live or from a file (README.md). Users read the structures
 * below and leave them alone. All stay at one address until model_close, except frames and
 * handlers.
 *
 * A flow is one flow of control: a shadow call stack, with the handlers that are open on top of it.
 * Which flow runs follows from r1 alone. A task is what costs are reported under.
 *
 * Cores share all of these, and a flow may move from one to another. What runs is told of the
 * current core, which TRACE_CORE changes.
 */
#ifndef TOOLS_GUEST_MODEL_H
#define TOOLS_GUEST_MODEL_H

#include "support/base/intern.h"
#include "support/base/range.h"
#include "support/base/vector.h"
#include "support/image/image.h"
#include "tools/guest/effect.h"
#include "tools/guest/images.h"

/* No instruction lies at an odd address. */
enum { UNKNOWN_PC = 1, NO_RETURN_ADDRESS = 3 };

enum { VECTOR_SLOTS = 32 };

static inline uint32_t exception_slot(uint32_t vector)
{
	return (vector >> 8) % VECTOR_SLOTS;
}

enum model_task_kind {
	TASK_OF_STACK,	/* "main", or whatever runs on one stack */
	TASK_OF_THREAD, /* the operating system's */
	TASK_OF_SPACE,	/* an address space of a paged kernel that no reader knows */
	TASK_OF_VECTOR, /* one exception's handlers */
	TASK_OF_CORE,	/* what "main" is to core 0, for a further core */
};

struct model_task {
	uint32_t number; /* dense; 0 is "main" */
	enum model_task_kind kind;
	const char *name; /* unique; that of a TASK_OF_STACK may change in its first blocks */
	struct model_thread *thread; /* or NULL */
	uint32_t process;	     /* as in TRACE_TASK_INFO, or 0 */

	const char *base_name; /* without the "#2" */
	uint32_t ordinal; /* among the tasks with that base name, from 1; 0 while provisional */
	bool has_run;
};

/* The subject of TRACE_TASK_INFO. It gets a new task when it has run and changes name or program.
 */
struct model_thread {
	uint32_t id, control_block, tid, pid, priority;
	struct range bounds, user_bounds; /* of its stacks; either end may be 0 for unknown */
	struct model_task *task;
	struct model_stack *stack, *user_stack; /* or NULL */
	bool has_ended;
	struct model_flow *inherited; /* a copy of its creator's flow, until it reaches user mode */
};

struct model_stack {
	uint32_t number;    /* dense */
	uint32_t space;	    /* see model_space */
	uint32_t low, high; /* the lowest r1 or access based on it, and the highest r1 */
	uint32_t saved_sp;  /* r1 when it was last left */

	/* The kernel's bounds, or a variable, element or heap block that holds no other stack. */
	struct range container;	     /* may be empty */
	const char *container_name;  /* NULL for a heap block, or memory without a symbol */
	const struct symbol *symbol; /* around the stack, or NULL */
	bool has_kernel_top;	     /* the container's end is the top that the kernel gave */

	bool is_used;	 /* it has a depth or a task, so r1 was more than a spare register */
	bool is_retired; /* its memory was freed or given to another task */
	bool is_nested;	 /* it is a local variable on another stack */
	bool overlaps;	 /* it reaches below the top of another stack */
	bool is_kernel;	 /* it serves the exceptions of a user process */

	struct model_flow *flow; /* the last to be left on it; NULL for a stack of handlers */
	struct model_task *task; /* or NULL; see model_stack_task */
	bool has_entry;
	struct linked_address entry; /* in the first function that ran on it */

	/* At the deepest point: */
	const struct model_task *peak_task; /* NULL if it has no depth */
	uint32_t peak_pc;		    /* see model_linked */
	bool peaked_in_handler;
	struct linked_address peak, interrupted;

	void *user; /* for the driver, which also frees it */
};

enum frame_kind { FRAME_BASE, FRAME_CALL, FRAME_EXCEPTION, FRAME_SIGNAL };

struct model_frame {
	uint32_t pc, sp; /* of the call, or of the interrupted instruction */
	uint32_t return_address;
	uint32_t kind; /* enum frame_kind */
};

struct model_handler {
	uint32_t vector;
	uint32_t line;		   /* for an external interrupt, 1 more than its line */
	uint32_t depth;		   /* the index of its FRAME_EXCEPTION */
	uint32_t interrupt;	   /* the vector of the innermost interrupt up to here, or 0 */
	struct model_stack *stack; /* that it interrupted, or NULL */
	uint64_t cycles;	   /* for a driver with a clock to add to */
};

struct model_flow {
	struct model_frame *top, *last; /* the innermost frame, and the last there is room for */
	struct model_frame *base;	/* a FRAME_BASE */
	VECTOR(struct model_handler) handlers;
	uint32_t number;		 /* dense */
	const struct model_flow *copied; /* the flow whose frames it began with, or NULL */
	struct model_stack *stack;	 /* the one that it uses outside handlers, or NULL */
	struct model_task *task;	 /* where no operating system is known */
	struct model_thread *thread;	 /* that last ran it, or NULL */
	struct model_flow *sibling;	 /* in a ring of coroutines that share its stack; or NULL */

	/* The search for its first function: */
	uint32_t search_left; /* blocks until it gives up; 0 once it is over */
	bool in_switch;	      /* the entry so far is in the code that switched here */

	bool is_first; /* a core ran it from reset */
};

/* Where r1 has been since it was replaced, until it is known which stack that is. */
struct sp_excursion {
	uint32_t origin, low, high, peak_pc;
	uint32_t pc, flags; /* of the last block that used it */
	bool is_used;
	struct model_stack *left; /* or NULL */
};

/* The members of struct guest_model that each core has for itself. */
#define MODEL_CORE_MEMBERS(MEMBER)             \
	MEMBER(uint32_t, sp)                   \
	MEMBER(uint32_t, step_low)             \
	MEMBER(int64_t, step_span)             \
	MEMBER(struct model_flow *, flow)      \
	MEMBER(struct model_stack *, stack)    \
	MEMBER(struct model_task *, task)      \
	MEMBER(struct model_thread *, thread)  \
	MEMBER(bool, is_pending)               \
	MEMBER(bool, was_set)                  \
	MEMBER(bool, may_switch)               \
	MEMBER(bool, slot_is_next)             \
	MEMBER(struct block_effect, transfer)  \
	MEMBER(uint32_t, transfer_flags)       \
	MEMBER(struct sp_excursion, excursion) \
	MEMBER(uint32_t, page_table)

/* A core as it was when another took over. */
struct paused_model {
#define DECLARE(type, name) type name;
	MODEL_CORE_MEMBERS(DECLARE)
#undef DECLARE
};

/* For the driver to fill in. Any may be NULL. */
struct model_hooks {
	void *self;
	/* Finds the innermost live heap block at an address. */
	bool (*find_block)(void *self, uint32_t address, struct range *block);
	/* Names an address of code now, where the driver knows more than `images`: the overlay. */
	struct linked_address (*link)(void *self, uint32_t address);
	/* The stack's `low` has just fallen, from `old_low`. */
	void (*stack_deepened)(void *self, struct model_stack *stack, uint32_t old_low);
};

struct guest_model {
	uint32_t sp;	   /* r1, but still virtual where a handler has made it physical */
	uint32_t step_low; /* model_step keeps r1 within `step_span` bytes above this */
	int64_t step_span; /* -1 while every block that matters needs model_see_block */
	struct model_flow *flow;
	struct model_stack *stack; /* that r1 is on; NULL between its replacement and its use */
	struct model_task *task;
	struct model_thread *thread; /* NULL unless the operating system has named one */
	uint32_t core, core_count;   /* a core counts once it or a higher one has been selected */

	VECTOR(struct model_task *) tasks; /* each by number */
	VECTOR(struct model_stack *) stacks;
	VECTOR(struct model_flow *) flows;
	VECTOR(struct model_thread *) threads; /* by id; may be NULL */

	struct image *image;		   /* or NULL */
	const struct guest_images *images; /* for the driver to set and keep up to date; or NULL */
	struct model_hooks hooks;
	uint32_t kernel_offset;	 /* a paged kernel's virtual addresses less its physical ones */
	bool has_paged_kernel;	 /* its handlers turn the MMU on by l.rfe, as Linux's do */
	bool has_pids;		 /* the operating system numbers its threads and processes */
	uint64_t layout_changes; /* counts changes to the stacks' extents */
	uint64_t dropped_calls;	 /* left out of a call stack that was MAX_CALL_DEPTH deep */
	bool out_of_memory;	 /* the model is still safe to use, but no longer right */

	/* The rest is private. */
	bool is_pending; /* model_arrive has work to do */
	bool was_set;	 /* r1 was written since the last transfer, so calls may have ended */
	bool may_switch; /* r1 is on another stack, and no transfer has said why */
	bool slot_is_next;
	struct block_effect transfer; /* whose target has not run yet */
	uint32_t transfer_flags;
	struct sp_excursion excursion;
	uint32_t page_table; /* from TRACE_SPACE */
	VECTOR(struct model_stack *) by_address, overlapping;
	struct model_task *vector_tasks[VECTOR_SLOTS];
	struct intern_table texts, spaces;
	VECTOR(struct model_task *) leaders; /* by process, the task that names it; may be NULL */
	VECTOR(uint32_t) namesakes;	     /* by text, the tasks with that base name */
	VECTOR(struct model_task *) space_tasks; /* by the number in `spaces` */
	struct paused_model paused[MAX_CORES];	 /* the current core's is out of date */
};

enum { MAX_CALL_DEPTH = 1 << 24 };

/* The model must be zeroed. `image` may be NULL. Returns false if out of memory. */
bool model_open(struct guest_model *model, struct image *image);
void model_close(struct guest_model *model);

/*
 * Applies what took effect before this block: the last block's transfer, a switch, events. It is
 * needed for the first block after model_see_block or model_see_event, and harmless for any other.
 * Returns true if the block must go to model_see_block, whatever its effect.
 */
bool model_arrive(struct guest_model *model, const struct trace_block *block);

/* Applies a block that model_step refuses. `values` are the block's (support/trace/values.h). */
void model_see_block(struct guest_model *model, const struct trace_block *block,
		     const struct block_effect *effect, const uint32_t *values);
void model_see_event(struct guest_model *model, const struct trace_event *event);

/*
 * model_see_block in parts, after model_arrive: each instruction below block_completed, then the
 * end. `value` is r1 after an instruction that sets it.
 */
void model_see_instruction(struct guest_model *model, const struct trace_block *block,
			   uint32_t index, uint32_t value);
void model_end_block(struct guest_model *model, const struct trace_block *block,
		     const struct block_effect *effect);

/* What TRACE_CORE does. */
void model_select_core(struct guest_model *model, uint32_t core);

/* Whether r1 of a core other than the current one is on the stack. */
bool model_is_used_elsewhere(const struct guest_model *model, const struct model_stack *stack);

/* After the last block. */
void model_finish(struct guest_model *model);

/*
 * Whether model_step can apply a block that matters. `next_pc` is that of the next block, or
 * UNKNOWN_PC if an event or the trace's end comes first. Only an l.jr needs it.
 */
static ALWAYS_INLINE bool model_can_step(const struct guest_model *model,
					 const struct block_effect *effect, uint32_t next_pc)
{
	const struct model_flow *flow = model->flow;
	uint32_t offset = model->sp + (uint32_t)effect->lowest - model->step_low;

	if (UNLIKELY(offset + effect->reach > model->step_span))
		return false;
	if (effect->transfer == TRANSFER_CALL)
		return flow->top != flow->last;
	if (effect->transfer == TRANSFER_RETURN)
		return flow->top->return_address == next_pc;
	return effect->transfer == TRANSFER_NONE || next_pc != UNKNOWN_PC;
}

/* Changes only r1 and the frames of the running flow. */
static ALWAYS_INLINE void model_step(struct guest_model *model, const struct block_effect *effect,
				     uint32_t next_pc)
{
	struct model_flow *flow = model->flow;
	uint32_t sp = model->sp += (uint32_t)effect->move;

	if (effect->transfer == TRANSFER_CALL)
		*++flow->top = (struct model_frame){ effect->transfer_pc, sp,
						     effect->return_address, FRAME_CALL };
	else if (effect->transfer == TRANSFER_RETURN ||
		 (effect->transfer == TRANSFER_INDIRECT && flow->top->return_address == next_pc &&
		  flow->top->sp == sp))
		flow->top--;
}

/* The number of frames, those of exceptions included. */
static inline uint32_t flow_depth(const struct model_flow *flow)
{
	return (uint32_t)(flow->top - flow->base);
}

/* The number of open handlers. */
static inline uint32_t flow_level(const struct model_flow *flow)
{
	return (uint32_t)flow->handlers.count;
}

/* The innermost open handler, or NULL. */
static inline struct model_handler *flow_handler(const struct model_flow *flow)
{
	return flow->handlers.count ? vector_last(&flow->handlers) : NULL;
}

/* Learns `kernel_offset` from a block. model_arrive does too; this is for looking ahead. */
void model_learn_offset(struct guest_model *model, const struct trace_block *block);

/* The pc as it was linked, which differs where a paged kernel's code runs with the MMU off. */
static inline uint32_t model_linked(const struct guest_model *model, uint32_t pc, uint32_t flags)
{
	return flags & BLOCK_IMMU || pc >= model->kernel_offset ? pc : pc + model->kernel_offset;
}

/*
 * The address space of a block's stack: its process, or failing that its page table. It is 0 for
 * supervisor code, whose stacks all spaces share.
 */
uint32_t model_space(const struct guest_model *model, uint32_t flags);

/* The used stack that holds the address, or NULL. Narrows `range` to where that answer holds. */
const struct model_stack *model_stack_at(const struct guest_model *model, uint32_t space,
					 uint32_t address, struct range *range);

/* Retires the stacks in freed memory, so that a later stack there is a new one, of a new task. */
void model_release_stacks(struct guest_model *model, uint32_t space, struct range freed);

/* The stack's container and the part that has been used, together. */
struct range model_stack_extent(const struct model_stack *stack);

static inline uint32_t model_stack_top(const struct model_stack *stack)
{
	return stack->has_kernel_top ? (uint32_t)stack->container.end : stack->high;
}

/* The task that runs on the stack, or NULL for a stack of handlers. */
const struct model_task *model_stack_task(const struct model_stack *stack);

/* The task that runs, or that the open handlers have interrupted. */
const struct model_task *model_interrupted_task(const struct guest_model *model);

/* Names last until model_close. A stack's is its container's, or else "stack:TASK". */
const char *model_stack_name(struct guest_model *model, const struct model_stack *stack);
const char *model_exception_name(struct guest_model *model, uint32_t vector);

/* That of the process's first thread. NULL for a task outside any process. */
const char *model_process_name(const struct guest_model *model, const struct model_task *task);

/* What an address of the running process is to the file that names it. */
struct linked_address model_link(const struct guest_model *model, uint32_t address);

/* The name of the function there, or the address in hexadecimal. */
const char *model_function_name(struct guest_model *model, struct linked_address linked);

#endif
