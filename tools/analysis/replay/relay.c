#include "tools/analysis/replay/relay.h"

#include <assert.h>
#include <pthread.h>

/* The lock guards what follows it. */
struct run {
	struct decoder *decoder;
	parcel_reader *read;
	void *const *selves;
	uint32_t reader_count;
	pthread_cond_t progressed;
	pthread_mutex_t lock;
	bool is_decoding, all_decoded;
	uint32_t decoded, shown[RELAY_MAX_READERS]; /* counts of parcels */
};

/* A thread. The functions below have the lock, except while they work on its parcel. */
struct runner {
	struct run *run;
	struct parcel *parcel;
	uint32_t number; /* of the parcel, in the chunk */
};

/* False if there are no more. */
static bool decode_next(struct runner *runner)
{
	struct run *run = runner->run;

	while (run->is_decoding)
		pthread_cond_wait(&run->progressed, &run->lock);
	if (run->all_decoded)
		return false;
	run->is_decoding = true;
	pthread_mutex_unlock(&run->lock);
	decoder_fill(run->decoder, runner->parcel);
	pthread_mutex_lock(&run->lock);
	run->is_decoding = false;
	run->all_decoded = runner->parcel->is_last;
	runner->number = run->decoded++;
	pthread_cond_broadcast(&run->progressed);
	return true;
}

/* Any that has seen all parcels before this one, and not this one. */
static uint32_t await_reader(const struct runner *runner)
{
	struct run *run = runner->run;

	for (;; pthread_cond_wait(&run->progressed, &run->lock))
		for (uint32_t i = 0; i < run->reader_count; i++)
			if (run->shown[i] == runner->number)
				return i;
}

static void show_to_next(const struct runner *runner)
{
	struct run *run = runner->run;
	uint32_t reader = await_reader(runner);

	pthread_mutex_unlock(&run->lock);
	run->read(run->selves[reader], runner->parcel);
	pthread_mutex_lock(&run->lock);
	run->shown[reader]++;
	pthread_cond_broadcast(&run->progressed);
}

static void *work(void *self)
{
	struct runner *runner = self;

	pthread_mutex_lock(&runner->run->lock);
	while (decode_next(runner))
		for (uint32_t i = 0; i < runner->run->reader_count; i++)
			show_to_next(runner);
	pthread_mutex_unlock(&runner->run->lock);
	return NULL;
}

/* If no second thread can be had, this one does it all. */
void relay_run(struct relay *relay, parcel_reader *read, void *const *selves, uint32_t count)
{
	struct run run = { &relay->decoder,
			   read,
			   selves,
			   count,
			   PTHREAD_COND_INITIALIZER,
			   .lock = PTHREAD_MUTEX_INITIALIZER };
	struct runner runners[RELAY_THREADS] = { { &run, &relay->parcels[0], 0 },
						 { &run, &relay->parcels[1], 0 } };
	pthread_t thread;
	bool threaded;

	assert(count <= RELAY_MAX_READERS);
	threaded = pthread_create(&thread, NULL, work, &runners[1]) == 0;
	work(&runners[0]);
	if (threaded)
		pthread_join(thread, NULL);
}
