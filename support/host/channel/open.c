/* Opens a channel by its specification, "TYPE:ARGUMENTS". */
#include <string.h>
#include <strings.h>

#include "support/base/bits.h"
#include "support/host/channel/channel.h"
#include "support/host/channel/stream.h"
#include "support/host/channel/tcp.h"
#include "support/host/channel/terminal.h"

struct channel *channel_open(const char *specification, const struct channel_context *context,
			     struct error *err)
{
	static const struct {
		const char *name;
		struct channel *(*open)(const char *arguments,
					const struct channel_context *context, struct error *err);
	} types[] = {
		{ "fd", open_fd_channel },   { "file", open_file_channel },
		{ "pty", open_pty_channel }, { "tcp", open_tcp_channel },
		{ "tty", open_tty_channel }, { "xterm", open_xterm_channel },
	};
	size_t length = strcspn(specification, ":");
	const char *arguments = specification + length + (specification[length] == ':');

	for (size_t i = 0; i < ARRAY_LENGTH(types); i++)
		if (strlen(types[i].name) == length &&
		    strncasecmp(types[i].name, specification, length) == 0)
			return types[i].open(arguments, context, err);
	error_set(err,
		  "%s: unknown channel \"%s\"; use fd:0,1, file:RX,TX, tcp:PORT, pty, "
		  "tty:device=PATH or xterm",
		  context->origin, specification);
	return NULL;
}
