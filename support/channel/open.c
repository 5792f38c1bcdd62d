/* Opens a channel by its specification, "TYPE:ARGUMENTS". */
#include <string.h>
#include <strings.h>

#include "support/bits.h"
#include "support/channel.h"
#include "support/channel/stream.h"

struct channel *channel_open(const char *specification, const struct channel_context *context,
			     struct error *err)
{
	static const struct {
		const char *name;
		struct channel *(*open)(const char *arguments,
					const struct channel_context *context, struct error *err);
	} types[] = {
		{ "fd", open_fd_channel }, { "file", open_file_channel },
		{ "tcp", NULL },	   { "tty", NULL },
		{ "xterm", NULL },
	};
	size_t length = strcspn(specification, ":");
	const char *arguments = specification + length + (specification[length] == ':');

	for (size_t i = 0; i < ARRAY_LENGTH(types); i++) {
		if (strlen(types[i].name) != length ||
		    strncasecmp(types[i].name, specification, length) != 0)
			continue;
		if (types[i].open)
			return types[i].open(arguments, context, err);
		report_warning(&context->reporter,
			       "%s: cannot open the channel \"%s\": Orrery has no %s channels yet; "
			       "using standard input and output",
			       context->origin, specification, types[i].name);
		return open_fd_channel("0,1", context, err);
	}
	error_set(err, "%s: unknown channel \"%s\"; use \"fd:0,1\" or \"file:RX,TX\"",
		  context->origin, specification);
	return NULL;
}
