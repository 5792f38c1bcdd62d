/* /bin/threads: threads worker-1 to worker-3 call libwork.so, in the proportion 1 : 2 : 3,
   and add to one total under a mutex. What it prints does not depend on the scheduling. */
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

enum { WORKERS = 3, ROUNDS = 4, SIZE = 1000 };

struct worker {
	pthread_t thread;
	char name[16];
	unsigned rounds, result;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned total;

static void *run_worker(void *argument)
{
	struct worker *worker = argument;
	unsigned *table = malloc(SIZE * sizeof *table);

	if (!table || pthread_setname_np(pthread_self(), worker->name))
		errx(1, "cannot set up %s", worker->name);
	for (unsigned round = 0; round < worker->rounds; round++) {
		work_fill(table, SIZE, worker->result + worker->rounds);
		worker->result = work_hash(table, SIZE);
		pthread_mutex_lock(&lock);
		total += worker->result;
		pthread_mutex_unlock(&lock);
	}
	free(table);
	return NULL;
}

int main(void)
{
	static struct worker workers[WORKERS];

	for (int i = 0; i < WORKERS; i++) {
		snprintf(workers[i].name, sizeof workers[i].name, "worker-%d", i + 1);
		workers[i].rounds = ROUNDS * (i + 1);
		if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]))
			errx(1, "cannot start %s", workers[i].name);
	}
	for (int i = 0; i < WORKERS; i++) {
		pthread_join(workers[i].thread, NULL);
		printf("%s %08x\n", workers[i].name, workers[i].result);
	}
	printf("threads: total %08x\n", total);
	return 0;
}
