/* A TCP socket that waits for clients: on loopback, unless the user names another address. */
#ifndef SUPPORT_HOST_LISTENER_H
#define SUPPORT_HOST_LISTENER_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/error.h"

enum { LISTENER_HOST_BYTES = 64 };

struct listen_address {
	char host[LISTENER_HOST_BYTES]; /* a numeric address or "localhost"; empty for loopback */
	uint16_t port;			/* 0 for any that is free */
};

struct listener {
	int fd; /* readable when a client is there; -1 once closed */
	uint16_t port;
	char place[LISTENER_HOST_BYTES + 8]; /* "127.0.0.1:51000" */
};

/* Reads "PORT", "HOST:PORT" or "[IPV6]:PORT". A HOST of "*" means every interface. */
bool listen_address_parse(const char *text, struct listen_address *address, struct error *err);

/* `purpose` completes "cannot listen for ...": "GDB". A failure leaves its cause in errno. */
bool listener_open(struct listener *listener, const struct listen_address *address,
		   const char *purpose, struct error *err);
void listener_close(struct listener *listener);

/*
 * A client's socket, which does not block and sends small writes at once; or -1 if none is there.
 * Write to it with send and MSG_NOSIGNAL. `peer`, unless NULL, gets the client's address.
 */
int listener_accept(const struct listener *listener, char peer[LISTENER_HOST_BYTES]);

#endif
