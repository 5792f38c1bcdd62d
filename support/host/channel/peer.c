#include "support/host/channel/peer.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

struct peer peer_start(int fd, const struct channel_context *context)
{
	return (struct peer){ .fd = fd, .stop = context->console.output->stop };
}

bool peer_must_stop(const struct peer *peer)
{
	return peer->stop && *peer->stop;
}

static void drop_oldest(struct bytes *pending, size_t size)
{
	pending->size -= size;
	memmove(pending->data, pending->data + size, pending->size);
}

static bool can_send(const struct peer *peer)
{
	return peer->pending.size && peer->fd >= 0 && !peer->has_left;
}

static void send_some(struct peer *peer)
{
	struct bytes *pending = &peer->pending;
	ssize_t sent = peer->is_socket ? send(peer->fd, pending->data, pending->size, MSG_NOSIGNAL)
				       : write(peer->fd, pending->data, pending->size);

	if (sent > 0) {
		drop_oldest(pending, (size_t)sent);
		peer->stalled = false;
	} else if (errno != EAGAIN && errno != EINTR) {
		peer->has_left = true;
	}
}

static void drain(struct peer *peer)
{
	struct pollfd room = { .fd = peer->fd, .events = POLLOUT };

	while (can_send(peer)) {
		if (poll(&room, 1, peer->stalled ? 0 : PEER_TIMEOUT_MS) > 0) {
			send_some(peer);
			peer->has_left |= (room.revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
		} else if (peer->may_be_unread || peer_must_stop(peer)) {
			peer->stalled = true;
			return;
		}
	}
}

bool peer_flush(struct peer *peer, struct error *err)
{
	drain(peer);
	return !peer->pending.failed || fail_no_memory(err);
}

void peer_write(struct peer *peer, const void *bytes, size_t size)
{
	bytes_append(&peer->pending, bytes, size);
	if (peer->pending.size < (size_t)2 * PEER_BACKLOG_BYTES)
		return;
	drain(peer);
	if (peer->pending.size > PEER_BACKLOG_BYTES)
		drop_oldest(&peer->pending, peer->pending.size - PEER_BACKLOG_BYTES);
}

/* Discards unread input first, or closing would reset the socket and lose the last output. */
void peer_hang_up(struct peer *peer)
{
	enum { MOST_READS = 1024 };
	uint8_t unread[4096];

	if (peer->fd < 0)
		return;
	for (int i = 0; peer->is_socket && i < MOST_READS; i++)
		if (recv(peer->fd, unread, sizeof(unread), MSG_DONTWAIT) <= 0)
			break;
	close(peer->fd);
	peer->fd = -1;
	peer->stalled = peer->has_left = false;
}

void peer_close(struct peer *peer)
{
	drain(peer);
	peer_hang_up(peer);
	bytes_free(&peer->pending);
}
