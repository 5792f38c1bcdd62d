#include "peripheral/host/network/capture.h"

#include <stdlib.h>

#include "peripheral/host/network/frame.h"
#include "support/base/bits.h"
#include "support/host/channel/stream.h"

/* See pcap-savefile(5). All is in the host's byte order, which readers tell from the magic. */
#define PCAP_MAGIC 0xa1b2c3d4

enum { LINKTYPE_ETHERNET = 1, MICROSECONDS = 1000000 };

struct pcap_header {
	uint32_t magic;
	uint16_t major, minor;
	uint32_t reserved[2], snapshot_length, link_type;
};

struct pcap_record {
	uint32_t seconds, microseconds, captured_length, length;
};

struct capture {
	struct channel *link, *file;
	struct capture_setup setup;
	size_t unread; /* bytes of the frame captured last that `read` has not passed on */
};

static void write_record(const struct capture *capture, struct net_frame frame)
{
	uint64_t cycles = capture->setup.clock->now;
	uint64_t period = capture->setup.clock_period_ps;
	uint64_t time =
		cycles / MICROSECONDS * period + cycles % MICROSECONDS * period / MICROSECONDS;
	const struct pcap_record record = { (uint32_t)(time / MICROSECONDS),
					    (uint32_t)(time % MICROSECONDS), frame.size,
					    frame.size };

	channel_write(capture->file, &record, sizeof(record));
	channel_write(capture->file, frame.bytes, frame.size);
}

/*
 * Captures the next frame, and returns how many bytes to pass on: the frame with its header, or 0
 * if it is incomplete so far. A broken frame is passed on uncaptured.
 */
static size_t capture_next_frame(const struct capture *capture)
{
	const uint8_t *bytes = channel_peek(capture->link, FRAME_HEADER_BYTES);
	uint32_t size = 0;

	if (bytes)
		memcpy(&size, bytes, sizeof(size));
	if (size > FRAME_MAX_BYTES)
		return FRAME_HEADER_BYTES;
	bytes = channel_peek(capture->link, FRAME_HEADER_BYTES + size);
	if (!bytes)
		return channel_has_ended(capture->link) && channel_peek(capture->link, 1);
	write_record(capture, frame_unwrap(bytes, FRAME_HEADER_BYTES + size));
	return FRAME_HEADER_BYTES + size;
}

/* Reads a frame at a time, so that each is stamped when the device starts to receive it. */
static ssize_t capture_read(void *self, uint8_t *bytes, size_t size)
{
	struct capture *capture = self;

	channel_retry(capture->link);
	if (!capture->unread)
		capture->unread = capture_next_frame(capture);
	if (!capture->unread)
		return channel_has_ended(capture->link) ? CHANNEL_ENDED : 0;
	size = min_u64(size, capture->unread);
	memcpy(bytes, channel_peek(capture->link, size), size);
	channel_consume(capture->link, size);
	capture->unread -= size;
	return (ssize_t)size;
}

static void capture_write(void *self, const uint8_t *bytes, size_t size)
{
	const struct capture *capture = self;

	write_record(capture, frame_unwrap(bytes, size));
	channel_write(capture->link, bytes, size);
}

static int capture_input_fd(const void *self)
{
	const struct capture *capture = self;

	return channel_input_fd(capture->link);
}

static bool capture_start(void *self, struct error *err)
{
	static const struct pcap_header header = { .magic = PCAP_MAGIC,
						   .major = 2,
						   .minor = 4,
						   .snapshot_length = FRAME_MAX_BYTES,
						   .link_type = LINKTYPE_ETHERNET };
	const struct capture *capture = self;

	if (!channel_start(capture->link, err))
		return false;
	channel_write(capture->file, &header, sizeof(header));
	return true;
}

static bool capture_flush(void *self, struct error *err)
{
	const struct capture *capture = self;
	bool flushed = channel_flush(capture->link, err);

	return channel_flush(capture->file, err) && flushed;
}

static const struct output *capture_output(const void *self)
{
	const struct capture *capture = self;
	const struct output *file = channel_output(capture->file);

	return output_was_cut(file) ? file : channel_output(capture->link);
}

static void capture_close(void *self)
{
	struct capture *capture = self;

	channel_close(capture->link);
	channel_close(capture->file);
	free(capture);
}

struct channel *capture_channel(struct channel *link, const struct capture_setup *setup,
				const struct channel_context *context, struct error *err)
{
	static const struct channel_callbacks callbacks = {
		.read = capture_read,
		.write = capture_write,
		.input_fd = capture_input_fd,
		.start = capture_start,
		.flush = capture_flush,
		.output = capture_output,
		.close = capture_close,
	};
	const struct file_use use = { "the packet capture", FILE_STREAMED, FILE_CAPTURE };
	struct capture *capture = calloc_or_fail(sizeof(*capture), err);

	if (!capture) {
		channel_close(link);
		return NULL;
	}
	*capture = (struct capture){ .link = link, .setup = *setup };
	capture->file = open_output_channel(setup->path, use, context, err);
	if (capture->file)
		return channel_from_callbacks(&callbacks, capture, err);
	capture_close(capture);
	return NULL;
}
