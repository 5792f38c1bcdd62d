/* What all channels share. Input enters in `receive`, and output leaves in channel_write. */
#include "support/channel.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "support/bits.h"
#include "support/channel/stream.h"
#include "support/recording/bytes.h"

enum { READ_BYTES = 4096 };

struct channel {
	const struct channel_callbacks *host;
	void *self;
	void (*observe)(void *self, const uint8_t *bytes, size_t size);
	void *observer;
	struct bytes injected;
	size_t injected_taken;
	bool host_ended, starved;
	size_t start, end; /* of the unconsumed bytes in `received` */
	uint8_t received[CHANNEL_MAX_PEEK + READ_BYTES];
};

struct channel *channel_from_callbacks(const struct channel_callbacks *callbacks, void *self,
				       struct error *err)
{
	struct channel *channel = calloc(1, sizeof(*channel));

	if (!channel) {
		if (callbacks->close)
			callbacks->close(self);
		error_set(err, "out of memory");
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

static int input_fd(const struct channel *channel)
{
	return channel->host->input_fd ? channel->host->input_fd(channel->self) : -1;
}

bool channel_reads_file(const struct channel *channel, const char *path)
{
	return descriptor_is_file(input_fd(channel), path);
}

bool channel_writes_file(const struct channel *channel, const char *path)
{
	return channel->host->writes_file && channel->host->writes_file(channel->self, path);
}

void channel_observe(struct channel *channel,
		     void (*observe)(void *self, const uint8_t *bytes, size_t size), void *self)
{
	channel->observe = observe;
	channel->observer = self;
}

void channel_write(struct channel *channel, const void *bytes, size_t size)
{
	if (channel->host->write)
		channel->host->write(channel->self, bytes, size);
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
	size_t size = min_u64(channel->injected.size - channel->injected_taken, READ_BYTES);

	memcpy(bytes, channel->injected.data + channel->injected_taken, size);
	channel->injected_taken += size;
	if (channel->injected_taken == channel->injected.size)
		channel->injected.size = channel->injected_taken = 0;
	return size;
}

static ssize_t ask_host(struct channel *channel, uint8_t *bytes)
{
	if (channel->injected.size)
		return (ssize_t)take_injected(channel, bytes);
	return channel->host->read ? channel->host->read(channel->self, bytes, READ_BYTES)
				   : CHANNEL_ENDED;
}

static void receive(struct channel *channel)
{
	ssize_t size;

	channel->end -= channel->start;
	memmove(channel->received, channel->received + channel->start, channel->end);
	channel->start = 0;
	size = ask_host(channel, channel->received + channel->end);
	if (size > 0)
		channel->end += (size_t)size;
	else if (size == 0)
		channel->starved = true;
	else
		channel->host_ended = true;
}

const uint8_t *channel_peek(struct channel *channel, size_t size)
{
	assert(size <= CHANNEL_MAX_PEEK);
	while (channel->end - channel->start < size) {
		if (channel->starved || channel_has_ended(channel))
			return NULL;
		receive(channel);
	}
	return channel->received + channel->start;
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
	return channel->starved ? input_fd(channel) : -1;
}

bool channel_has_ended(const struct channel *channel)
{
	return channel->host_ended && !channel->injected.size;
}
