#include "cpu/timing/store_queue.h"

#include <string.h>

#include "cpu/timing/times.h"

/* Frees the last element of a full `runs`. */
static void merge_oldest_runs(struct store_queue *queue, int32_t now)
{
	struct store_run *newer = &queue->runs[STORE_RUNS - 2];
	const struct store_run *older = newer + 1;
	int64_t cycles = queue->drained - now;

	for (const struct store_run *run = queue->runs; run < newer; run++)
		cycles -= (int64_t)run->latency * run->count;

	int64_t older_cycles = cycles - (int64_t)newer->latency * newer->count;

	if (older_cycles > 0) {
		int64_t count = newer->count + (older_cycles + older->latency - 1) / older->latency;

		newer->latency = (int32_t)((cycles + count - 1) / count);
	}
	newer->count = 0;
}

void store_queue_push(struct store_queue *queue, int32_t now, int32_t latency)
{
	struct store_run *newest = queue->runs;

	if (store_queue_is_empty(queue) || queue->drained <= now) {
		*queue = (struct store_queue){ .drained = now, .runs = { { .latency = latency } } };
	} else if (newest->latency != latency) {
		if (queue->runs[STORE_RUNS - 1].latency)
			merge_oldest_runs(queue, now);
		memmove(newest + 1, newest, (STORE_RUNS - 1) * sizeof(*newest));
		*newest = (struct store_run){ .latency = latency, .count = 1 };
	} else if (newest->count) {
		newest->count++;
	}
	queue->drained += latency;
}

int32_t store_queue_time(const struct store_queue *queue, uint32_t newer)
{
	const struct store_run *run = queue->runs;
	int64_t time = queue->drained;
	int64_t left = newer;

	for (; run->count && run->count < left; run++) {
		time -= (int64_t)run->latency * run->count;
		left -= run->count;
	}
	time -= run->latency * left;
	return time > queue->drained - STORE_MAX_BACKLOG ? (int32_t)time
							 : queue->drained - STORE_MAX_BACKLOG;
}

void store_queue_rebase(struct store_queue *queue, int32_t horizon, int32_t origin)
{
	int64_t time = queue->drained;

	if (store_queue_is_empty(queue) || time < horizon) {
		*queue = (struct store_queue){ 0 };
		return;
	}
	queue->drained -= origin;
	for (uint32_t i = 0; queue->runs[i].count; i++) {
		time -= (int64_t)queue->runs[i].latency * queue->runs[i].count;
		if (time < horizon) {
			queue->runs[i].count = 0;
			memset(&queue->runs[i + 1], 0,
			       (STORE_RUNS - 1 - i) * sizeof(queue->runs[0]));
			return;
		}
	}
}

/* Runs with a count are followed by one without, and then by zeros. */
static bool is_valid(const struct store_queue *queue)
{
	bool goes_on = !store_queue_is_empty(queue);

	if (!goes_on && queue->drained)
		return false;
	for (const struct store_run *run = queue->runs; run < queue->runs + STORE_RUNS; run++) {
		if (goes_on != (run->latency != 0) || (!goes_on && run->count))
			return false;
		goes_on = run->count != 0;
	}
	return !goes_on && queue->drained <= STORE_MAX_BACKLOG + MOST_WAIT;
}

void store_queue_snapshot(struct store_queue *queue, int32_t earliest, struct snapshot *snapshot)
{
	SNAPSHOT_NUMBER(snapshot, "data.stores.drained", queue->drained, UINT64_MAX);
	snapshot_numbers(snapshot, "data.stores.runs", queue->runs, sizeof(int32_t),
			 2 * (size_t)STORE_RUNS, MOST_LATENCY);
	snapshot_require(snapshot, is_valid(queue) && queue->drained >= earliest, "data.stores");
}
