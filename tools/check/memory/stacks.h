/*
 * The checks of the stacks that the guest's model (tools/guest/model.h) finds: a new frame is
 * undefined, and no stack may pass its limit.
 */
#ifndef TOOLS_CHECK_MEMORY_STACKS_H
#define TOOLS_CHECK_MEMORY_STACKS_H

#include "tools/check/memory/check.h"
#include "tools/check/memory/heap.h"
#include "tools/check/memory/shadow.h"
#include "tools/guest/model.h"
#include "tools/machine/inspect/names.h"

/* What the checker adds to a model_stack. */
struct checked_stack {
	uint32_t touched; /* the lowest address used since the last return */
	bool has_frames;  /* frames get shadow states: the stack is in RAM, untranslated */
	uint32_t high;	  /* the model's, when it was last looked at */
	bool has_overflowed;
	bool was_left, was_resumed; /* by its flow */

	/* The array, heap block, section or free memory that it lies in, perhaps with others. */
	struct range room;
	struct address_name name; /* of that; empty for free memory */
	bool in_block;
	uint32_t top; /* the address by which the room was found */
};

struct stack_checker {
	struct checked_stack *current; /* `nowhere` while r1 is on no stack */
	struct checked_stack nowhere;
	uint32_t moving_pc;	/* of the instruction that the model is being shown, or 0 */
	uint32_t frame_bytes;	/* that it subtracts from r1, if it is l.addi */
	enum transfer transfer; /* of the last block, until the model has followed it */
	bool awaits_slot;	/* its delay slot is the next block */
};

/* The shadow state (shadow.h) of a frame's byte that has not been written. */
enum { FRAME_STATE = GUARD_OWNED | UNDEFINED_NEW_FRAME | SHADOW_WRITABLE };

static inline void stack_touch(struct checked_stack *stack, uint32_t address)
{
	stack->touched = address < stack->touched ? address : stack->touched;
}

/* Before a return this would be wrong, since a function may use its red zone. */
static inline void stack_clear_below(struct checked_stack *stack, uint8_t *shadow, uint32_t address)
{
	if (stack->touched >= address)
		return;
	if (stack->has_frames)
		shadow_fill(shadow + stack->touched, FRAME_STATE, address - stack->touched);
	stack->touched = address;
}

struct checker;
struct executed;
struct check_report;

/* These open and close the model too. */
void stacks_start(struct checker *checker);
void stacks_clear(struct checker *checker);

/* Sets `current`, after r1 has moved or the core has changed. */
void stacks_find_current(struct checker *checker);

/* Brings the model to the block's start. Returns whether the block must take the slow path. */
bool stacks_arrive(struct checker *checker, const struct trace_block *block);

/* Shows the model a TRACE_EXCEPTION. */
void stacks_see_exception(struct checker *checker, const struct trace_event *event);

/* Shows the model instruction `index`. `value` is r1 after an instruction that sets it. */
void stacks_see_instruction(struct checker *checker, const struct trace_block *block,
			    uint32_t index, uint32_t value);

void stacks_end_block(struct checker *checker, const struct trace_block *block,
		      const struct block_effect *effect);

/*
 * The inner loop passes over an allocator's stores to its frames. This marks those frames as
 * written, before the slow path or another task or a handler can read them.
 */
void stacks_define_allocator_frames(struct checker *checker);

/*
 * Whether the address is in a live frame of the running task. Kernels read the rest of a stack to
 * see how much of it has been used.
 */
bool stacks_holds_local(const struct checker *checker, uint32_t address);

/* stack_bounds.c */

/* Finds the room of the checked_stack, from its top. */
void stack_find_room(struct checker *checker, const struct model_stack *stack);

/* Reports a stack that has just passed its limit, on the way down from `old_low`. */
void stack_check_limit(struct checker *checker, const struct model_stack *stack, uint32_t old_low,
		       uint32_t pc);

/* backtrace.c */

/* `pc`, then the calls and interrupted instructions that led there. Returns their number. */
uint32_t stacks_backtrace(const struct checker *checker, uint32_t pc, uint32_t *pcs, uint32_t room);

/* The start of the backtrace that there is now, and of the one that a call had when it began. */
uint32_t stacks_site(const struct checker *checker, uint32_t pc, uint32_t pcs[SITE_DEPTH]);
uint32_t stacks_returned_site(const struct checker *checker, const struct heap_call *call,
			      uint32_t pcs[SITE_DEPTH]);

struct address_name stacks_task_name(struct checker *checker);
struct check_site stacks_check_site(struct checker *checker, uint32_t pc);

/* Names the function whose frame has the address. */
void stacks_describe_local(const struct checker *checker, struct check_report *report,
			   uint32_t address);

#endif
