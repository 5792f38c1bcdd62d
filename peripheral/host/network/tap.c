#include "peripheral/host/network/tap.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "peripheral/host/network/frame.h"
#include "support/host/channel/stream.h"

struct tap {
	int fd;
	struct frame_queue received;
	uint8_t buffer[FRAME_MAX_BYTES];
};

static ssize_t tap_read(void *self, uint8_t *bytes, size_t size)
{
	struct tap *tap = self;

	if (!tap->received.bytes.size) {
		ssize_t got = descriptor_read(tap->fd, tap->buffer, sizeof(tap->buffer));

		if (got <= 0)
			return got;
		frame_queue_add(&tap->received, (struct net_frame){ tap->buffer, (uint32_t)got });
	}
	return frame_queue_read(&tap->received, bytes, size);
}

/* The frame is lost, as on a wire, if it is too short or the interface is down. */
static void tap_write(void *self, const uint8_t *bytes, size_t size)
{
	const struct tap *tap = self;
	struct net_frame frame = frame_unwrap(bytes, size);

	while (write(tap->fd, frame.bytes, frame.size) < 0 && errno == EINTR)
		continue;
}

static int tap_input_fd(const void *self)
{
	const struct tap *tap = self;

	return tap->fd;
}

static void tap_close(void *self)
{
	struct tap *tap = self;

	if (tap->fd >= 0)
		close(tap->fd);
	bytes_free(&tap->received.bytes);
	free(tap);
}

/*
 * Waits until the interface is running. The kernel notices the new carrier a moment after the tap
 * is attached, and drops frames until then: long enough to lose the answer to a guest's first
 * frame.
 */
static void await_carrier(struct ifreq request)
{
	enum { STEP_MS = 2, PATIENCE_MS = 1500 };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return;
	for (int waited = 0; waited < PATIENCE_MS && ioctl(fd, SIOCGIFFLAGS, &request) == 0 &&
			     (request.ifr_flags & (IFF_UP | IFF_RUNNING)) == IFF_UP;
	     waited += STEP_MS)
		poll(NULL, 0, STEP_MS);
	close(fd);
}

/* The interface must exist: for root the kernel would create one that leads nowhere. */
static bool attach(struct tap *tap, const char *interface, struct error *err)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI };

	if (!interface[0])
		return fail(err, "tap_dev names no interface");
	if (strlen(interface) >= IFNAMSIZ || !if_nametoindex(interface))
		return fail(err, "the host has no tap interface %s", interface);
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	tap->fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (tap->fd < 0)
		return fail(err, "cannot open /dev/net/tun for the tap interface %s: %s", interface,
			    strerror(errno));
	if (ioctl(tap->fd, TUNSETIFF, &request) != 0)
		return fail(err, "cannot use %s as a tap interface: %s", interface,
			    strerror(errno));
	await_carrier(request);
	return true;
}

struct channel *open_tap_channel(const char *interface, struct error *err)
{
	static const struct channel_callbacks callbacks = {
		.read = tap_read,
		.write = tap_write,
		.input_fd = tap_input_fd,
		.close = tap_close,
	};
	struct tap *tap = calloc_or_fail(sizeof(*tap), err);

	if (!tap)
		return NULL;
	tap->fd = -1;
	if (attach(tap, interface, err))
		return channel_from_callbacks(&callbacks, tap, err);
	tap_close(tap);
	return NULL;
}
