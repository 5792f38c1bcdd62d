#include "peripheral/host/network/slirp.h"

#ifdef HAVE_SLIRP

#include <errno.h>
#include <poll.h>
#include <slirp/libslirp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "peripheral/host/network/loopback_filter.h"
#include "support/base/bits.h"
#include "support/base/vector.h"
#include "support/host/host_time.h"
#include "support/host/shared_library.h"

enum { LONGEST_WAIT_MS = 1000 };

/* clang-format off */
#define SLIRP_FUNCTIONS(X) \
	X(slirp_new) X(slirp_cleanup) X(slirp_input) X(slirp_pollfds_fill) X(slirp_pollfds_poll) \
	X(slirp_add_hostfwd)
/* clang-format on */

struct slirp_library {
	SLIRP_FUNCTIONS(LIBRARY_POINTER)
};

struct network {
	struct slirp_library library;
	Slirp *slirp;
	struct forwards forwards;
	enum slirp_reach reach;
	struct loopback_filter filter;
	bool has_dropped;
	struct reporter reporter;
	struct frame_queue received;
	VECTOR(struct pollfd) sockets; /* those that libslirp waits on */
	/* A channel has one descriptor to wait on: `epoll` joins the sockets and the timer. */
	int epoll, timer;
};

static const struct {
	int slirp;
	short poll;
} event_names[] = {
	{ SLIRP_POLL_IN, POLLIN },   { SLIRP_POLL_OUT, POLLOUT }, { SLIRP_POLL_PRI, POLLPRI },
	{ SLIRP_POLL_ERR, POLLERR }, { SLIRP_POLL_HUP, POLLHUP },
};

static int add_socket(int fd, int events, void *self)
{
	struct network *network = self;
	struct pollfd socket = { .fd = fd };

	for (size_t i = 0; i < ARRAY_LENGTH(event_names); i++)
		if (events & event_names[i].slirp)
			socket.events = (short)(socket.events | event_names[i].poll);
	return vector_push(&network->sockets, socket) ? (int)network->sockets.count - 1 : -1;
}

static int socket_events(int index, void *self)
{
	const struct network *network = self;
	int events = 0;

	for (size_t i = 0; (size_t)index < network->sockets.count && i < ARRAY_LENGTH(event_names);
	     i++)
		if (network->sockets.items[index].revents & event_names[i].poll)
			events |= event_names[i].slirp;
	return events;
}

/* Returns the milliseconds until libslirp's next timer. */
static uint32_t list_sockets(struct network *network)
{
	uint32_t wait_ms = LONGEST_WAIT_MS;

	network->sockets.count = 0;
	network->library.slirp_pollfds_fill(network->slirp, &wait_ms, add_socket, network);
	return wait_ms;
}

/* Adds the sockets to `epoll`, or removes them. epoll's event bits equal poll's. */
static void watch_sockets(const struct network *network, int operation)
{
	const struct pollfd *sockets = network->sockets.items;

	for (size_t i = 0; i < network->sockets.count; i++)
		epoll_ctl(network->epoll, operation, sockets[i].fd,
			  &(struct epoll_event){ .events = (uint32_t)sockets[i].events });
}

static void poll_sockets(struct network *network)
{
	struct itimerspec timer = { 0 };
	uint32_t wait_ms;

	watch_sockets(network, EPOLL_CTL_DEL);
	list_sockets(network);
	network->library.slirp_pollfds_poll(
		network->slirp, poll(network->sockets.items, network->sockets.count, 0) < 0,
		socket_events, network);
	wait_ms = list_sockets(network) + 1;
	watch_sockets(network, EPOLL_CTL_ADD);
	timer.it_value = (struct timespec){ wait_ms / 1000, wait_ms % 1000 * 1000000L };
	timerfd_settime(network->timer, 0, &timer, NULL);
}

/* Sockets are read only when the guest has taken all frames, which holds a fast sender back. */
static ssize_t network_read(void *self, uint8_t *bytes, size_t size)
{
	struct network *network = self;

	if (!network->received.bytes.size)
		poll_sockets(network);
	return frame_queue_read(&network->received, bytes, size);
}

static void network_write(void *self, const uint8_t *bytes, size_t size)
{
	struct network *network = self;
	struct net_frame frame = frame_unwrap(bytes, size);

	if (network->reach != REACH_ALL_BUT_LOOPBACK ||
	    loopback_filter_passes(&network->filter, frame)) {
		network->library.slirp_input(network->slirp, frame.bytes, (int)frame.size);
	} else if (!network->has_dropped) {
		network->has_dropped = true;
		report_warning(&network->reporter,
			       "the guest's packets to the host's loopback interface are dropped; "
			       "--set ethernet.isolated=0 lets them through");
	}
}

static int network_input_fd(const void *self)
{
	const struct network *network = self;

	return network->epoll;
}

static bool network_start(void *self, struct error *err)
{
	const struct network *network = self;
	char host[INET_ADDRSTRLEN];

	(void)err;
	for (size_t i = 0; i < network->forwards.count; i++) {
		const struct forward *rule = &network->forwards.rules[i];

		report_notice(&network->reporter,
			      "forwarding %s port %u (%s:%u) to the guest's %u; the run does not "
			      "wait for a client",
			      rule->udp ? "UDP" : "TCP", rule->host_port,
			      inet_ntop(AF_INET, &rule->host, host, sizeof(host)), rule->host_port,
			      rule->guest_port);
	}
	return true;
}

static void network_close(void *self)
{
	struct network *network = self;

	if (network->slirp)
		network->library.slirp_cleanup(network->slirp);
	if (network->epoll >= 0)
		close(network->epoll);
	if (network->timer >= 0)
		close(network->timer);
	vector_free(&network->sockets);
	bytes_free(&network->received.bytes);
	free(network);
}

static ssize_t on_frame(const void *bytes, size_t size, void *self)
{
	struct network *network = self;
	uint8_t padded[FRAME_MIN_BYTES]; /* drivers count on padding, as a real sender adds */
	struct net_frame frame =
		frame_pad((struct net_frame){ bytes, (uint32_t)size }, padded, sizeof(padded));

	loopback_filter_note(&network->filter, frame);
	frame_queue_add(&network->received, frame);
	return (ssize_t)size;
}

static int64_t host_nanoseconds(void *self)
{
	(void)self;
	return (int64_t)(wall_clock() * 1e9);
}

/* libslirp calls guest_error, register_poll_fd and notify even if they are NULL. */
static void ignore_guest_error(const char *message, void *self)
{
	(void)message;
	(void)self;
}

static void ignore_socket(int fd, void *self)
{
	(void)fd;
	(void)self;
}

static void ignore_notice(void *self)
{
	(void)self;
}

/* Without IPv6 libslirp asks for no timer objects. */
static bool create_stack(struct network *network, struct error *err)
{
	static const SlirpCb callbacks = {
		.send_packet = on_frame,
		.guest_error = ignore_guest_error,
		.clock_get_ns = host_nanoseconds,
		.register_poll_fd = ignore_socket,
		.unregister_poll_fd = ignore_socket,
		.notify = ignore_notice,
	};
	const SlirpConfig config = {
		.version = 1,
		.restricted = network->reach == REACH_NOTHING,
		.in_enabled = true,
		.vnetwork = { htonl(USER_NETWORK) },
		.vnetmask = { htonl(IN_CLASSC_NET) },
		.vhost = { htonl(USER_GATEWAY) },
		.vdhcp_start = { htonl(USER_GUEST) },
		.vnameserver = { htonl(USER_NAME_SERVER) },
	};

	network->epoll = epoll_create1(EPOLL_CLOEXEC);
	network->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (epoll_ctl(network->epoll, EPOLL_CTL_ADD, network->timer,
		      &(struct epoll_event){ .events = EPOLLIN }) != 0)
		return fail(err, "cannot set up the network: %s", strerror(errno));
	network->slirp = network->library.slirp_new(&config, &callbacks, network);
	return network->slirp || fail(err, "libslirp cannot set up the network");
}

static bool is_forwarded(const struct network *network, bool udp, uint16_t port)
{
	for (size_t i = 0; i < network->forwards.count; i++)
		if (network->forwards.rules[i].udp == udp &&
		    network->forwards.rules[i].host_port == port)
			return true;
	return false;
}

/* libslirp does not say which port it got, but only one of its sockets is new. */
static uint16_t find_new_port(struct network *network, bool udp)
{
	list_sockets(network);
	for (size_t i = 0; i < network->sockets.count; i++) {
		struct sockaddr_in address = { 0 };
		int fd = network->sockets.items[i].fd, type = 0;

		getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) });
		getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) });
		if ((type == SOCK_DGRAM) == udp &&
		    !is_forwarded(network, udp, ntohs(address.sin_port)))
			return ntohs(address.sin_port);
	}
	return 0;
}

static bool add_forwards(struct network *network, const struct forwards *wanted, struct error *err)
{
	for (size_t i = 0; i < wanted->count; i++) {
		struct forward rule = wanted->rules[i];

		if (network->library.slirp_add_hostfwd(network->slirp, rule.udp, rule.host,
						       rule.host_port, rule.guest,
						       rule.guest_port) != 0)
			return fail(err, "cannot forward port %u: %s", rule.host_port,
				    strerror(errno));
		if (!rule.host_port)
			rule.host_port = find_new_port(network, rule.udp);
		network->forwards.rules[network->forwards.count++] = rule;
	}
	return true;
}

struct channel *open_slirp_channel(const struct slirp_setup *setup,
				   const struct channel_context *context, bool *missing,
				   struct error *err)
{
	static const struct channel_callbacks callbacks = {
		.read = network_read,
		.write = network_write,
		.input_fd = network_input_fd,
		.start = network_start,
		.close = network_close,
	};
	struct network *network = calloc_or_fail(sizeof(*network), err);

	*missing = false;
	if (!network)
		return NULL;
	network->epoll = network->timer = -1;
	network->reporter = context->reporter;
	network->reach = setup->reach;
	loopback_filter_init(&network->filter);
	*missing = !shared_library_load("libslirp.so.0", SLIRP_FUNCTIONS(LIBRARY_NAME),
					&network->library, err);
	if (!*missing && create_stack(network, err) && add_forwards(network, &setup->forwards, err))
		return channel_from_callbacks(&callbacks, network, err);
	network_close(network);
	return NULL;
}

#else

struct channel *open_slirp_channel(const struct slirp_setup *setup,
				   const struct channel_context *context, bool *missing,
				   struct error *err)
{
	(void)setup;
	(void)context;
	*missing = true;
	error_set(err, "Orrery was built without libslirp");
	return NULL;
}

#endif
