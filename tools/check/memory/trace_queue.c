#include "tools/check/memory/trace_queue.h"

void trace_queue_open(struct trace_queue *queue, trace_consumer *consume, void *self)
{
	*queue = (struct trace_queue){ consume, self, .lock = PTHREAD_MUTEX_INITIALIZER,
				       .for_worker = PTHREAD_COND_INITIALIZER,
				       .for_engine = PTHREAD_COND_INITIALIZER };
}

static bool consume(struct trace_queue *queue, const struct queued_piece *piece)
{
	struct raw_trace trace = { .start = piece->start, .end = piece->end };

	for (size_t i = 0; i < piece->definitions.count; i++)
		if (!vector_push(&queue->definitions, piece->definitions.items[i]))
			return false;
	trace.definitions = queue->definitions.items;
	trace.definition_count = (uint32_t)queue->definitions.count;
	return queue->consume(queue->self, &trace, piece->cycle);
}

/* Called with the lock held. `consumes` is the flag of the calling thread. */
static void consume_next(struct trace_queue *queue, bool *consumes)
{
	const struct queued_piece *piece = &queue->pieces[queue->consumed % QUEUED_PIECES];
	bool has_failed = queue->has_failed;

	*consumes = true;
	pthread_mutex_unlock(&queue->lock);
	has_failed = has_failed || !consume(queue, piece);
	pthread_mutex_lock(&queue->lock);
	*consumes = false;
	queue->has_failed |= has_failed;
	queue->consumed++;
}

static void work(void *self)
{
	struct trace_queue *queue = self;

	pthread_mutex_lock(&queue->lock);
	while (!queue->is_closing) {
		if (queue->consumed == queue->added || queue->engine_consumes) {
			pthread_cond_wait(&queue->for_worker, &queue->lock);
			continue;
		}
		consume_next(queue, &queue->worker_consumes);
		if (queue->consumed == queue->awaited)
			pthread_cond_signal(&queue->for_engine);
	}
	pthread_mutex_unlock(&queue->lock);
}

/* The engine takes the pieces itself if the worker has not woken, or the host has refused one. */
static void wait_for(struct trace_queue *queue, uint64_t count)
{
	queue->is_waiting = true;
	pthread_mutex_lock(&queue->lock);
	queue->awaited = count;
	while (queue->consumed < count) {
		if (queue->request) {
			pthread_mutex_unlock(&queue->lock);
			queue->request(queue->request_item);
			pthread_mutex_lock(&queue->lock);
			queue->request = NULL;
			pthread_cond_signal(&queue->for_worker);
		} else if (queue->worker_consumes) {
			pthread_cond_wait(&queue->for_engine, &queue->lock);
		} else {
			consume_next(queue, &queue->engine_consumes);
			if (queue->consumed == count && count < queue->added)
				pthread_cond_signal(&queue->for_worker);
		}
	}
	pthread_mutex_unlock(&queue->lock);
	queue->is_waiting = false;
}

void trace_queue_drain(struct trace_queue *queue)
{
	if (queue->awaited != queue->added && !queue->is_waiting)
		wait_for(queue, queue->added);
}

static bool copy_definitions(struct trace_queue *queue, struct queued_piece *piece,
			     const struct raw_trace *trace)
{
	piece->definitions.count = 0;
	while (queue->definitions_sent < trace->definition_count)
		if (!vector_push(&piece->definitions,
				 trace->definitions[queue->definitions_sent++]))
			return false;
	return true;
}

void trace_queue_add(struct trace_queue *queue, const struct raw_trace *trace, uint64_t cycle)
{
	struct queued_piece *piece = &queue->pieces[queue->added % QUEUED_PIECES];
	bool is_copied;

	if (queue->added - queue->awaited == QUEUED_PIECES)
		wait_for(queue, queue->added - QUEUED_PIECES / 2);
	is_copied = copy_definitions(queue, piece, trace);
	piece->start = trace->start;
	piece->end = trace->end;
	piece->cycle = cycle;
	if (!queue->added)
		worker_start_without_signals(&queue->worker, work, queue);
	pthread_mutex_lock(&queue->lock);
	queue->has_failed |= !is_copied;
	queue->added++;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->for_worker);
}

void trace_queue_on_engine(struct trace_queue *queue, worker_job *job, void *item)
{
	bool is_worker;

	pthread_mutex_lock(&queue->lock);
	is_worker = queue->worker_consumes;
	if (is_worker) {
		queue->request = job;
		queue->request_item = item;
		pthread_cond_signal(&queue->for_engine);
		while (queue->request)
			pthread_cond_wait(&queue->for_worker, &queue->lock);
	}
	pthread_mutex_unlock(&queue->lock);
	if (!is_worker)
		job(item);
}

void trace_queue_forget_tags(struct trace_queue *queue)
{
	queue->definitions.count = queue->definitions_sent = 0;
}

bool trace_queue_failed(struct trace_queue *queue)
{
	bool has_failed;

	pthread_mutex_lock(&queue->lock);
	has_failed = queue->has_failed;
	pthread_mutex_unlock(&queue->lock);
	return has_failed;
}

void trace_queue_close(struct trace_queue *queue)
{
	trace_queue_drain(queue);
	pthread_mutex_lock(&queue->lock);
	queue->is_closing = true;
	pthread_cond_signal(&queue->for_worker);
	pthread_mutex_unlock(&queue->lock);
	worker_wait(&queue->worker);
	for (size_t i = 0; i < QUEUED_PIECES; i++)
		vector_free(&queue->pieces[i].definitions);
	vector_free(&queue->definitions);
	pthread_mutex_destroy(&queue->lock);
	pthread_cond_destroy(&queue->for_worker);
	pthread_cond_destroy(&queue->for_engine);
}
