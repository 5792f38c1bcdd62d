/*
 * Lets a second thread check pieces of raw trace while the engine runs on. Nothing that the user
 * sees depends on that thread's speed: all that touches the machine is done by the engine's thread,
 * and only where that waits for the piece, which follows from the number of pieces alone.
 */
#ifndef TOOLS_CHECK_MEMORY_TRACE_QUEUE_H
#define TOOLS_CHECK_MEMORY_TRACE_QUEUE_H

#include "support/base/vector.h"
#include "support/base/worker_pool.h"
#include "support/trace/recorder/recorder.h"

enum { QUEUED_PIECES = RECORDER_KEPT_PIECES };

/* `cycle` is the one at which the piece was added. False if out of memory. */
typedef bool trace_consumer(void *self, const struct raw_trace *trace, uint64_t cycle);

struct queued_piece {
	const uint32_t *start, *end;
	VECTOR(struct trace_block) definitions; /* those that earlier pieces lacked */
	uint64_t cycle;
};

struct trace_queue {
	trace_consumer *consume;
	void *self;

	/* The engine's. */
	struct worker worker;
	uint32_t definitions_sent;
	bool is_waiting;

	/* Whoever consumes a piece has these. */
	VECTOR(struct trace_block) definitions;
	struct queued_piece pieces[QUEUED_PIECES];

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t for_worker, for_engine;
	uint64_t added, consumed; /* counts of pieces */
	uint64_t awaited;	  /* the count that the engine waits for, or last waited for */
	bool worker_consumes, engine_consumes, is_closing, has_failed;
	worker_job *request; /* that the worker wants the engine to run, or NULL */
	void *request_item;
};

void trace_queue_open(struct trace_queue *queue, trace_consumer *consume, void *self);

/* Drains the queue first. */
void trace_queue_close(struct trace_queue *queue);

/* Waits if the queue is full. The recorder must keep the piece, and its tags. */
void trace_queue_add(struct trace_queue *queue, const struct raw_trace *trace, uint64_t cycle);

/* Returns when all pieces are consumed, or at once if the consumer has led to this call. */
void trace_queue_drain(struct trace_queue *queue);

/* For a drained queue, when tags are to be reused. */
void trace_queue_forget_tags(struct trace_queue *queue);

/* For the consumer: has the engine's thread run the job, at a point that is the same in every run.
 */
void trace_queue_on_engine(struct trace_queue *queue, worker_job *job, void *item);

/* Whether memory has run out. */
bool trace_queue_failed(struct trace_queue *queue);

#endif
