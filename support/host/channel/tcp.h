/* A channel that listens on a TCP port and serves one client at a time. */
#ifndef SUPPORT_HOST_CHANNEL_TCP_H
#define SUPPORT_HOST_CHANNEL_TCP_H

#include "support/host/channel/channel.h"

/* `arguments` is "[ADDRESS:]PORT[,wait]". */
struct channel *open_tcp_channel(const char *arguments, const struct channel_context *context,
				 struct error *err);

#endif
