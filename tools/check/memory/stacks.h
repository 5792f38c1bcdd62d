/*
 * Tracks r1, and so the guest's stacks and a shadow call stack for each. A task is a stack, however
 * it is switched to.
 *
 * The trace has no values. l.addi says how r1 moves; after any other write r1 is lost until an
 * access based on it, an exception or a hooked call shows it again. If that write may have switched
 * stacks, calls are noted on a placeholder stack until then.
 *
 * A stack's container is the array, heap block, section or free memory that it lies in.
 */
#ifndef TOOLS_CHECK_MEMORY_STACKS_H
#define TOOLS_CHECK_MEMORY_STACKS_H

#include "tools/check/memory/heap.h"
#include "tools/check/memory/shadow.h"
#include "tools/check/memory/summary.h"
#include "tools/machine/inspect/names.h"

/* An entry of the shadow call stack: a call, or an exception that has not returned. */
struct shadow_frame {
	uint32_t pc, sp;
	uint32_t returns_at; /* sp for a call; UINT32_MAX if no return pops the entry */
	uint32_t vector;     /* 0 for a call */
};

struct checked_stack {
	struct shadow_frame *top, *last; /* `top` may reach `last`, but not pass it */
	uint32_t low;			 /* the lowest address ever used */
	uint32_t touched;		 /* the lowest used since the last return */
	bool has_frames; /* frames get shadow states: the stack is in RAM, untranslated */

	struct shadow_frame *base; /* a sentinel below the first entry */
	uint32_t high;		   /* the highest r1 seen */
	uint32_t saved_sp;	   /* r1 when the stack was last left */
	uint32_t limit;		   /* below it the stack has overflowed; 0 for none */
	struct range container;
	struct address_name name;    /* of the container; empty for free memory */
	bool in_block;		     /* the container is a heap block */
	bool has_grown, was_resumed; /* r1 has gone below `high`; another stack ran in between */
	bool is_retired;	     /* its block was freed, or it was no stack after all */
	uint32_t entry;		     /* an address in the first function that ran on it */

	struct allocator_calls allocator_calls;
	struct checked_stack *next; /* the most recently used come first */
};

struct stack_checker {
	uint32_t sp; /* while r1 is lost, counted from an arbitrary value */
	struct checked_stack *current;
	struct checked_stack *all;
	uint32_t count;
	struct checked_stack *boot;	   /* the first that was used */
	struct checked_stack *interrupted; /* the last exception's stack, until l.rfe */

	struct checked_stack placeholder; /* `current` after a write that may have been a switch */
	uint32_t arrived_at;		  /* r1 when `current` was switched to */
	uint32_t sp_at_first_jump;
	enum jump_kind first_jump; /* the first jump made on the placeholder */
	uint32_t depth_when_lost;  /* call depth when r1 was lost without a switch */
	uint32_t derived_from;	   /* bit n: this block has computed rn from r1 */
	uint32_t first_frame;	   /* bytes of frame that this block made on the placeholder */
};

/* In bytes: what a task switch may push or pop before r1 follows. */
enum { SWITCH_FRAME = 288 };

/* The shadow state (shadow.h) of a frame's byte that has not been written. */
enum { FRAME_STATE = GUARD_OWNED | UNDEFINED_NEW_FRAME | SHADOW_WRITABLE };

static inline void stack_touch(struct checked_stack *stack, uint32_t address)
{
	stack->touched = address < stack->touched ? address : stack->touched;
}

static inline void stack_push_call(struct checked_stack *stack, uint32_t pc, uint32_t sp)
{
	*++stack->top = (struct shadow_frame){ pc, sp, sp, 0 };
}

static inline void stack_clear_below(struct checked_stack *stack, uint8_t *shadow, uint32_t address)
{
	if (stack->touched >= address)
		return;
	if (stack->has_frames && address <= stack->high)
		memset(shadow + stack->touched, FRAME_STATE, address - stack->touched);
	stack->touched = address;
}

/*
 * Pops the calls that have returned, and marks the stack below r1 undefined. Before a return that
 * would be wrong, since a function may use its red zone.
 */
static inline void stack_return(struct checked_stack *stack, uint8_t *shadow, uint32_t sp)
{
	while (stack->top->returns_at <= sp && stack->top != stack->base)
		stack->top--;
	stack_clear_below(stack, shadow, sp);
	stack->high = sp > stack->high ? sp : stack->high;
}

struct checker;
struct executed;
struct check_report;

/* stacks_start needs checker->stacks zeroed, as stacks_clear leaves it. */
void stacks_start(struct checker *checker);
void stacks_clear(struct stack_checker *stacks);

static inline void stacks_start_block(struct stack_checker *stacks)
{
	stacks->derived_from = 1U << STACK_POINTER;
	stacks->first_frame = 0;
}

void stacks_see_instruction(struct checker *checker, const struct executed *executed);
void stacks_see_jump(struct checker *checker, struct jump_site jump);

/* Tells the tracker that r1 is `sp` at the instruction at `pc`. */
void stacks_see_pointer(struct checker *checker, uint32_t sp, uint32_t pc);

void stacks_enter_handler(struct checker *checker, uint32_t vector, uint32_t pc);
void stacks_leave_handler(struct checker *checker);

/* Whether a handler is running that has not called anything yet. */
bool stacks_in_vector_code(const struct stack_checker *stacks);

/*
 * Whether the address is in a live frame of the running task. Kernels read the rest of a stack to
 * see how much of it has been used.
 */
bool stacks_holds_local(const struct stack_checker *stacks, uint32_t address);

/* stack_bounds.c */

/* Gives a new stack its container, name and limit. */
void stack_find_container(struct checker *checker, struct checked_stack *stack);

/* Stacks that share a container limit each other. */
void stack_limit_neighbours(struct stack_checker *stacks, struct checked_stack *stack);

void stack_report_overflow(struct checker *checker, struct checked_stack *stack, uint32_t reached,
			   uint32_t pc);

void stacks_see_allocation(struct stack_checker *stacks, struct range block);
void stacks_see_release(struct stack_checker *stacks, struct range block);

/* backtrace.c */

/* `pc`, then the calls and interrupted instructions that led there. Returns their number. */
uint32_t stacks_backtrace(const struct stack_checker *stacks, uint32_t pc, uint32_t *pcs,
			  uint32_t room);

static inline uint32_t stacks_caller(const struct stack_checker *stacks)
{
	return stacks->current->top->pc;
}

struct address_name stacks_task_name(const struct checker *checker);

/* Names the function whose frame has the address. */
void stacks_describe_local(const struct checker *checker, struct check_report *report,
			   uint32_t address);

#endif
