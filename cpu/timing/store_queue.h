/*
 * The stores that memory has not acknowledged yet. They drain back to back, so the time of the
 * newest and the latencies of those before it give the time of each.
 */
#ifndef CPU_TIMING_STORE_QUEUE_H
#define CPU_TIMING_STORE_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/snapshot.h"

enum { STORE_RUNS = 4, STORE_MAX_BACKLOG = 1 << 28 };

/* Consecutive stores with one latency. The oldest run has count 0, which means "all others". */
struct store_run {
	int32_t latency, count;
};

/* All zero when empty. */
struct store_queue {
	int32_t drained;		   /* when the newest store is acknowledged */
	struct store_run runs[STORE_RUNS]; /* newest first */
};

static inline bool store_queue_is_empty(const struct store_queue *queue)
{
	return queue->runs[0].latency == 0;
}

/*
 * Queues a store that takes `latency` (at least 1) from `now` or from the end of the previous
 * one. Where this makes too many runs, the oldest two become one with their mean latency.
 */
void store_queue_push(struct store_queue *queue, int32_t now, int32_t latency);

/*
 * The time of acknowledgement of the store that has `newer` stores after it, but no earlier than
 * STORE_MAX_BACKLOG before the newest, which keeps every time within 32 bits. The queue must not be
 * empty.
 */
int32_t store_queue_time(const struct store_queue *queue, uint32_t newer);

/* Forgets the stores that are acknowledged before `horizon`, then makes `origin` time 0. */
void store_queue_rebase(struct store_queue *queue, int32_t horizon, int32_t origin);

/* Refuses a malformed queue, and one that has drained before `earliest`. */
void store_queue_snapshot(struct store_queue *queue, int32_t earliest, struct snapshot *snapshot);

#endif
