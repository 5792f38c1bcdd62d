/*
 * Follows the raw trace of the run before its recorded part, and then restates as events all that
 * a reader needs to go on from there: tasks, stacks, open calls, heap blocks and mappings.
 */
#ifndef TOOLS_GUEST_FAST_FORWARD_H
#define TOOLS_GUEST_FAST_FORWARD_H

#include "support/image/image.h"
#include "support/trace/context.h"
#include "support/trace/raw.h"

struct fast_forward;

struct event_sink {
	void (*write)(void *self, const struct trace_event *event);
	void *self;
};

/* The image must outlive it. NULL without memory. */
struct fast_forward *fast_forward_create(struct image *image,
					 const struct recording_context *context);
void fast_forward_destroy(struct fast_forward *forward);

void fast_forward_follow(struct fast_forward *forward, const struct raw_trace *trace);
void fast_forward_forget_tags(struct fast_forward *forward);

/* The part starts with this block, in this cycle. False if memory has run out at any time. */
bool fast_forward_restate(struct fast_forward *forward, const struct trace_block *first,
			  uint64_t cycle, struct event_sink sink);

#endif
