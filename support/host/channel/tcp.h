/* A channel to whichever TCP client has come last, one at a time. */
#ifndef SUPPORT_HOST_CHANNEL_TCP_H
#define SUPPORT_HOST_CHANNEL_TCP_H

#include "support/host/channel/channel.h"

/* "[ADDRESS:]PORT[,wait]" */
struct channel *open_tcp_channel(const char *arguments, const struct channel_context *context,
				 struct error *err);

#endif
