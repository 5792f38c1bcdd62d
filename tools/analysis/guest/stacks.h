/* Follows the stack pointer, and tells from it which stacks there are and how deep each gets. */
#ifndef TOOLS_ANALYSIS_GUEST_STACKS_H
#define TOOLS_ANALYSIS_GUEST_STACKS_H

#include "support/base/range.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/effect.h"
#include "tools/analysis/guest/guest.h"

struct guest_stack {
	uint32_t space;	    /* address space, for a user-mode stack; otherwise 0 */
	uint32_t low, high; /* how far it has been used */
	uint32_t object;    /* see objects.h; 0 until the stack has a depth or a task */
	struct thread *thread;
	const char *task_name;	     /* of the process that uses it, if it has no thread */
	uint32_t peak_pc, peak_task; /* at the deepest point; the pc as it was linked */
	uint32_t interrupted_pc;     /* if the peak was in a handler; otherwise 0 */

	/* The variable, element or heap block that holds this stack and no other. May be empty. */
	struct range container;
	const char *container_name; /* NULL for a heap block */
	const struct symbol *symbol;

	struct guest_stack *next; /* in order of discovery */
};

struct stack_pointer {
	struct guest_stack *stack; /* NULL if there is not even a guess */
	uint32_t value;
	bool certain;	   /* an access or an event has confirmed `value` */
	bool after_alloca; /* r1 is on `stack`, but its value is unknown */
	int32_t drift;	   /* how far r1 has gone down since it was last set */
};

/* Bounds the memory taken when a program uses r1 for something other than a stack. */
enum { MAX_STACKS = 1 << 14 };

enum { SAVED_POINTERS = 4093 }; /* a prime, since control blocks often lie a power of two apart */

struct guest_stacks {
	struct stack_pointer sp;
	bool was_set; /* r1 was set since the task tracker last looked */
	struct guest_stack *first, *last;
	uint32_t count;
	VECTOR(struct guest_stack *) by_address; /* ordered by space, then by `high` */

	/* Where r1 was stored. A task may be resumed from there and never touch its stack. */
	struct saved_pointer {
		uint32_t address, value;
		struct guest_stack *stack;
	} saved[SAVED_POINTERS];
};

void stacks_free(struct guest_stacks *stacks);

void stacks_follow_actions(struct guest *guest, const struct stack_effect *effect,
			   const struct replay_step *step);

/* Moves r1 past a block if that surely stays within the stack's known bounds; otherwise false. */
static inline bool stacks_follow_quickly(struct stack_pointer *sp,
					 const struct stack_effect *effect,
					 const struct replay_step *step)
{
	if (!sp->certain || effect->traits & EFFECT_UNUSUAL ||
	    sp->value + (uint32_t)effect->lowest < sp->stack->low ||
	    sp->value + (uint32_t)effect->highest > sp->stack->high ||
	    (effect->traits & EFFECT_HAS_PROBE &&
	     step->accesses[effect->probe.access].address !=
		     sp->value + (uint32_t)effect->probe.amount))
		return false;
	sp->value += (uint32_t)effect->move;
	return true;
}

/* Notes that r1 has this value in this block: on `stack`, or with NULL on whichever stack fits. */
void stacks_set_pointer(struct guest *guest, uint32_t value, struct guest_stack *stack,
			const struct trace_block *block);

/* Makes the stack an object (objects.h), once r1 has proved to be more than a spare register. */
void stacks_make_object(struct guest *guest, struct guest_stack *stack);

/* Names the stack's object after what is known by now. */
void stacks_rename(struct guest *guest, const struct guest_stack *stack);

/* The stack that the address belongs to, or NULL. Narrows `range` to where that answer holds. */
const struct guest_stack *stacks_at(const struct guest_stacks *stacks, uint32_t space,
				    uint32_t address, struct range *range);

/* Forgets the stacks in a freed heap block, so that a later stack there counts as a new one. */
void stacks_release(struct guest *guest, struct range block);

#endif
