/*
 * Passes the engines' raw trace (see raw.h) to a second thread, which writes the recordings.
 *
 * Translated code writes straight into the "window", the free part of the current buffer.
 */
#ifndef SUPPORT_TRACE_RECORDER_RECORDER_H
#define SUPPORT_TRACE_RECORDER_RECORDER_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/raw.h"
#include "support/trace/trace.h"

struct recorder;

enum { RECORDER_MIN_ROOM = 4096 };

/* The free part of the buffer being filled. Writers advance `cursor` by whole blocks. */
struct trace_window {
	uint32_t *cursor;
	uint32_t *end;
};

/* The window stays at one address for the recorder's life. */
struct trace_window *recorder_window(struct recorder *recorder);

/* Queues the buffer, waiting if need be, and opens a window of over RECORDER_MIN_ROOM words. */
void recorder_next_buffer(struct recorder *recorder);

/*
 * The tag that stands for this block in the raw trace; equal blocks get one tag. Leaves the
 * window and what lies in it alone. What is written to the files does not depend on tags, nor
 * on blocks that were defined and never ran, nor on where buffers end.
 */
uint32_t recorder_define(struct recorder *recorder, const struct trace_block *block);

/* True once the definitions take so much memory that the engine should call recorder_flush_tags. */
bool recorder_tags_are_full(const struct recorder *recorder);

/* Waits for the second thread to catch up, then drops every tag. May move the window. */
void recorder_flush_tags(struct recorder *recorder);

/* Appends an event. May move the window. */
void recorder_event(struct recorder *recorder, const struct trace_event *event);

/* The same, but quicker, for the frequent events that have no text and at most four values. */
void recorder_short_event(struct recorder *recorder, uint32_t kind, uint32_t first, uint32_t second,
			  uint32_t third, uint32_t fourth);

/* While muted, all that is put in the window is dropped. May move the window. */
void recorder_set_muted(struct recorder *recorder, bool muted);

/* Fails the recording because memory ran out. What is not yet written is dropped. */
void recorder_abandon(struct recorder *recorder);

/* Whether a write or an allocation has failed. The functions above then discard the trace. */
bool recorder_failed(const struct recorder *recorder);

/* The callback gets all of the raw trace, on the engine's thread, before the files do. */
typedef void trace_callback(void *self, const struct raw_trace *trace);
void recorder_show_trace(struct recorder *recorder, trace_callback *show, void *self);

/* Passes the trace_callback the trace that it has not seen yet. Leaves the window alone. */
void recorder_catch_up(struct recorder *recorder);

/*
 * For the trace_callback: the words of its piece stay as they are until it has been given
 * RECORDER_KEPT_PIECES more, or the recorder is muted, lent or has its tags flushed.
 */
enum { RECORDER_KEPT_PIECES = 7 };
void recorder_keep_piece(struct recorder *recorder);

/* False if the trace is for the callback alone. */
bool recorder_writes_files(const struct recorder *recorder);

#endif
