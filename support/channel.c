#include "support/channel.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/bits.h"

enum { READ_BYTES = 4096 };

struct channel {
	int input; /* -1 once it has ended */
	bool starved;
	size_t start, end;     /* of the unconsumed bytes in `received` */
	struct output *output; /* the console's, `own_output` or NULL */
	int opened[2];	       /* descriptors to close, or -1 */
	bool empty_at_start;
	char output_name[PATH_MAX];
	struct output own_output;
	uint8_t received[CHANNEL_MAX_PEEK + READ_BYTES];
};

struct opening {
	struct channel *channel;
	const struct channel_context *context;
	struct error *err;
};

static struct channel *create(struct error *err)
{
	struct channel *channel = calloc(1, sizeof(*channel));

	if (!channel) {
		error_set(err, "out of memory");
		return NULL;
	}
	channel->input = channel->opened[0] = channel->opened[1] = -1;
	return channel;
}

void channel_close(struct channel *channel)
{
	if (!channel)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(channel->opened); i++)
		if (channel->opened[i] >= 0)
			close(channel->opened[i]);
	free(channel);
}

static void write_to(const struct opening *opening, int fd, const char *name)
{
	struct channel *channel = opening->channel;

	snprintf(channel->output_name, sizeof(channel->output_name), "%s", name);
	channel->own_output.fd = fd;
	channel->own_output.name = channel->output_name;
	channel->own_output.stop = opening->context->console.output->stop;
	channel->output = &channel->own_output;
}

static bool use_console(const struct opening *opening)
{
	opening->channel->input = opening->context->console.input;
	opening->channel->output = opening->context->console.output;
	return true;
}

static void own(struct channel *channel, int fd)
{
	channel->opened[channel->opened[0] >= 0] = fd;
}

/* Returns the descriptor, which the channel now owns, or -1. */
static int open_file(const struct opening *opening, const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);

	if (fd < 0)
		error_set(opening->err, "%s: cannot open %s: %s", opening->context->origin, path,
			  strerror(errno));
	else
		own(opening->channel, fd);
	return fd;
}

/* Without O_NONBLOCK a FIFO would not open until it had a writer. */
static bool open_input(const struct opening *opening, const char *path, int flags)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return fail(opening->err, "%s: cannot read %s: %s", opening->context->origin, path,
			    strerror(EISDIR));
	opening->channel->input = open_file(opening, path, flags | O_NONBLOCK);
	return opening->channel->input >= 0;
}

/* A FIFO does not open until it has a reader, and nobody should be left to guess that. */
static bool open_output(const struct opening *opening, const char *path, int flags)
{
	int fd;

	if (strcmp(path, "/dev/stdout") == 0) {
		opening->channel->output = opening->context->console.output;
		return true;
	}
	fd = open(path, flags | O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	if (fd >= 0) {
		own(opening->channel, fd);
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

static bool is_regular(int fd, struct stat *status)
{
	return fstat(fd, status) == 0 && S_ISREG(status->st_mode);
}

static bool is_file(int fd, const char *path)
{
	struct stat opened;
	struct stat named;

	return is_regular(fd, &opened) && stat(path, &named) == 0 &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool channel_reads_file(const struct channel *channel, const char *path)
{
	return is_file(channel->input, path);
}

bool channel_writes_file(const struct channel *channel, const char *path)
{
	return channel->output == &channel->own_output && is_file(channel->own_output.fd, path);
}

static bool open_both(const struct opening *opening, const char *rx_path, int rx_flags,
		      const char *tx_path, int tx_flags)
{
	if ((rx_path && !open_input(opening, rx_path, rx_flags)) ||
	    (tx_path && !open_output(opening, tx_path, tx_flags)))
		return false;
	if (tx_path && channel_reads_file(opening->channel, tx_path))
		return fail(opening->err, "%s: %s cannot be both the input and the output",
			    opening->context->origin, tx_path);
	return true;
}

static bool open_files(const struct opening *opening, const char *arguments)
{
	const char *comma = strchr(arguments, ',');
	char rx_path[PATH_MAX];

	if (!comma) {
		if (!open_input(opening, arguments, O_RDWR))
			return false;
		write_to(opening, opening->channel->input, arguments);
		return true;
	}
	snprintf(rx_path, sizeof(rx_path), "%.*s", (int)(comma - arguments), arguments);
	opening->channel->empty_at_start = true;
	return open_both(opening, rx_path[0] ? rx_path : NULL, O_RDONLY | O_CREAT,
			 comma[1] ? comma + 1 : NULL, 0);
}

/* Orrery opens its own files with O_CLOEXEC, which no inherited descriptor can have. */
static bool check_inherited(const struct opening *opening, long fd, int wrong_mode)
{
	if (fd <= INT_MAX && fcntl((int)fd, F_GETFD) == 0 &&
	    (fcntl((int)fd, F_GETFL) & O_ACCMODE) != wrong_mode)
		return true;
	return fail(opening->err, "%s: descriptor %ld is not open for %s", opening->context->origin,
		    fd, wrong_mode == O_WRONLY ? "reading" : "writing");
}

static bool parse_descriptors(const char *arguments, long *in, long *out)
{
	char *end;

	*in = *out = strtol(arguments, &end, 10);
	if (end[0] == ',' && end > arguments && isdigit((unsigned char)end[1]))
		*out = strtol(end + 1, &end, 10);
	return !*end && *in >= 0;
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
		opening->channel->input = (int)in;
	}
	if (out > STDOUT_FILENO) {
		if (!check_inherited(opening, out, O_RDONLY))
			return false;
		snprintf(name, sizeof(name), "descriptor %ld", out);
		write_to(opening, (int)out, name);
	}
	return true;
}

static bool open_by_type(const struct opening *opening, const char *specification)
{
	static const struct {
		const char *name;
		bool (*open)(const struct opening *opening, const char *arguments);
	} types[] = {
		{ "fd", open_descriptors },
		{ "file", open_files },
		{ "tcp", NULL },
		{ "tty", NULL },
		{ "xterm", NULL },
	};
	size_t length = strcspn(specification, ":");
	const char *arguments = specification + length + (specification[length] == ':');

	for (size_t i = 0; i < ARRAY_LENGTH(types); i++) {
		if (strlen(types[i].name) != length ||
		    strncasecmp(types[i].name, specification, length) != 0)
			continue;
		if (types[i].open)
			return types[i].open(opening, arguments);
		report_warning(&opening->context->reporter,
			       "%s: cannot open the channel \"%s\": Orrery has no %s channels yet; "
			       "using standard input and output",
			       opening->context->origin, specification, types[i].name);
		return use_console(opening);
	}
	return fail(opening->err, "%s: unknown channel \"%s\"; use \"fd:0,1\" or \"file:RX,TX\"",
		    opening->context->origin, specification);
}

struct channel *channel_open(const char *specification, const struct channel_context *context,
			     struct error *err)
{
	struct opening opening = { create(err), context, err };

	if (opening.channel && open_by_type(&opening, specification))
		return opening.channel;
	channel_close(opening.channel);
	return NULL;
}

struct channel *channel_open_appending(const char *rx_path, const char *tx_path,
				       const struct channel_context *context, struct error *err)
{
	struct opening opening = { create(err), context, err };

	if (opening.channel && open_both(&opening, rx_path, O_RDONLY, tx_path, O_APPEND))
		return opening.channel;
	channel_close(opening.channel);
	return NULL;
}

bool channel_start(struct channel *channel, struct error *err)
{
	int fd = channel->own_output.fd;
	struct stat status;

	if (channel->empty_at_start && channel->output == &channel->own_output &&
	    is_regular(fd, &status) && ftruncate(fd, 0) != 0)
		return fail(err, "cannot empty %s: %s", channel->output_name, strerror(errno));
	return true;
}

void channel_write(struct channel *channel, const void *bytes, size_t size)
{
	if (channel->output)
		output_write(channel->output, bytes, size);
}

const struct output *channel_output(const struct channel *channel)
{
	return channel->output;
}

bool channel_flush(struct channel *channel, struct error *err)
{
	return !channel->output || output_flush(channel->output, err);
}

/* A terminal that hangs up gives an error where a file gives its end; both end the input. */
static void receive(struct channel *channel)
{
	struct pollfd ready = { .fd = channel->input, .events = POLLIN };
	ssize_t size;

	if (poll(&ready, 1, 0) <= 0) {
		channel->starved = true;
		return;
	}
	channel->end -= channel->start;
	memmove(channel->received, channel->received + channel->start, channel->end);
	channel->start = 0;
	size = read(channel->input, channel->received + channel->end, READ_BYTES);
	if (size > 0)
		channel->end += (size_t)size;
	else if (size < 0 && (errno == EAGAIN || errno == EINTR))
		channel->starved = true;
	else
		channel->input = -1;
}

const uint8_t *channel_peek(struct channel *channel, size_t size)
{
	assert(size <= CHANNEL_MAX_PEEK);
	while (channel->end - channel->start < size) {
		if (channel->starved || channel_has_ended(channel))
			return NULL;
		receive(channel);
	}
	return channel->received + channel->start;
}

void channel_consume(struct channel *channel, size_t size)
{
	assert(size <= channel->end - channel->start);
	channel->start += size;
}

void channel_retry(struct channel *channel)
{
	channel->starved = false;
}

int channel_awaited_fd(const struct channel *channel)
{
	return channel->starved ? channel->input : -1;
}

bool channel_has_ended(const struct channel *channel)
{
	return channel->input < 0;
}
