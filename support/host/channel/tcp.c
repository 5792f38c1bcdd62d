#include "support/host/channel/tcp.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "support/base/number.h"
#include "support/host/channel/peer.h"
#include "support/host/channel/stream.h"
#include "support/host/listener.h"

struct tcp {
	struct listener listener;
	struct peer client;
	struct reporter reporter;
	bool waits, had_client;
	bool client_is_done; /* the client sends no more, but may still be reading */
};

static bool wants_client(const struct tcp *tcp)
{
	return tcp->client.fd < 0 || tcp->client_is_done;
}

static void look_for_client(struct tcp *tcp)
{
	int fd = wants_client(tcp) ? listener_accept(&tcp->listener, NULL) : -1;

	if (fd < 0)
		return;
	peer_hang_up(&tcp->client);
	tcp->client.fd = fd;
	tcp->client_is_done = false;
	tcp->had_client = true;
}

static ssize_t tcp_read(void *self, uint8_t *bytes, size_t size)
{
	struct tcp *tcp = self;
	ssize_t got;

	look_for_client(tcp);
	if (wants_client(tcp))
		return 0;
	got = descriptor_read(tcp->client.fd, bytes, size);
	tcp->client_is_done = got == CHANNEL_ENDED;
	return tcp->client_is_done ? 0 : got;
}

static void tcp_write(void *self, const uint8_t *bytes, size_t size)
{
	struct tcp *tcp = self;

	peer_write(&tcp->client, bytes, size);
}

static int tcp_input_fd(const void *self)
{
	const struct tcp *tcp = self;

	return wants_client(tcp) ? tcp->listener.fd : tcp->client.fd;
}

/* The notice starts with or1ksim's words, which scripts look for. */
static bool tcp_start(void *self, struct error *err)
{
	struct tcp *tcp = self;
	struct pollfd arrival = { .fd = tcp->listener.fd, .events = POLLIN };

	report_notice(&tcp->reporter, "Console listening for telnet on port %u (%s); the run %s",
		      tcp->listener.port, tcp->listener.place,
		      tcp->waits ? "waits for a client" : "does not wait for a client");
	while (tcp->waits && !tcp->had_client) {
		if (peer_must_stop(&tcp->client))
			return fail(err, "stopped while waiting for a client on %s",
				    tcp->listener.place);
		if (poll(&arrival, 1, PEER_TIMEOUT_MS) > 0)
			look_for_client(tcp);
	}
	return true;
}

/* Also checks whether the client has left, since tcp_read runs only if the guest reads. */
static bool tcp_flush(void *self, struct error *err)
{
	struct tcp *tcp = self;
	struct pollfd end = { .fd = tcp->client.fd, .events = POLLRDHUP };
	uint8_t byte;

	if (!wants_client(tcp) && poll(&end, 1, 0) > 0)
		tcp->client_is_done = tcp->client.has_left || recv(end.fd, &byte, 1, MSG_PEEK) <= 0;
	look_for_client(tcp);
	return peer_flush(&tcp->client, err);
}

static void tcp_close(void *self)
{
	struct tcp *tcp = self;

	look_for_client(tcp);
	if (!tcp->had_client && tcp->client.pending.size)
		report_warning(&tcp->reporter,
			       "no client came to %s to read the guest's output; add \",wait\" to "
			       "the channel to wait for one",
			       tcp->listener.place);
	peer_close(&tcp->client);
	listener_close(&tcp->listener);
	free(tcp);
}

/*
 * Accepts a port over 65535 from a file, keeping its low 16 bits as or1ksim and its clients do.
 * Real configurations have ports such as 66666.
 */
static bool tolerate_port(const char *text, const struct channel_context *context,
			  struct listen_address *address)
{
	bool from_option = strncmp(context->origin, "--", 2) == 0;
	uint32_t port;

	if (from_option || !number_parse_index(text, UINT32_MAX, &port))
		return false;
	*address = (struct listen_address){ .port = (uint16_t)port };
	report_warning(&context->reporter, "%s: there is no port %s; using its low bits, %u",
		       context->origin, text, address->port);
	return true;
}

static bool parse(const char *arguments, const struct channel_context *context,
		  struct listen_address *address, bool *waits, struct error *err)
{
	size_t length = strcspn(arguments, ",");
	const char *option = arguments + length;
	char place[2 * LISTENER_HOST_BYTES];
	struct error why;

	snprintf(place, sizeof(place), "%.*s", (int)length, arguments);
	*waits = strcmp(option, ",wait") == 0;
	if ((*waits || !option[0] || strcmp(option, ",nowait") == 0) &&
	    (listen_address_parse(place, address, &why) || tolerate_port(place, context, address)))
		return true;
	return fail(err, "%s: the channel \"tcp:%s\" must have the form tcp:[ADDRESS:]PORT[,wait]",
		    context->origin, arguments);
}

/*
 * Falls back on the console, unless the user named an address or the port is in use. Carrying on
 * without a port that is in use would let clients reach the wrong program.
 */
static struct channel *give_up(const struct listen_address *address, const struct error *why,
			       const struct channel_context *context, struct error *err)
{
	if (errno != EADDRINUSE && !address->host[0])
		return fall_back_on_console("tcp", why->message, context, err);
	error_set(err, "%s: %s", context->origin, why->message);
	return NULL;
}

struct channel *open_tcp_channel(const char *arguments, const struct channel_context *context,
				 struct error *err)
{
	static const struct channel_callbacks callbacks = {
		.read = tcp_read,
		.write = tcp_write,
		.input_fd = tcp_input_fd,
		.start = tcp_start,
		.flush = tcp_flush,
		.close = tcp_close,
	};
	struct tcp opened = { .client = peer_start(-1, context), .reporter = context->reporter };
	struct listen_address address;
	struct error why;
	struct tcp *tcp;

	if (!parse(arguments, context, &address, &opened.waits, err))
		return NULL;
	if (!listener_open(&opened.listener, &address, "a console", &why))
		return give_up(&address, &why, context, err);
	tcp = calloc_or_fail(sizeof(*tcp), err);
	if (!tcp) {
		listener_close(&opened.listener);
		return NULL;
	}
	*tcp = opened;
	tcp->client.is_socket = true;
	return channel_from_callbacks(&callbacks, tcp, err);
}
