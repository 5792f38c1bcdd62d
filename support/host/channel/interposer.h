/* Lets the input log and snapshots get at a channel's data. Devices do not use this interface. */
#ifndef SUPPORT_HOST_CHANNEL_INTERPOSER_H
#define SUPPORT_HOST_CHANNEL_INTERPOSER_H

#include "support/host/channel/channel.h"

enum { CHANNEL_READ_BYTES = 4096, CHANNEL_MAX_UNCONSUMED = CHANNEL_MAX_PEEK + CHANNEL_READ_BYTES };

/* Stands between a channel and its host. */
struct channel_interposer {
	/* Called in place of channel_ask_host whenever the device wants more input. */
	ssize_t (*read)(struct channel_interposer *interposer, uint8_t bytes[CHANNEL_READ_BYTES]);
	bool muted; /* output is dropped */
};

/* A NULL interposer removes the present one. */
void channel_set_interposer(struct channel *channel, struct channel_interposer *interposer);

/* Reads injected or host input. Returns the number of bytes, 0 for none yet, or CHANNEL_ENDED. */
ssize_t channel_ask_host(struct channel *channel, uint8_t bytes[CHANNEL_READ_BYTES]);

bool channel_only_replies(const struct channel *channel);

struct channel_progress {
	uint64_t total, digest; /* of all the input so far */
	bool ended;
};

/* All that a device can find out about its channel without asking the host. */
struct channel_state {
	struct channel_progress progress;
	const uint8_t *unconsumed;
	size_t size;
};

struct channel_state channel_state(const struct channel *channel);
void channel_set_state(struct channel *channel, const struct channel_state *state);

/*
 * Call after setting a state from another run. If the host's input is a file that begins with what
 * that run received, reading goes on after those bytes. Any other input counts as new.
 */
void channel_resume(struct channel *channel);

#endif
