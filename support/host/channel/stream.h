/* A channel's host end that is a descriptor each way: files, pipes and terminals. */
#ifndef SUPPORT_HOST_CHANNEL_STREAM_H
#define SUPPORT_HOST_CHANNEL_STREAM_H

#include "support/host/channel/channel.h"
#include "support/host/file_set.h"

/* `arguments` is what follows the colon in a channel's specification. */
struct channel *open_file_channel(const char *arguments, const struct channel_context *context,
				  struct error *err);
struct channel *open_fd_channel(const char *arguments, const struct channel_context *context,
				struct error *err);

/* Replaces one file and reads nothing. */
struct channel *open_output_channel(const char *path, struct file_use use,
				    const struct channel_context *context, struct error *err);

/* Warns that the host lacks what a channel of this type needs, and uses the console instead. */
struct channel *fall_back_on_console(const char *type, const char *why,
				     const struct channel_context *context, struct error *err);

/* As the `read` of struct channel_callbacks, for any descriptor. */
ssize_t descriptor_read(int fd, uint8_t *bytes, size_t size);

#endif
