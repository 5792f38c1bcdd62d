/* What all channels share. Input enters in `receive`, and output leaves in channel_write. */
#include "support/host/channel/channel.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/base/bits.h"
#include "support/base/bytes.h"
#include "support/base/digest.h"
#include "support/host/channel/interposer.h"

struct channel {
	const struct channel_callbacks *host;
	void *self;
	void (*observe)(void *self, const uint8_t *bytes, size_t size);
	void *observer;
	struct output *copy; /* or NULL */
	struct bytes injected;
	size_t injected_taken;
	bool host_ended;
	bool starved; /* the host had nothing, and is not asked again until channel_retry */
	struct channel_interposer *interposer; /* or NULL */
	struct channel_progress progress;
	size_t start, end; /* of the unconsumed bytes in `received` */
	uint8_t received[CHANNEL_MAX_PEEK + CHANNEL_READ_BYTES];
};

struct channel *channel_from_callbacks(const struct channel_callbacks *callbacks, void *self,
				       struct error *err)
{
	struct channel *channel = calloc_or_fail(sizeof(*channel), err);

	if (!channel) {
		if (callbacks->close)
			callbacks->close(self);
		return NULL;
	}
	channel->host = callbacks;
	channel->self = self;
	return channel;
}

struct channel *channel_open_queue(struct error *err)
{
	static const struct channel_callbacks none = { 0 };

	return channel_from_callbacks(&none, NULL, err);
}

void channel_close(struct channel *channel)
{
	if (!channel)
		return;
	if (channel->host->close)
		channel->host->close(channel->self);
	bytes_free(&channel->injected);
	free(channel);
}

bool channel_start(struct channel *channel, struct error *err)
{
	return !channel->host->start || channel->host->start(channel->self, err);
}

int channel_input_fd(const struct channel *channel)
{
	return channel->host->input_fd ? channel->host->input_fd(channel->self) : -1;
}

void channel_observe(struct channel *channel,
		     void (*observe)(void *self, const uint8_t *bytes, size_t size), void *self)
{
	channel->observe = observe;
	channel->observer = self;
}

void channel_copy_output(struct channel *channel, struct output *copy)
{
	channel->copy = copy == channel_output(channel) ? NULL : copy;
}

void channel_write(struct channel *channel, const void *bytes, size_t size)
{
	if (channel->interposer && channel->interposer->muted)
		return;
	if (channel->host->write)
		channel->host->write(channel->self, bytes, size);
	if (channel->copy)
		output_write(channel->copy, bytes, size);
	if (channel->observe)
		channel->observe(channel->observer, bytes, size);
}

const struct output *channel_output(const struct channel *channel)
{
	return channel->host->output ? channel->host->output(channel->self) : NULL;
}

bool channel_flush(struct channel *channel, struct error *err)
{
	return !channel->host->flush || channel->host->flush(channel->self, err);
}

bool channel_inject(struct channel *channel, const void *bytes, size_t size)
{
	bytes_append(&channel->injected, bytes, size);
	channel->starved = false;
	return !channel->injected.failed;
}

static size_t take_injected(struct channel *channel, uint8_t *bytes)
{
	size_t size = min_u64(channel->injected.size - channel->injected_taken, CHANNEL_READ_BYTES);

	memcpy(bytes, channel->injected.data + channel->injected_taken, size);
	channel->injected_taken += size;
	if (channel->injected_taken == channel->injected.size)
		channel->injected.size = channel->injected_taken = 0;
	return size;
}

ssize_t channel_ask_host(struct channel *channel, uint8_t bytes[CHANNEL_READ_BYTES])
{
	ssize_t size;

	if (channel->injected.size)
		return (ssize_t)take_injected(channel, bytes);
	if (channel->host_ended || !channel->host->read)
		return CHANNEL_ENDED;
	if (channel->starved)
		return 0;
	size = channel->host->read(channel->self, bytes, CHANNEL_READ_BYTES);
	channel->starved = size == 0;
	channel->host_ended = size < 0;
	return size;
}

static bool receive(struct channel *channel)
{
	uint8_t *room;
	ssize_t size;

	if (channel->start) {
		channel->end -= channel->start;
		memmove(channel->received, channel->received + channel->start, channel->end);
		channel->start = 0;
	}
	room = channel->received + channel->end;
	size = channel->interposer ? channel->interposer->read(channel->interposer, room)
				   : channel_ask_host(channel, room);
	if (size)
		channel->progress.ended = size < 0;
	if (size <= 0)
		return false;
	channel->end += (size_t)size;
	channel->progress.total += (size_t)size;
	channel->progress.digest = digest_bytes(channel->progress.digest, room, (size_t)size);
	return true;
}

const uint8_t *channel_peek(struct channel *channel, size_t size)
{
	assert(size <= CHANNEL_MAX_PEEK);
	while (channel->end - channel->start < size)
		if (!receive(channel))
			return NULL;
	return channel->received + channel->start;
}

bool channel_only_replies(const struct channel *channel)
{
	return channel->host->only_replies;
}

size_t channel_buffered(const struct channel *channel)
{
	return channel->end - channel->start;
}

void channel_consume(struct channel *channel, size_t size)
{
	assert(size <= channel->end - channel->start);
	channel->start += size;
}

void channel_retry(struct channel *channel)
{
	channel->starved = false;
}

int channel_awaited_fd(const struct channel *channel)
{
	return channel->starved ? channel_input_fd(channel) : -1;
}

bool channel_has_ended(const struct channel *channel)
{
	/* With an interposer, injected bytes must have no effect until it passes them on. */
	return channel->progress.ended && (channel->interposer || !channel->injected.size);
}

void channel_set_interposer(struct channel *channel, struct channel_interposer *interposer)
{
	channel->interposer = interposer;
}

struct channel_state channel_state(const struct channel *channel)
{
	return (struct channel_state){ channel->progress, channel->received + channel->start,
				       channel->end - channel->start };
}

void channel_set_state(struct channel *channel, const struct channel_state *state)
{
	assert(state->size <= sizeof(channel->received));
	channel->progress = state->progress;
	channel->start = 0;
	channel->end = state->size;
	if (state->size)
		memmove(channel->received, state->unconsumed, state->size);
}

/* Standard input may hold a console's commands, so it is never rewound to its start. */
void channel_resume(struct channel *channel)
{
	struct channel_progress *progress = &channel->progress;
	int fd = channel_input_fd(channel);

	progress->ended = channel->starved = false;
	if (fd >= 0 && (fd != STDIN_FILENO || progress->total) &&
	    file_starts_with(fd, progress->total, progress->digest) &&
	    lseek(fd, (off_t)progress->total, SEEK_SET) >= 0)
		channel->host_ended = false;
}
