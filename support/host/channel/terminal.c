#include "support/host/channel/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "support/base/bits.h"
#include "support/host/channel/peer.h"
#include "support/host/channel/stream.h"
#include "support/host/channel/xterm.h"

struct terminal {
	struct peer peer;
	struct reporter reporter;
	/* A pseudo-terminal's other side, held open so that users can come and go; or -1. */
	int slave_fd;
	char path[PATH_MAX], link[PATH_MAX];
	bool has_link, restores_modes;
	struct termios modes;
	pid_t xterm; /* or 0 */
};

static int terminal_input_fd(const void *self)
{
	const struct terminal *terminal = self;

	return terminal->peer.fd;
}

static ssize_t terminal_read(void *self, uint8_t *bytes, size_t size)
{
	return descriptor_read(terminal_input_fd(self), bytes, size);
}

static void terminal_write(void *self, const uint8_t *bytes, size_t size)
{
	struct terminal *terminal = self;

	peer_write(&terminal->peer, bytes, size);
}

static bool terminal_start(void *self, struct error *err)
{
	const struct terminal *terminal = self;

	(void)err;
	if (terminal->slave_fd >= 0)
		report_notice(&terminal->reporter,
			      "Console on the pseudo-terminal %s (the run does not wait for it)",
			      terminal->path);
	return true;
}

static bool terminal_flush(void *self, struct error *err)
{
	struct terminal *terminal = self;

	return peer_flush(&terminal->peer, err);
}

/* Waits briefly for the user to read the output, which closing the pseudo-terminal discards. */
static void let_user_catch_up(const struct terminal *terminal)
{
	enum { STEP_MS = 5 };
	struct pollfd unread = { .fd = terminal->slave_fd, .events = POLLIN };

	for (int waited = 0; waited < 2 * PEER_TIMEOUT_MS && poll(&unread, 1, 0) > 0;
	     waited += STEP_MS)
		poll(NULL, 0, STEP_MS);
}

static bool links_here(const struct terminal *terminal)
{
	char target[PATH_MAX] = "";

	return readlink(terminal->link, target, sizeof(target) - 1) > 0 &&
	       strcmp(target, terminal->path) == 0;
}

static void terminal_close(void *self)
{
	struct terminal *terminal = self;
	struct error ignored;

	peer_flush(&terminal->peer, &ignored);
	if (terminal->slave_fd >= 0) {
		let_user_catch_up(terminal);
		close(terminal->slave_fd);
	}
	if (terminal->has_link && links_here(terminal))
		unlink(terminal->link);
	if (terminal->restores_modes)
		tcsetattr(terminal->peer.fd, TCSADRAIN, &terminal->modes);
	peer_close(&terminal->peer);
	if (terminal->xterm)
		xterm_stop(terminal->xterm);
	free(terminal);
}

static struct terminal *create(const struct channel_context *context, struct error *err)
{
	struct terminal *terminal = calloc_or_fail(sizeof(*terminal), err);

	if (!terminal)
		return NULL;
	terminal->peer = peer_start(-1, context);
	terminal->reporter = context->reporter;
	terminal->slave_fd = -1;
	return terminal;
}

static struct channel *finish(struct terminal *terminal, struct error *err)
{
	static const struct channel_callbacks callbacks = {
		.read = terminal_read,
		.write = terminal_write,
		.input_fd = terminal_input_fd,
		.start = terminal_start,
		.flush = terminal_flush,
		.close = terminal_close,
	};

	return channel_from_callbacks(&callbacks, terminal, err);
}

static struct channel *fall_back(struct terminal *terminal, const char *type,
				 const struct error *why, const struct channel_context *context,
				 struct error *err)
{
	terminal_close(terminal);
	return fall_back_on_console(type, why->message, context, err);
}

enum { TERMINAL_FLAGS = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC };

/* Leaves the master in `peer` and the slave in `slave_fd`. */
static bool make_pty(struct terminal *terminal, tcflag_t output_modes, struct error *why)
{
	int master = terminal->peer.fd = posix_openpt(TERMINAL_FLAGS);
	struct termios modes;

	if (master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0 &&
	    ptsname_r(master, terminal->path, sizeof(terminal->path)) == 0)
		terminal->slave_fd = open(terminal->path, TERMINAL_FLAGS);
	if (terminal->slave_fd < 0 || tcgetattr(terminal->slave_fd, &modes) != 0)
		return fail(why, "cannot make a pseudo-terminal: %s", strerror(errno));
	cfmakeraw(&modes);
	modes.c_oflag |= output_modes;
	tcsetattr(terminal->slave_fd, TCSANOW, &modes);
	return true;
}

/* Replaces an existing link only if it points into /dev/pts, as one left by a killed run does. */
static bool make_link(struct terminal *terminal, const char *name, const char *origin,
		      struct error *err)
{
	char target[PATH_MAX] = "";

	snprintf(terminal->link, sizeof(terminal->link), "%s", name);
	if (readlink(name, target, sizeof(target) - 1) > 0 && strncmp(target, "/dev/pts/", 9) == 0)
		unlink(name);
	terminal->has_link = symlink(terminal->path, name) == 0;
	return terminal->has_link ||
	       fail(err, "%s: cannot make the link %s: %s", origin, name, strerror(errno));
}

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

struct channel *open_pty_channel(const char *arguments, const struct channel_context *context,
				 struct error *err)
{
	struct terminal *terminal = create(context, err);
	struct error why;

	if (!terminal)
		return NULL;
	terminal->peer.may_be_unread = true;
	if (!make_pty(terminal, 0, &why))
		return fall_back(terminal, "pty", &why, context, err);
	if (!arguments[0] ||
	    make_link(terminal, after_prefix(arguments, "link="), context->origin, err))
		return finish(terminal, err);
	terminal_close(terminal);
	return NULL;
}

struct channel *open_xterm_channel(const char *arguments, const struct channel_context *context,
				   struct error *err)
{
	struct terminal *terminal = create(context, err);
	struct error why;
	int master;

	if (!terminal)
		return NULL;
	if (!make_pty(terminal, OPOST | ONLCR, &why))
		return fall_back(terminal, "xterm", &why, context, err);
	master = terminal->peer.fd;
	terminal->peer.fd = terminal->slave_fd;
	terminal->slave_fd = -1;
	terminal->xterm = xterm_start(arguments, master, &terminal->peer, &why);
	return terminal->xterm ? finish(terminal, err)
			       : fall_back(terminal, "xterm", &why, context, err);
}

static bool parse_baud(const char *text, speed_t *speed)
{
	static const struct {
		const char *text;
		speed_t speed;
	} rates[] = {
		{ "50", B50 },	       { "300", B300 },	      { "600", B600 },
		{ "1200", B1200 },     { "2400", B2400 },     { "4800", B4800 },
		{ "9600", B9600 },     { "19200", B19200 },   { "38400", B38400 },
		{ "57600", B57600 },   { "115200", B115200 }, { "230400", B230400 },
		{ "460800", B460800 }, { "921600", B921600 },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(rates); i++) {
		if (strcmp(text, rates[i].text) == 0) {
			*speed = rates[i].speed;
			return true;
		}
	}
	return false;
}

static bool parse_tty(const char *arguments, char path[PATH_MAX], speed_t *speed)
{
	char copy[PATH_MAX];
	char *rest = copy;

	snprintf(copy, sizeof(copy), "%s", arguments);
	snprintf(path, PATH_MAX, "/dev/ttyS0");
	*speed = B19200;
	for (const char *item; (item = strsep(&rest, ","));) {
		if (after_prefix(item, "baud=") != item) {
			if (!parse_baud(after_prefix(item, "baud="), speed))
				return false;
		} else if (strchr(after_prefix(item, "device="), '=')) {
			return false;
		} else if (item[0]) {
			snprintf(path, PATH_MAX, "%s", after_prefix(item, "device="));
		}
	}
	return true;
}

static bool open_port(struct terminal *terminal, speed_t speed, struct error *why)
{
	int fd = terminal->peer.fd = open(terminal->path, TERMINAL_FLAGS);
	struct termios modes;

	if (fd < 0 || tcgetattr(fd, &modes) != 0)
		return fail(why, "%s: %s", terminal->path,
			    errno == ENOTTY ? "not a terminal" : strerror(errno));
	terminal->modes = modes;
	terminal->restores_modes = true;
	cfmakeraw(&modes);
	modes.c_iflag &= ~(tcflag_t)IXOFF;
	modes.c_cflag = (modes.c_cflag & ~(tcflag_t)(CSTOPB | CRTSCTS)) | CLOCAL | CREAD;
	if (cfsetspeed(&modes, speed) != 0 || tcsetattr(fd, TCSANOW, &modes) != 0)
		return fail(why, "%s: %s", terminal->path, strerror(errno));
	return true;
}

struct channel *open_tty_channel(const char *arguments, const struct channel_context *context,
				 struct error *err)
{
	struct terminal *terminal = create(context, err);
	struct error why;
	speed_t speed;

	if (!terminal)
		return NULL;
	if (parse_tty(arguments, terminal->path, &speed))
		return open_port(terminal, speed, &why)
			       ? finish(terminal, err)
			       : fall_back(terminal, "tty", &why, context, err);
	error_set(err,
		  "%s: the channel \"tty:%s\" must have the form tty:device=PATH,baud=N, with a "
		  "standard rate from 50 to 921600",
		  context->origin, arguments);
	terminal_close(terminal);
	return NULL;
}
