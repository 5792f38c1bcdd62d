/*
 * Tracks the current task during a replay. Each stack that the guest switches to is a thread; the
 * handlers that have interrupted a thread and not yet returned are nested on top of it. A task is
 * what costs are reported under: a thread, a user process, or one vector's handler. A thread's
 * trampoline is the start-up code that calls its first function. In `has_trampolines` the word
 * means an l.rfe that only turns the MMU on within a handler.
 */
#ifndef TOOLS_ANALYSIS_GUEST_TASKS_H
#define TOOLS_ANALYSIS_GUEST_TASKS_H

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/guest/heap.h"
#include "tools/analysis/guest/interrupts.h"
#include "tools/analysis/guest/stacks.h"

enum { MAX_LEVELS = 8 };

struct handler {
	uint32_t vector, resume_address;
	struct stack_pointer interrupted;
	bool from_user;
	uint32_t source; /* see interrupts.h */
	uint64_t cycles;
};

struct thread {
	uint32_t number, task;
	uint32_t process; /* the task of the address space that it last ran in, or 0 */
	struct guest_stack *stack;
	uint32_t last_sp; /* r1 when it last ran */

	uint32_t entry;		    /* an address in its first function */
	uint32_t ordinal;	    /* among the threads with that function, from 1 */
	uint32_t entry_search_left; /* blocks until the search for `entry` gives up */
	bool in_switch;		    /* `entry` is still in the code that switched to it */
	bool enters_next;	    /* the next block is a better guess at `entry` */
	bool has_left_trampoline;

	uint32_t level; /* the number of open handlers */
	struct handler handlers[MAX_LEVELS];
	struct heap_call heap_calls[MAX_LEVELS + 1]; /* for each level */
	struct thread *next;
};

static inline uint32_t thread_task(const struct thread *thread)
{
	return thread->process ? thread->process : thread->task;
}

struct tasks {
	struct thread *current, *newest;
	uint32_t thread_count;
	uint32_t handler_tasks[VECTOR_SLOTS];
	KEYED_VECTOR(uint32_t) processes;	 /* the task of each address space */
	KEYED_VECTOR(uint32_t) threads_by_entry; /* a count for each first function */
	uint64_t since;				 /* the cycle of the last change */
	bool has_trampolines;			 /* the guest is a paged kernel, such as Linux */
	bool needs_next_block;			 /* tasks_see_block must get the next block */

	/* Since r1 was set: */
	bool switching; /* it is not known yet whether that was a task switch */
	bool relinked;	/* r9 was written, other than by a call */
	bool jumped;	/* control went to an address that may have come with the new stack */

	/* Since l.rfe, until it is known where that led: */
	bool resuming;
	bool resumed_unpaged;	      /* l.rfe ran with the IMMU off */
	bool resumed_elsewhere;	      /* r1 is not what it was at the exception */
	struct stack_pointer resumed; /* r1 at the last exception or l.rfe */

	bool check_space; /* the address space may have changed */
};

void tasks_open(struct guest *guest);
void tasks_free(struct tasks *tasks);

/* tasks_arrive handles what took effect before a block, and tasks_see_block what the block does. */
void tasks_arrive(struct guest *guest, const struct trace_block *block);
void tasks_see_block(struct guest *guest, const struct stack_effect *effect,
		     const struct replay_step *step);
void tasks_see_event(struct guest *guest, const struct trace_event *event);
void tasks_finish(struct guest *guest);

/* The functions below are in task_names.c. */

/* Names a thread after its stack if that has a name, or else after its first function. */
void tasks_name(struct guest *guest, struct thread *thread);

/* Looks for the first function of a new thread, in a block that it runs. */
void tasks_seek_entry(struct guest *guest, struct thread *thread, uint32_t traits,
		      const struct trace_block *block);
void tasks_end_entry_search(struct guest *guest, struct thread *thread);

const char *exception_name(struct guest *guest, uint32_t vector);
uint32_t tasks_of_vector(struct guest *guest, uint32_t vector);
uint32_t tasks_of_space(struct guest *guest, uint32_t space);

#endif
