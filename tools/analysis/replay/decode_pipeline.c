#include "tools/analysis/replay/decode_pipeline.h"

#include <assert.h>

#include "support/base/worker_pool.h"

/* `lock` guards the members after it. */
struct pipeline_state {
	struct decoder *decoder;
	buffer_reader *read;
	void *const *selves;
	uint32_t reader_count;
	pthread_cond_t progressed;
	pthread_mutex_t lock;
	bool is_decoding, all_decoded;
	uint32_t decoded, shown[DECODE_MAX_READERS]; /* counts of buffers */
};

/* The functions below hold the lock, except while they decode or show the thread's buffer. */
struct decode_thread {
	struct pipeline_state *run;
	struct decode_buffer *buffer;
	uint32_t number; /* of the buffer, in the chunk */
};

/* False if the chunk has no more buffers. */
static bool decode_next(struct decode_thread *thread)
{
	struct pipeline_state *run = thread->run;

	while (run->is_decoding)
		pthread_cond_wait(&run->progressed, &run->lock);
	if (run->all_decoded)
		return false;
	run->is_decoding = true;
	pthread_mutex_unlock(&run->lock);
	decoder_fill(run->decoder, thread->buffer);
	pthread_mutex_lock(&run->lock);
	run->is_decoding = false;
	run->all_decoded = thread->buffer->is_last;
	thread->number = run->decoded++;
	pthread_cond_broadcast(&run->progressed);
	return true;
}

/* Waits for a reader that has seen all buffers before the thread's, and not that one. */
static uint32_t await_reader(const struct decode_thread *thread)
{
	struct pipeline_state *run = thread->run;

	for (;; pthread_cond_wait(&run->progressed, &run->lock))
		for (uint32_t i = 0; i < run->reader_count; i++)
			if (run->shown[i] == thread->number)
				return i;
}

static void show_to_next(const struct decode_thread *thread)
{
	struct pipeline_state *run = thread->run;
	uint32_t reader = await_reader(thread);

	pthread_mutex_unlock(&run->lock);
	run->read(run->selves[reader], thread->buffer);
	pthread_mutex_lock(&run->lock);
	run->shown[reader]++;
	pthread_cond_broadcast(&run->progressed);
}

static void work(void *self)
{
	struct decode_thread *thread = self;

	pthread_mutex_lock(&thread->run->lock);
	while (decode_next(thread))
		for (uint32_t i = 0; i < thread->run->reader_count; i++)
			show_to_next(thread);
	pthread_mutex_unlock(&thread->run->lock);
}

void decode_pipeline_run(struct decode_pipeline *pipeline, buffer_reader *read, void *const *selves,
			 uint32_t count)
{
	struct pipeline_state run = { &pipeline->decoder,
				      read,
				      selves,
				      count,
				      PTHREAD_COND_INITIALIZER,
				      .lock = PTHREAD_MUTEX_INITIALIZER };
	struct decode_thread threads[DECODE_THREADS] = { { &run, &pipeline->buffers[0], 0 },
							 { &run, &pipeline->buffers[1], 0 } };

	assert(count <= DECODE_MAX_READERS);
	worker_pool_run(work, threads, sizeof(*threads), DECODE_THREADS);
}
