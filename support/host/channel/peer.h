/* Output for a socket or terminal whose reader may be slow, may leave, or may be yet to come. */
#ifndef SUPPORT_HOST_CHANNEL_PEER_H
#define SUPPORT_HOST_CHANNEL_PEER_H

#include "support/base/bytes.h"
#include "support/host/channel/channel.h"

/* While nobody reads, at least this much of the newest output is kept. */
enum { PEER_BACKLOG_BYTES = 1 << 20, PEER_TIMEOUT_MS = 250 };

struct peer {
	int fd; /* does not block; -1 while there is none */
	bool is_socket;
	bool may_be_unread; /* there may be no reader, so do not wait for one for ever */
	const volatile sig_atomic_t *stop;
	bool stalled, has_left;
	struct bytes pending;
};

struct peer peer_start(int fd, const struct channel_context *context);
bool peer_must_stop(const struct peer *peer);

/* Only waits for the reader if the backlog is full. */
void peer_write(struct peer *peer, const void *bytes, size_t size);

/* Waits until the reader has taken everything, has left, or is given up on. */
bool peer_flush(struct peer *peer, struct error *err);

/* Closes the descriptor. Pending output stays, for the next client. */
void peer_hang_up(struct peer *peer);

/* Flushes, hangs up and frees. */
void peer_close(struct peer *peer);

#endif
