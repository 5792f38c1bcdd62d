/*
 * Follows r1, and so the stacks and the calls on each. l.addi says how r1 moves; after any other
 * write it is lost until an access based on it, an exception or a tapped call shows it again.
 * A task is a stack, however it is switched to.
 */
#ifndef TOOLS_CHECK_MEMORY_STACKS_H
#define TOOLS_CHECK_MEMORY_STACKS_H

#include "tools/check/memory/heap.h"
#include "tools/check/memory/shadow.h"
#include "tools/check/memory/summary.h"
#include "tools/machine/inspect/names.h"

/* A call, or an exception that has not returned. */
struct activation {
	uint32_t pc, sp;
	uint32_t returns_at; /* sp for a call; UINT32_MAX for what no return can end */
	uint32_t vector;     /* 0 for a call */
};

struct stack {
	struct activation *top, *last; /* `top` may reach `last`, but not pass it */
	uint32_t low;		       /* how far it has ever been used */
	uint32_t dirty;		       /* how far since the last return */
	bool has_frames;	       /* its shadow is kept: it lies in RAM at its own addresses */

	struct activation *base; /* a dummy, under the first */
	uint32_t high;
	uint32_t parked_at;	  /* r1 when it was last left */
	uint32_t limit;		  /* 0 for none */
	struct range home;	  /* the array, block or stretch of free memory that it lies in */
	struct address_name name; /* of its home; empty for free memory */
	bool in_block;		  /* its home is a heap block */
	bool has_grown, was_resumed, is_retired;
	uint32_t entry; /* an address in the first function that ran on it */

	struct allocator_calls allocator_calls;
	struct stack *next; /* the most recently used come first */
};

struct stacks {
	uint32_t sp; /* while it is lost, counted from an arbitrary value */
	struct stack *current;
	struct stack *all;
	uint32_t count;
	struct stack *boot;	   /* the first that was used */
	struct stack *interrupted; /* by the last exception, until l.rfe */

	struct stack nowhere; /* `current` after a write that may have been a switch */
	uint32_t arrived_at;  /* r1 when `current` was switched to */
	uint32_t sp_at_first_jump;
	enum jump_kind first_jump;
	uint32_t depth_when_lost; /* after a write that stays on the stack */
	uint32_t derived_from;	  /* bit n: this block has computed rn from r1 */
	uint32_t first_frame; /* bytes that this block has taken from a stack that is not yet known
			       */
};

/* What a switch may push or pop before r1 follows. */
enum { SWITCH_FRAME = 288 };

enum { FRAME_STATE = GUARD_OWNED | LACK_NEW_FRAME | SHADOW_WRITABLE };

static inline void stack_touch(struct stack *stack, uint32_t address)
{
	stack->dirty = address < stack->dirty ? address : stack->dirty;
}

static inline void stack_push_call(struct stack *stack, uint32_t pc, uint32_t sp)
{
	*++stack->top = (struct activation){ pc, sp, sp, 0 };
}

static inline void stack_clear_below(struct stack *stack, uint8_t *shadow, uint32_t address)
{
	if (stack->dirty >= address)
		return;
	if (stack->has_frames && address <= stack->high)
		memset(shadow + stack->dirty, FRAME_STATE, address - stack->dirty);
	stack->dirty = address;
}

/* Only after a return is all below r1 dead: until then a function may use its red zone. */
static inline void stack_return(struct stack *stack, uint8_t *shadow, uint32_t sp)
{
	while (stack->top->returns_at <= sp && stack->top != stack->base)
		stack->top--;
	stack_clear_below(stack, shadow, sp);
	stack->high = sp > stack->high ? sp : stack->high;
}

struct checker;
struct executed;
struct report;

/* On zeroed stacks, to which stacks_clear returns them. */
void stacks_start(struct checker *checker);
void stacks_clear(struct stacks *stacks);

static inline void stacks_start_block(struct stacks *stacks)
{
	stacks->derived_from = 1U << 1;
	stacks->first_frame = 0;
}

void stacks_see_instruction(struct checker *checker, const struct executed *executed);
void stacks_see_jump(struct checker *checker, struct transfer jump);

/* r1 is known to have this value, at this instruction. */
void stacks_see_pointer(struct checker *checker, uint32_t sp, uint32_t pc);

void stacks_enter_handler(struct checker *checker, uint32_t vector, uint32_t pc);
void stacks_leave_handler(struct checker *checker);

/* Whether a handler is running that has not called anything yet. */
bool stacks_in_vector_code(const struct stacks *stacks);

/*
 * Whether the address is in a live frame of the running task. Kernels read the rest of a stack to
 * see how much of it has been used.
 */
bool stacks_holds_local(const struct stacks *stacks, uint32_t address);

/* stack_bounds.c */

/* Gives a new stack its home, name and limit. */
void stack_find_home(struct checker *checker, struct stack *stack);

/* Stacks that share a home limit each other. */
void stack_meet_neighbours(struct stacks *stacks, struct stack *stack);

void stack_report_overflow(struct checker *checker, struct stack *stack, uint32_t reached,
			   uint32_t pc);

void stacks_see_allocation(struct stacks *stacks, struct range block);
void stacks_see_release(struct stacks *stacks, struct range block);

/* backtrace.c */

/* `pc`, then the calls and interrupted instructions that led there. Returns their number. */
uint32_t stacks_backtrace(const struct stacks *stacks, uint32_t pc, uint32_t *pcs, uint32_t room);

static inline uint32_t stacks_caller(const struct stacks *stacks)
{
	return stacks->current->top->pc;
}

struct address_name stacks_task_name(const struct checker *checker);

/* Names the function whose frame has the address. */
void stacks_describe_local(const struct checker *checker, struct report *report, uint32_t address);

#endif
