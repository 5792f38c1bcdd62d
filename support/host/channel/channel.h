/*
 * A device's connection to the host: a stream of bytes each way. Reading never blocks, and
 * nothing is taken from the host before the device asks for it.
 */
#ifndef SUPPORT_HOST_CHANNEL_CHANNEL_H
#define SUPPORT_HOST_CHANNEL_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "support/base/error.h"
#include "support/host/output.h"

struct channel;
struct file_set;

/* The streams that a channel uses as standard input and output. */
struct console {
	int input;
	struct output *output;
};

struct channel_context {
	const char *origin; /* of the setting, for messages */
	struct console console;
	struct reporter reporter;
	struct file_set *files; /* the channel adds its files to this set */
};

enum { CHANNEL_MAX_PEEK = 1 << 17, CHANNEL_ENDED = -1 };

/* Opens "fd:IN,OUT", "file:RX,TX" and the like. No file is emptied before file_set_begin. */
struct channel *channel_open(const char *specification, const struct channel_context *context,
			     struct error *err);

/* Reads one file and appends to another. Either may be NULL. */
struct channel *channel_open_appending(const char *rx_path, const char *tx_path,
				       const struct channel_context *context, struct error *err);

/* The host's end of a channel. Any function may be NULL. */
struct channel_callbacks {
	/* Never blocks. The number of bytes given, 0 for none yet, or CHANNEL_ENDED. */
	ssize_t (*read)(void *self, uint8_t *bytes, size_t size);
	/* Gets each channel_write whole, so a packet that is written in one call stays one. */
	void (*write)(void *self, const uint8_t *bytes, size_t size);
	/* The descriptor that becomes readable when `read` is worth calling again, or -1. */
	int (*input_fd)(const void *self);
	bool (*start)(void *self, struct error *err);
	/* Called between slices of the run, even without output, and at the run's end. */
	bool (*flush)(void *self, struct error *err);
	const struct output *(*output)(const void *self);
	void (*close)(void *self);
	bool only_replies; /* its input answers its output, and is void once a run goes another way
			    */
};

/* The callbacks must outlive the channel. On failure too, `self` ends up being closed. */
struct channel *channel_from_callbacks(const struct channel_callbacks *callbacks, void *self,
				       struct error *err);

/* A channel whose only input is what channel_inject gives it, and whose output goes nowhere. */
struct channel *channel_open_queue(struct error *err);

/* Queues input for any channel, as if the host had sent it. False if memory ran out. */
bool channel_inject(struct channel *channel, const void *bytes, size_t size);

/* Shows all later output to one observer too. */
void channel_observe(struct channel *channel,
		     void (*observe)(void *self, const uint8_t *bytes, size_t size), void *self);

/* Also writes later output to `copy`, unless it goes there anyway. The caller flushes `copy`. */
void channel_copy_output(struct channel *channel, struct output *copy);

bool channel_start(struct channel *channel, struct error *err);
void channel_close(struct channel *channel);

void channel_write(struct channel *channel, const void *bytes, size_t size);
bool channel_flush(struct channel *channel, struct error *err);
const struct output *channel_output(const struct channel *channel); /* or NULL */

/*
 * The next `size` bytes of input, which stay until they are consumed, or NULL if fewer have
 * come. After a NULL the host is not asked again until channel_retry.
 */
const uint8_t *channel_peek(struct channel *channel, size_t size);

/* The number of bytes that channel_peek can give without asking the host. */
size_t channel_buffered(const struct channel *channel);
void channel_consume(struct channel *channel, size_t size);
void channel_retry(struct channel *channel);

/* The descriptor to wait on if a peek has failed and more input can still come, or else -1. */
int channel_awaited_fd(const struct channel *channel);

/* As channel_awaited_fd, whether or not a peek has failed. */
int channel_input_fd(const struct channel *channel);

/* Whether the input has ended. Some of it may not have been consumed yet. */
bool channel_has_ended(const struct channel *channel);

#endif
