/*
 * Works out r1 in a recording of format 2. A value that cannot be known when r1 is set is guessed,
 * and mended once later blocks reveal it.
 */
#ifndef SUPPORT_TRACE_VERSION2_INFERENCE_H
#define SUPPORT_TRACE_VERSION2_INFERENCE_H

#include "support/trace/chunk.h"
#include "support/trace/version2/actions.h"

/* r1 through one chunk. */
struct sp_history {
	uint32_t sp;
	VECTOR(uint32_t)
	values;		     /* at the chunk's start, then after each instruction that sets r1 */
	uint32_t correction; /* by how much r1 was off before the current block or event */
	bool missed_alloca;  /* in any chunk so far, r1 has gone down by an unknown amount */
};

/* Returns the value's index. */
static inline size_t history_set(struct sp_history *history, uint32_t value)
{
	history->sp = value;
	return vector_push(&history->values, value) ? history->values.count - 1 : 0;
}

/* Adds `amount` to r1, and to the values from `first` on. */
static inline void history_mend(struct sp_history *history, size_t first, uint32_t amount)
{
	history->sp += amount;
	for (size_t i = first; amount && i < history->values.count; i++)
		history->values.items[i] += amount;
}

/* One execution of a block. */
struct sp_block {
	const struct chunk_step *step;
	const struct code_actions *code;
	const struct sp_action *actions;
};

/* A way to infer r1. Its state is `size` bytes, zeroed at first. */
struct sp_inference {
	size_t size;
	void (*see_block)(void *self, struct sp_history *history, const struct sp_block *block);
	void (*see_event)(void *self, struct sp_history *history, const struct trace_event *event);
	/* The history's values are about to start anew. False if memory has run out. */
	bool (*end_chunk)(void *self, struct sp_history *history);
	void (*release)(void *self); /* or NULL */
};

/* by_addresses.c: an access based on r1 reveals it. */
extern const struct sp_inference inference_by_addresses;

/* by_returns.c: without addresses the stacks are made up, and returns tell which one is in use. */
extern const struct sp_inference inference_by_returns;

#endif
