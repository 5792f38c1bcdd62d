/* Channels to terminals: a new pseudo-terminal, a serial port of the host's, or an xterm. */
#ifndef SUPPORT_HOST_CHANNEL_TERMINAL_H
#define SUPPORT_HOST_CHANNEL_TERMINAL_H

#include "support/host/channel/channel.h"

/* `arguments` is "[LINK]": the name of a symbolic link to make to the pseudo-terminal. */
struct channel *open_pty_channel(const char *arguments, const struct channel_context *context,
				 struct error *err);

/* `arguments` is "[device=PATH][,baud=N]". */
struct channel *open_tty_channel(const char *arguments, const struct channel_context *context,
				 struct error *err);

/* The arguments are xterm's. */
struct channel *open_xterm_channel(const char *arguments, const struct channel_context *context,
				   struct error *err);

#endif
