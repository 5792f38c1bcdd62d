/*
 * A service is a channel on which the host answers requests, as for a guest's files. Replies are
 * input like any other, so the input log keeps them. A replay gets them from there, and the host
 * then sees no request: nothing is read, and nothing is changed twice.
 *
 * A run may go on from a snapshot or from an earlier moment, so a server must not rely on having
 * seen the earlier requests. What it keeps between them, such as open files, is only a cache.
 */
#ifndef SUPPORT_HOST_CHANNEL_SERVICE_H
#define SUPPORT_HOST_CHANNEL_SERVICE_H

#include "support/base/bytes.h"
#include "support/host/channel/channel.h"

enum { SERVICE_MAX_REPLY = CHANNEL_MAX_PEEK - sizeof(uint32_t) };

struct server_callbacks {
	/* Appends at most SERVICE_MAX_REPLY bytes to `reply`, which may hold some already. */
	void (*answer)(void *self, struct cursor request, struct bytes *reply);
	void (*close)(void *self);
};

/* The callbacks must outlive the channel. On failure too, `self` ends up being closed. */
struct channel *service_open(const struct server_callbacks *callbacks, void *self,
			     struct error *err);

/*
 * Returns the reply, which lasts until the channel's next use. It has `failed` set if memory ran
 * out, or if a replay has gone another way and its log has none.
 */
struct cursor service_call(struct channel *channel, const struct bytes *request);

#endif
