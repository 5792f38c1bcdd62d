#include "support/host/channel/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/base/bits.h"
#include "support/base/number.h"
#include "support/host/host_file.h"

struct stream {
	int input;	       /* or -1 */
	off_t input_end;       /* in a file that the output is appended to, or -1 */
	struct output *output; /* the console's, `own_output` or NULL */
	int opened[2];	       /* descriptors to close, or -1 */
	char output_name[PATH_MAX];
	struct output own_output;
	const struct file_set *unlocked; /* holds the file to extend, until the first write */
	bool is_refused;
	struct error refusal;
};

struct opening {
	struct stream *stream;
	const struct channel_context *context;
	struct error *err;
};

/* A terminal that hangs up gives an error where a file gives its end; both end the input. */
ssize_t descriptor_read(int fd, uint8_t *bytes, size_t size)
{
	ssize_t got;

	if (fd < 0)
		return CHANNEL_ENDED;
	if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) <= 0)
		return 0;
	got = read(fd, bytes, size);
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	return got > 0 ? got : CHANNEL_ENDED;
}

static int stream_input_fd(const void *self)
{
	const struct stream *stream = self;

	return stream->input;
}

static ssize_t stream_read(void *self, uint8_t *bytes, size_t size)
{
	const struct stream *stream = self;
	off_t left = stream->input_end < 0 ? (off_t)size
					   : stream->input_end - lseek(stream->input, 0, SEEK_CUR);

	return left > 0 ? descriptor_read(stream->input, bytes, min_u64(size, (uint64_t)left))
			: CHANNEL_ENDED;
}

static void stream_write(void *self, const uint8_t *bytes, size_t size)
{
	struct stream *stream = self;

	if (stream->unlocked)
		stream->is_refused =
			!file_set_extend(stream->unlocked, stream->output_name, &stream->refusal);
	stream->unlocked = NULL;
	if (stream->output && !stream->is_refused)
		output_write(stream->output, bytes, size);
}

static bool stream_flush(void *self, struct error *err)
{
	const struct stream *stream = self;

	if (stream->is_refused)
		return fail(err, "%s", stream->refusal.message);
	return !stream->output || output_flush(stream->output, err);
}

static const struct output *stream_output(const void *self)
{
	const struct stream *stream = self;

	return stream->output;
}

static void stream_close(void *self)
{
	struct stream *stream = self;

	for (size_t i = 0; i < ARRAY_LENGTH(stream->opened); i++)
		if (stream->opened[i] >= 0)
			close(stream->opened[i]);
	free(stream);
}

static struct stream *create(struct error *err)
{
	struct stream *stream = calloc(1, sizeof(*stream));

	if (!stream) {
		error_set(err, "out of memory");
		return NULL;
	}
	stream->input_end = -1;
	stream->input = stream->opened[0] = stream->opened[1] = -1;
	return stream;
}

static struct channel *finish(const struct opening *opening, bool opened)
{
	static const struct channel_callbacks callbacks = {
		.read = stream_read,
		.write = stream_write,
		.input_fd = stream_input_fd,
		.flush = stream_flush,
		.output = stream_output,
		.close = stream_close,
	};

	if (opened)
		return channel_from_callbacks(&callbacks, opening->stream, opening->err);
	if (opening->stream)
		stream_close(opening->stream);
	return NULL;
}

static void write_to(const struct opening *opening, int fd, const char *name)
{
	struct stream *stream = opening->stream;

	snprintf(stream->output_name, sizeof(stream->output_name), "%s", name);
	stream->own_output.fd = fd;
	stream->own_output.name = stream->output_name;
	stream->own_output.stop = opening->context->console.output->stop;
	stream->output = &stream->own_output;
}

static void use_console(const struct opening *opening)
{
	opening->stream->input = opening->context->console.input;
	opening->stream->output = opening->context->console.output;
}

static void own(struct stream *stream, int fd)
{
	stream->opened[stream->opened[0] >= 0] = fd;
}

static struct file_use device_use(enum file_mode mode)
{
	return (struct file_use){ mode == FILE_READ ? "a device's input" : "a device's output",
				  mode, FILE_BINARY };
}

static bool add_file(const struct opening *opening, const char *path, struct file_use use)
{
	struct error why;

	return file_set_add(opening->context->files, path, use, &why) ||
	       fail(opening->err, "%s: %s", opening->context->origin, why.message);
}

/* Returns the descriptor, which the channel now owns, or -1. */
static int open_file(const struct opening *opening, const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);

	if (fd < 0)
		error_set(opening->err, "%s: cannot open %s: %s", opening->context->origin, path,
			  strerror(errno));
	else
		own(opening->stream, fd);
	return fd;
}

/* Without O_NONBLOCK a FIFO would not open until it had a writer. */
static bool open_input(const struct opening *opening, const char *path, int flags)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return fail(opening->err, "%s: cannot read %s: %s", opening->context->origin, path,
			    strerror(EISDIR));
	opening->stream->input = open_file(opening, path, flags | O_NONBLOCK);
	return opening->stream->input >= 0;
}

/* A FIFO does not open until it has a reader, and nobody should be left to guess that. */
static bool open_output(const struct opening *opening, const char *path, struct file_use use)
{
	int flags = use.mode == FILE_EXTENDED ? O_APPEND : 0;
	int fd = descriptor_named(path);

	if (fd == STDOUT_FILENO) {
		opening->stream->output = opening->context->console.output;
		return true;
	}
	if (!add_file(opening, path, use))
		return false;
	if (fd >= 0) {
		write_to(opening, fd, path);
		return true;
	}
	if (use.mode == FILE_EXTENDED)
		opening->stream->unlocked = opening->context->files;
	fd = open(path, flags | O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	if (fd >= 0) {
		own(opening->stream, fd);
	} else {
		if (errno == ENXIO)
			report_warning(&opening->context->reporter,
				       "%s: waiting for a reader of %s", opening->context->origin,
				       path);
		fd = open_file(opening, path, flags | O_WRONLY | O_CREAT);
	}
	if (fd >= 0)
		write_to(opening, fd, path);
	return fd >= 0;
}

static bool open_both(const struct opening *opening, const char *rx_path, int rx_flags,
		      const char *tx_path, enum file_mode tx_mode)
{
	return (!rx_path || (add_file(opening, rx_path, device_use(FILE_READ)) &&
			     open_input(opening, rx_path, rx_flags))) &&
	       (!tx_path || open_output(opening, tx_path, device_use(tx_mode)));
}

/* In a regular file the output goes after the input, which it would otherwise overwrite. */
static bool open_two_way(const struct opening *opening, const char *path)
{
	struct stat status;

	if (!open_input(opening, path, O_RDWR))
		return false;
	if (fstat(opening->stream->input, &status) == 0 && S_ISREG(status.st_mode)) {
		opening->stream->input_end = status.st_size;
		return open_output(opening, path, device_use(FILE_EXTENDED));
	}
	write_to(opening, opening->stream->input, path);
	return true;
}

static bool open_files(const struct opening *opening, const char *arguments)
{
	const char *comma = strchr(arguments, ',');
	char rx_path[PATH_MAX];

	if (!comma)
		return open_two_way(opening, arguments);
	snprintf(rx_path, sizeof(rx_path), "%.*s", (int)(comma - arguments), arguments);
	return open_both(opening, rx_path[0] ? rx_path : NULL, O_RDONLY | O_CREAT,
			 comma[1] ? comma + 1 : NULL, FILE_STREAMED);
}

/* Orrery opens its own files with O_CLOEXEC, which no inherited descriptor can have. */
static bool check_inherited(const struct opening *opening, long fd, int wrong_mode)
{
	struct file_use use = device_use(wrong_mode == O_WRONLY ? FILE_READ : FILE_EXTENDED);

	if (fd <= INT_MAX && fcntl((int)fd, F_GETFD) == 0 &&
	    (fcntl((int)fd, F_GETFL) & O_ACCMODE) != wrong_mode)
		return file_set_add_descriptor(opening->context->files, (int)fd, use, opening->err);
	return fail(opening->err, "%s: descriptor %ld is not open for %s", opening->context->origin,
		    fd, wrong_mode == O_WRONLY ? "reading" : "writing");
}

static bool parse_descriptors(const char *arguments, long *in, long *out)
{
	struct number first = { 0 }, second;
	const char *end = *arguments ? number_scan(arguments, NUMBER_DIGITS, &first) : arguments;

	second = first;
	if (end && *end == ',')
		end = number_scan(end + 1, NUMBER_DIGITS, &second);
	*in = (long)first.whole;
	*out = (long)second.whole;
	return end && !*end && first.whole <= INT32_MAX && second.whole <= INT32_MAX;
}

/* Files say "fd:", which writes to descriptor 0, and count on or1ksim's copy on standard output. */
static bool open_descriptors(const struct opening *opening, const char *arguments)
{
	char name[32];
	long in;
	long out;

	if (!parse_descriptors(arguments, &in, &out))
		return fail(opening->err, "%s: the channel \"fd:%s\" must have the form fd:IN,OUT",
			    opening->context->origin, arguments);
	use_console(opening);
	if (in != STDIN_FILENO) {
		if (!check_inherited(opening, in, O_WRONLY))
			return false;
		opening->stream->input = (int)in;
	}
	if (out > STDOUT_FILENO) {
		if (!check_inherited(opening, out, O_RDONLY))
			return false;
		snprintf(name, sizeof(name), "descriptor %ld", out);
		write_to(opening, (int)out, name);
	}
	return true;
}

struct channel *open_file_channel(const char *arguments, const struct channel_context *context,
				  struct error *err)
{
	struct opening opening = { create(err), context, err };

	return finish(&opening, opening.stream && open_files(&opening, arguments));
}

struct channel *open_fd_channel(const char *arguments, const struct channel_context *context,
				struct error *err)
{
	struct opening opening = { create(err), context, err };

	return finish(&opening, opening.stream && open_descriptors(&opening, arguments));
}

struct channel *open_output_channel(const char *path, struct file_use use,
				    const struct channel_context *context, struct error *err)
{
	struct opening opening = { create(err), context, err };

	return finish(&opening, opening.stream && open_output(&opening, path, use));
}

struct channel *fall_back_on_console(const char *type, const char *why,
				     const struct channel_context *context, struct error *err)
{
	report_warning(&context->reporter,
		       "%s: cannot open the channel \"%s\": %s; using standard input and output",
		       context->origin, type, why);
	return open_fd_channel("0,1", context, err);
}

struct channel *channel_open_appending(const char *rx_path, const char *tx_path,
				       const struct channel_context *context, struct error *err)
{
	struct opening opening = { create(err), context, err };

	return finish(&opening, opening.stream && open_both(&opening, rx_path, O_RDONLY, tx_path,
							    FILE_EXTENDED));
}
