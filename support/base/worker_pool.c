#include "support/base/worker_pool.h"

#include <assert.h>
#include <signal.h>

static void *run_job(void *self)
{
	const struct worker *worker = self;

	worker->job(worker->item);
	return NULL;
}

int worker_start(struct worker *worker, worker_job *job, void *item)
{
	int error;

	assert(!worker->is_busy);
	worker->job = job;
	worker->item = item;
	error = pthread_create(&worker->thread, NULL, run_job, worker);
	worker->is_busy = !error;
	return error;
}

int worker_start_without_signals(struct worker *worker, worker_job *job, void *item)
{
	sigset_t all;
	sigset_t before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = worker_start(worker, job, item);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

void worker_wait(struct worker *worker)
{
	if (worker->is_busy)
		pthread_join(worker->thread, NULL);
	worker->is_busy = false;
}

void worker_pool_run(worker_job *job, void *items, size_t item_size, size_t count)
{
	struct worker workers[WORKER_POOL_MAX_ITEMS] = { 0 };

	assert(count <= WORKER_POOL_MAX_ITEMS);
	for (size_t i = 1; i < count; i++)
		worker_start(&workers[i], job, (char *)items + i * item_size);
	for (size_t i = 0; i < count; i++)
		if (!workers[i].is_busy)
			job((char *)items + i * item_size);
	for (size_t i = 1; i < count; i++)
		worker_wait(&workers[i]);
}
