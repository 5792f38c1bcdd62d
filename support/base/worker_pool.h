/*
 * All of Orrery's threads. A thread lasts for one job, so that none is left between the library's
 * calls or at a fork; jobs take milliseconds at least. A thread inherits its starter's signal mask.
 */
#ifndef SUPPORT_BASE_WORKER_POOL_H
#define SUPPORT_BASE_WORKER_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { WORKER_POOL_MAX_ITEMS = 8 };

typedef void worker_job(void *item);

/*
 * Calls `job` for each item of an array, all at once, and returns when all are done. The caller's
 * thread takes the first item, and then any for which the host refused a thread. So a job may wait
 * for another that has begun, but never for one to begin.
 */
void worker_pool_run(worker_job *job, void *items, size_t item_size, size_t count);

/* One job in the background. Zero-initialised is idle. A busy worker must not be moved. */
struct worker {
	worker_job *job;
	void *item;
	pthread_t thread;
	bool is_busy;
};

/* Starts an idle worker. Returns 0, or the errno with which the host refused a thread. */
int worker_start(struct worker *worker, worker_job *job, void *item);

/* The same, for a thread that leaves all signals to the others. */
int worker_start_without_signals(struct worker *worker, worker_job *job, void *item);

/* Returns when the worker is idle. */
void worker_wait(struct worker *worker);

#endif
