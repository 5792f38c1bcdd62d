#include "support/host/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/base/number.h"

enum { BACKLOG = 16 };

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

bool listen_address_parse(const char *text, struct listen_address *address, struct error *err)
{
	const char *colon = strrchr(text, ':');
	const char *digits = colon ? colon + 1 : text;
	int length = colon ? (int)(colon - text) : 0;
	bool bracketed = length >= 2 && text[0] == '[' && text[length - 1] == ']';
	int64_t port;

	if (!number_parse_integer(digits, NUMBER_BARE, 0, UINT16_MAX, &port) ||
	    length >= LISTENER_HOST_BYTES)
		return fail(err, "\"%s\" is not a port from 0 to 65535, or ADDRESS:PORT%s", text,
			    number_advice(digits, NUMBER_BARE));
	snprintf(address->host, sizeof(address->host), "%.*s", bracketed ? length - 2 : length,
		 text + bracketed);
	address->port = (uint16_t)port;
	return true;
}

/* Names are not looked up: that can take seconds, and can lead off loopback by surprise. */
static bool resolve(const struct listen_address *address, union socket_address *resolved)
{
	const char *host = address->host;

	if (!host[0] || strcmp(host, "localhost") == 0)
		host = "127.0.0.1";
	else if (strcmp(host, "*") == 0)
		host = "0.0.0.0";
	resolved->v4 =
		(struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(address->port) };
	if (inet_pton(AF_INET, host, &resolved->v4.sin_addr) == 1)
		return true;
	resolved->v6 =
		(struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons(address->port) };
	return inet_pton(AF_INET6, host, &resolved->v6.sin6_addr) == 1;
}

static void name_host(const union socket_address *address, char host[LISTENER_HOST_BYTES])
{
	if (address->any.sa_family == AF_INET)
		inet_ntop(AF_INET, &address->v4.sin_addr, host, LISTENER_HOST_BYTES);
	else
		inet_ntop(AF_INET6, &address->v6.sin6_addr, host, LISTENER_HOST_BYTES);
}

static void note_place(struct listener *listener, const union socket_address *address)
{
	bool v4 = address->any.sa_family == AF_INET;
	char host[LISTENER_HOST_BYTES];

	name_host(address, host);
	listener->port = ntohs(v4 ? address->v4.sin_port : address->v6.sin6_port);
	snprintf(listener->place, sizeof(listener->place), v4 ? "%s:%u" : "[%s]:%u", host,
		 listener->port);
}

static void enable_option(int fd, int level, int option)
{
	const int on = 1;

	setsockopt(fd, level, option, &on, sizeof(on));
}

static bool bind_and_listen(int fd, union socket_address *address)
{
	socklen_t size = sizeof(*address);

	enable_option(fd, SOL_SOCKET, SO_REUSEADDR);
	return bind(fd, &address->any, size) == 0 && listen(fd, BACKLOG) == 0 &&
	       getsockname(fd, &address->any, &size) == 0;
}

bool listener_open(struct listener *listener, const struct listen_address *address,
		   const char *purpose, struct error *err)
{
	union socket_address resolved = { 0 };

	listener->fd = -1;
	errno = EINVAL;
	if (!resolve(address, &resolved))
		return fail(err, "cannot listen for %s on \"%s\": that is not a numeric address",
			    purpose, address->host);
	note_place(listener, &resolved);
	listener->fd =
		socket(resolved.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (listener->fd < 0 || !bind_and_listen(listener->fd, &resolved)) {
		int error = errno;

		error_set(err, "cannot listen for %s on %s: %s", purpose, listener->place,
			  strerror(error));
		listener_close(listener);
		errno = error;
		return false;
	}
	note_place(listener, &resolved);
	return true;
}

void listener_close(struct listener *listener)
{
	if (listener->fd >= 0)
		close(listener->fd);
	listener->fd = -1;
}

int listener_accept(const struct listener *listener, char peer[LISTENER_HOST_BYTES])
{
	union socket_address address = { 0 };
	socklen_t size = sizeof(address);
	int fd = accept4(listener->fd, &address.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return -1;
	enable_option(fd, IPPROTO_TCP, TCP_NODELAY);
	if (peer)
		name_host(&address, peer);
	return fd;
}
