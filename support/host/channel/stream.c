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
	off_t input_end;       /* where input stops, if output goes to the same file; or -1 */
	struct output *output; /* the console's, `own_output` or NULL */
	int opened[2];	       /* descriptors to close, or -1 */
	char output_name[PATH_MAX];
	struct output own_output;
	const struct file_set *unlocked; /* has the output file, which the first write locks */
	bool is_refused;
	struct error refusal;
};

struct stream_setup {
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
	struct stream *stream = calloc_or_fail(sizeof(*stream), err);

	if (!stream)
		return NULL;
	stream->input_end = -1;
	stream->input = stream->opened[0] = stream->opened[1] = -1;
	return stream;
}

static struct channel *finish(const struct stream_setup *setup, bool opened)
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
		return channel_from_callbacks(&callbacks, setup->stream, setup->err);
	if (setup->stream)
		stream_close(setup->stream);
	return NULL;
}

static void write_to(const struct stream_setup *setup, int fd, const char *name)
{
	struct stream *stream = setup->stream;

	snprintf(stream->output_name, sizeof(stream->output_name), "%s", name);
	stream->own_output.fd = fd;
	stream->own_output.name = stream->output_name;
	stream->own_output.stop = setup->context->console.output->stop;
	stream->output = &stream->own_output;
}

static void use_console(const struct stream_setup *setup)
{
	setup->stream->input = setup->context->console.input;
	setup->stream->output = setup->context->console.output;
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

static bool add_file(const struct stream_setup *setup, const char *path, struct file_use use)
{
	struct error why;

	return file_set_add(setup->context->files, path, use, &why) ||
	       fail(setup->err, "%s: %s", setup->context->origin, why.message);
}

/* Returns the descriptor, which the channel now owns, or -1. */
static int open_file(const struct stream_setup *setup, const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);

	if (fd < 0)
		error_set(setup->err, "%s: cannot open %s: %s", setup->context->origin, path,
			  strerror(errno));
	else
		own(setup->stream, fd);
	return fd;
}

/* Without O_NONBLOCK a FIFO would not open until it had a writer. */
static bool open_input(const struct stream_setup *setup, const char *path, int flags)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return fail(setup->err, "%s: cannot read %s: %s", setup->context->origin, path,
			    strerror(EISDIR));
	setup->stream->input = open_file(setup, path, flags | O_NONBLOCK);
	return setup->stream->input >= 0;
}

/* A FIFO does not open until it has a reader, so the user is told of the wait. */
static bool open_output(const struct stream_setup *setup, const char *path, struct file_use use)
{
	int flags = use.mode == FILE_EXTENDED ? O_APPEND : 0;
	int fd = descriptor_named(path);

	if (fd == STDOUT_FILENO) {
		setup->stream->output = setup->context->console.output;
		return true;
	}
	if (!add_file(setup, path, use))
		return false;
	if (fd >= 0) {
		write_to(setup, fd, path);
		return true;
	}
	if (use.mode == FILE_EXTENDED)
		setup->stream->unlocked = setup->context->files;
	fd = open(path, flags | O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	if (fd >= 0) {
		own(setup->stream, fd);
	} else {
		if (errno == ENXIO)
			report_warning(&setup->context->reporter, "%s: waiting for a reader of %s",
				       setup->context->origin, path);
		fd = open_file(setup, path, flags | O_WRONLY | O_CREAT);
	}
	if (fd >= 0)
		write_to(setup, fd, path);
	return fd >= 0;
}

static bool open_both(const struct stream_setup *setup, const char *rx_path, int rx_flags,
		      const char *tx_path, enum file_mode tx_mode)
{
	return (!rx_path || (add_file(setup, rx_path, device_use(FILE_READ)) &&
			     open_input(setup, rx_path, rx_flags))) &&
	       (!tx_path || open_output(setup, tx_path, device_use(tx_mode)));
}

/* In a regular file the output goes after the input, which it would otherwise overwrite. */
static bool open_two_way(const struct stream_setup *setup, const char *path)
{
	struct stat status;

	if (!open_input(setup, path, O_RDWR))
		return false;
	if (fstat(setup->stream->input, &status) == 0 && S_ISREG(status.st_mode)) {
		setup->stream->input_end = status.st_size;
		return open_output(setup, path, device_use(FILE_EXTENDED));
	}
	write_to(setup, setup->stream->input, path);
	return true;
}

static bool open_files(const struct stream_setup *setup, const char *arguments)
{
	const char *comma = strchr(arguments, ',');
	char rx_path[PATH_MAX];

	if (!comma)
		return open_two_way(setup, arguments);
	snprintf(rx_path, sizeof(rx_path), "%.*s", (int)(comma - arguments), arguments);
	return open_both(setup, rx_path[0] ? rx_path : NULL, O_RDONLY | O_CREAT,
			 comma[1] ? comma + 1 : NULL, FILE_STREAMED);
}

/* Orrery opens its own files with O_CLOEXEC, which no inherited descriptor can have. */
static bool check_inherited(const struct stream_setup *setup, long fd, int wrong_mode)
{
	struct file_use use = device_use(wrong_mode == O_WRONLY ? FILE_READ : FILE_EXTENDED);

	if (fd <= INT_MAX && fcntl((int)fd, F_GETFD) == 0 &&
	    (fcntl((int)fd, F_GETFL) & O_ACCMODE) != wrong_mode)
		return file_set_add_descriptor(setup->context->files, (int)fd, use, setup->err);
	return fail(setup->err, "%s: descriptor %ld is not open for %s", setup->context->origin, fd,
		    wrong_mode == O_WRONLY ? "reading" : "writing");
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

/*
 * Output to descriptor 0 goes to standard output: configurations say "fd:", which means descriptor
 * 0 both ways, and rely on or1ksim copying the output to stdout.
 */
static bool open_descriptors(const struct stream_setup *setup, const char *arguments)
{
	char name[32];
	long in;
	long out;

	if (!parse_descriptors(arguments, &in, &out))
		return fail(setup->err, "%s: the channel \"fd:%s\" must have the form fd:IN,OUT",
			    setup->context->origin, arguments);
	use_console(setup);
	if (in != STDIN_FILENO) {
		if (!check_inherited(setup, in, O_WRONLY))
			return false;
		setup->stream->input = (int)in;
	}
	if (out > STDOUT_FILENO) {
		if (!check_inherited(setup, out, O_RDONLY))
			return false;
		snprintf(name, sizeof(name), "descriptor %ld", out);
		write_to(setup, (int)out, name);
	}
	return true;
}

struct channel *open_file_channel(const char *arguments, const struct channel_context *context,
				  struct error *err)
{
	struct stream_setup setup = { create(err), context, err };

	return finish(&setup, setup.stream && open_files(&setup, arguments));
}

struct channel *open_fd_channel(const char *arguments, const struct channel_context *context,
				struct error *err)
{
	struct stream_setup setup = { create(err), context, err };

	return finish(&setup, setup.stream && open_descriptors(&setup, arguments));
}

struct channel *open_output_channel(const char *path, struct file_use use,
				    const struct channel_context *context, struct error *err)
{
	struct stream_setup setup = { create(err), context, err };

	return finish(&setup, setup.stream && open_output(&setup, path, use));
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
	struct stream_setup setup = { create(err), context, err };

	return finish(&setup,
		      setup.stream && open_both(&setup, rx_path, O_RDONLY, tx_path, FILE_EXTENDED));
}
