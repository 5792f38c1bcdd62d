/* The ring of buffers between the engine and the thread that writes the files. */
#include "support/trace/recorder/setup.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/base/worker_pool.h"
#include "support/trace/recorder/output.h"
#include "support/trace/recorder/tags.h"

enum {
	BUFFER_WORDS = 1 << 18, /* long enough that waking the other thread costs little */
	BUFFER_COUNT = 8,	/* enough to keep the engine busy while a chunk is compressed */
	MAX_TAG_BYTES = 64 << 20,
	CACHE_LINE_BYTES = 64,
};

struct recorder {
	struct trace_window window;
	uint8_t gap[CACHE_LINE_BYTES]; /* keeps the window, which the engine writes, apart */
	uint32_t *buffers;
	size_t lengths[BUFFER_COUNT];
	bool muted;
	atomic_bool failed, out_of_memory;

	trace_callback *show; /* or NULL */
	void *show_self;
	const uint32_t *shown; /* how far `show` has seen the window's buffer */
	bool is_kept;	       /* `show` still needs that buffer */
	struct tag_definitions shown_definitions;

	pthread_mutex_t lock; /* guards the members up to `totals` */
	pthread_cond_t work_added, work_done;
	uint64_t filled, written; /* counts of the buffers filled and written so far */
	uint64_t awaited;	  /* the value of `written` at which the engine wants to wake */
	struct tag_table tags;
	bool tags_dropped, closing;
	const struct totals *totals;

	struct worker worker; /* the writing thread, which owns the members below while it runs */
	struct recording_context context;
	struct outputs *outputs;	   /* NULL, with no thread, if there are no files */
	const struct recording_gate *gate; /* or NULL */
	struct tag_definitions definitions;
};

static uint32_t *buffer_at(const struct recorder *recorder, uint64_t number)
{
	return recorder->buffers + number % BUFFER_COUNT * BUFFER_WORDS;
}

void recorder_abandon(struct recorder *recorder)
{
	recorder->out_of_memory = true;
	recorder->failed = true;
}

/* Called with the lock held. */
static struct raw_trace take_buffer(struct recorder *recorder)
{
	const uint32_t *start = buffer_at(recorder, recorder->written);

	if (recorder->tags_dropped) {
		recorder->definitions.count = 0;
		outputs_forget_tags(recorder->outputs);
		recorder->tags_dropped = false;
	}
	if (!tags_export(&recorder->tags, &recorder->definitions))
		recorder_abandon(recorder);
	return (struct raw_trace){
		.start = start,
		.end = start + recorder->lengths[recorder->written % BUFFER_COUNT],
		.definitions = recorder->definitions.items,
		.definition_count = recorder->tags.variants.count + 1,
	};
}

static bool wait_for_buffer(struct recorder *recorder, struct raw_trace *trace)
{
	bool found;

	pthread_mutex_lock(&recorder->lock);
	while (recorder->written == recorder->filled && !recorder->closing)
		pthread_cond_wait(&recorder->work_added, &recorder->lock);
	found = recorder->written < recorder->filled;
	if (found)
		*trace = take_buffer(recorder);
	pthread_mutex_unlock(&recorder->lock);
	return found;
}

static void release_buffer(struct recorder *recorder)
{
	pthread_mutex_lock(&recorder->lock);
	if (++recorder->written == recorder->awaited)
		pthread_cond_signal(&recorder->work_done);
	pthread_mutex_unlock(&recorder->lock);
}

static void write_trace(void *outputs, const struct raw_trace *trace)
{
	outputs_write(outputs, trace);
}

static void write_event(void *outputs, const struct trace_event *event)
{
	outputs_write_event(outputs, event);
}

static void write_through_gate(const struct recorder *recorder, const struct raw_trace *trace)
{
	const struct trace_sink sink = { write_trace, write_event, recorder->outputs };

	if (recorder->gate)
		recorder->gate->pass(recorder->gate->self, trace, &sink);
	else
		outputs_write(recorder->outputs, trace);
}

/* The totals for the files' end, which may be put in `room`. NULL stays NULL. */
static const struct totals *gated_totals(const struct recorder *recorder,
					 const struct totals *of_run, struct totals *room)
{
	if (!of_run || !recorder->gate)
		return of_run;
	*room = recorder->gate->totals(recorder->gate->self, of_run);
	return room;
}

static void write_files(void *self)
{
	struct recorder *recorder = self;
	struct raw_trace trace;
	struct totals totals;

	outputs_start(recorder->outputs, &recorder->context);
	while (wait_for_buffer(recorder, &trace)) {
		if (!recorder->failed)
			write_through_gate(recorder, &trace);
		if (outputs_failed(recorder->outputs))
			recorder->failed = true;
		release_buffer(recorder);
	}
	outputs_finish(recorder->outputs,
		       recorder->failed ? NULL : gated_totals(recorder, recorder->totals, &totals));
}

static void open_window(struct recorder *recorder)
{
	recorder->window.cursor = buffer_at(recorder, recorder->filled);
	recorder->window.end = recorder->window.cursor + BUFFER_WORDS - RAW_SLACK_WORDS;
	recorder->shown = recorder->window.cursor;
}

void recorder_show_trace(struct recorder *recorder, trace_callback *show, void *self)
{
	recorder->show = show;
	recorder->show_self = self;
}

/* Only the engine's thread changes the tags, so this function reads them without the lock. */
void recorder_catch_up(struct recorder *recorder)
{
	struct tag_definitions *definitions = &recorder->shown_definitions;
	struct raw_trace trace = { recorder->shown, recorder->window.cursor, NULL,
				   recorder->tags.variants.count + 1 };

	if (!recorder->show || recorder->muted || trace.start == trace.end)
		return;
	recorder->shown = trace.end;
	if (!tags_export(&recorder->tags, definitions))
		recorder_abandon(recorder);
	trace.definitions = definitions->items;
	if (!recorder->out_of_memory)
		recorder->show(recorder->show_self, &trace);
}

void recorder_keep_piece(struct recorder *recorder)
{
	static_assert((int)RECORDER_KEPT_PIECES < BUFFER_COUNT, "each buffer has at least a piece");
	recorder->is_kept = true;
}

bool recorder_writes_files(const struct recorder *recorder)
{
	return recorder->outputs != NULL;
}

/* Queues the buffer for writing. If over `backlog` are queued, waits until half as many are. */
static void submit_buffer(struct recorder *recorder, uint64_t backlog)
{
	recorder_catch_up(recorder);
	if (!recorder->outputs) {
		recorder->filled += recorder->is_kept;
		recorder->is_kept = false;
		open_window(recorder);
		return;
	}
	if (recorder->muted)
		open_window(recorder);
	recorder->lengths[recorder->filled % BUFFER_COUNT] =
		(size_t)(recorder->window.cursor - buffer_at(recorder, recorder->filled));
	pthread_mutex_lock(&recorder->lock);
	recorder->filled++;
	pthread_cond_signal(&recorder->work_added);
	if (recorder->filled - recorder->written > backlog)
		recorder->awaited = recorder->filled - backlog / 2;
	while (recorder->written < recorder->awaited)
		pthread_cond_wait(&recorder->work_done, &recorder->lock);
	pthread_mutex_unlock(&recorder->lock);
	open_window(recorder);
}

/* The thread blocks all signals, so a closed pipe or a file size limit only fails a write. */
static bool start_thread(struct recorder *recorder, struct error *err)
{
	int error = worker_start_without_signals(&recorder->worker, write_files, recorder);

	return !error || fail(err, "cannot start the recorder's thread: %s", strerror(error));
}

static void destroy(struct recorder *recorder)
{
	pthread_mutex_destroy(&recorder->lock);
	pthread_cond_destroy(&recorder->work_added);
	pthread_cond_destroy(&recorder->work_done);
	tags_clear(&recorder->tags);
	vector_free(&recorder->definitions);
	vector_free(&recorder->shown_definitions);
	free(recorder->buffers);
	free(recorder);
}

struct recorder *recorder_open(const struct recording_target *targets, size_t target_count,
			       const struct recording_context *context, struct error *err)
{
	struct recorder *recorder = malloc(sizeof(*recorder));
	uint32_t *buffers = malloc(sizeof(uint32_t) * BUFFER_COUNT * BUFFER_WORDS);
	struct error ignored;

	if (!recorder || !buffers) {
		free(recorder);
		free(buffers);
		error_set(err, "out of memory");
		return NULL;
	}
	*recorder = (struct recorder){
		.buffers = buffers,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.work_added = PTHREAD_COND_INITIALIZER,
		.work_done = PTHREAD_COND_INITIALIZER,
		.context = *context,
		.outputs = target_count ? outputs_open(targets, target_count, err) : NULL,
	};
	open_window(recorder);
	if (!target_count || (recorder->outputs && start_thread(recorder, err)))
		return recorder;
	if (recorder->outputs)
		outputs_close(recorder->outputs, &ignored);
	destroy(recorder);
	return NULL;
}

void recorder_set_gate(struct recorder *recorder, const struct recording_gate *gate)
{
	recorder->gate = gate;
}

static bool close_files(struct recorder *recorder, const struct totals *totals, struct error *err)
{
	pthread_mutex_lock(&recorder->lock);
	recorder->totals = totals;
	recorder->closing = true;
	pthread_cond_signal(&recorder->work_added);
	pthread_mutex_unlock(&recorder->lock);
	worker_wait(&recorder->worker);
	return outputs_close(recorder->outputs, err);
}

bool recorder_close(struct recorder *recorder, const struct totals *totals, struct error *err)
{
	bool complete;

	if (!recorder)
		return true;
	submit_buffer(recorder, BUFFER_COUNT);
	complete = !recorder->outputs || close_files(recorder, totals, err);
	if (complete && recorder->out_of_memory)
		complete = fail(err, "out of memory while recording");
	destroy(recorder);
	return complete;
}

/* Drains the queue first, as the writing thread leaves the outputs alone while that is empty. */
const char *recorder_lend(struct recorder *recorder, const struct totals *totals,
			  bool needs_addresses)
{
	struct totals room;

	if (!recorder->outputs)
		return NULL;
	submit_buffer(recorder, 0);
	return outputs_lend(recorder->outputs, gated_totals(recorder, totals, &room),
			    needs_addresses);
}

void recorder_take_back(struct recorder *recorder)
{
	if (recorder->outputs)
		outputs_take_back(recorder->outputs);
}

struct trace_window *recorder_window(struct recorder *recorder)
{
	return &recorder->window;
}

void recorder_next_buffer(struct recorder *recorder)
{
	submit_buffer(recorder, BUFFER_COUNT - 1);
}

void recorder_set_muted(struct recorder *recorder, bool muted)
{
	recorder_next_buffer(recorder);
	recorder->muted = muted;
}

uint32_t recorder_define(struct recorder *recorder, const struct trace_block *block)
{
	uint32_t tag = tags_find_recent(&recorder->tags, block);

	if (tag)
		return tag;
	pthread_mutex_lock(&recorder->lock);
	if (!tags_define(&recorder->tags, block, &tag))
		recorder_abandon(recorder);
	pthread_mutex_unlock(&recorder->lock);
	return tag;
}

bool recorder_tags_are_full(const struct recorder *recorder)
{
	return tags_memory(&recorder->tags) > MAX_TAG_BYTES;
}

void recorder_flush_tags(struct recorder *recorder)
{
	submit_buffer(recorder, 0);
	if (recorder->gate)
		recorder->gate->forget_tags(recorder->gate->self);
	pthread_mutex_lock(&recorder->lock);
	tags_clear(&recorder->tags);
	recorder->tags_dropped = true;
	pthread_mutex_unlock(&recorder->lock);
	recorder->shown_definitions.count = 0;
}

/* Appends the tag and the kind of an event of `length` words, and returns where its values go. */
static inline uint32_t *begin_event(struct recorder *recorder, uint32_t kind, uint32_t length)
{
	struct trace_window *window = &recorder->window;
	uint32_t *raw;

	if (window->end - window->cursor <= RECORDER_MIN_ROOM + length)
		recorder_next_buffer(recorder);
	raw = window->cursor;
	window->cursor += length;
	raw[0] = length;
	raw[1] = kind;
	return raw + 2;
}

void recorder_event(struct recorder *recorder, const struct trace_event *event)
{
	size_t text_bytes = event->text ? strnlen(event->text, TRACE_MAX_TEXT) : 0;
	uint32_t length = RAW_EVENT_WORDS + (event->text ? (uint32_t)text_bytes / 4 + 1 : 0);
	uint32_t *values = begin_event(recorder, event->kind, length);

	values[length - 3] = 0;
	/* The caller has just stored these as words, which the host cannot forward to wider loads.
	 */
#pragma GCC unroll 8
	for (size_t i = 0; i < TRACE_EVENT_VALUES; i++)
		values[i] = ((const volatile uint32_t *)event->values)[i];
	if (event->text)
		memcpy(values + TRACE_EVENT_VALUES, event->text, text_bytes);
}

void recorder_short_event(struct recorder *recorder, uint32_t kind, uint32_t first, uint32_t second,
			  uint32_t third, uint32_t fourth)
{
	uint32_t *values = begin_event(recorder, kind, RAW_EVENT_WORDS);

	values[0] = first;
	values[1] = second;
	values[2] = third;
	values[3] = fourth;
	memset(values + 4, 0, (TRACE_EVENT_VALUES - 4) * sizeof(*values));
}

bool recorder_failed(const struct recorder *recorder)
{
	return recorder->failed;
}
