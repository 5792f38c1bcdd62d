#include "tools/analysis/whatif/jobs.h"

#include <stdatomic.h>
#include <unistd.h>

#include "support/base/bits.h"

struct job_queue {
	worker_job *job;
	char *items;
	size_t item_size, count;
	atomic_size_t next;
};

static void work(void *item)
{
	struct job_queue *queue = item;

	for (size_t at; (at = atomic_fetch_add(&queue->next, 1)) < queue->count;)
		queue->job(queue->items + at * queue->item_size);
}

void jobs_run(worker_job *job, void *items, size_t item_size, size_t count)
{
	struct job_queue queue = { job, items, item_size, count, 0 };
	long processors = sysconf(_SC_NPROCESSORS_ONLN);
	size_t threads = min_u64(processors > 0 ? (size_t)processors : 1, WORKER_POOL_MAX_ITEMS);

	if (count)
		worker_pool_run(work, &queue, 0, min_u64(threads, count));
}
