#include "peripheral/host/screen/screen.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "peripheral/host/screen/bmp.h"
#include "peripheral/host/screen/window.h"
#include "support/host/file_set.h"

/* However fast the guest's frames come, the window is served this often in real time. */
enum { TICK_NANOSECONDS = 10 * 1000 * 1000 };

struct screen {
	struct screen_setup setup;
	struct picture *last; /* NULL before the first */
	size_t last_size;
	struct window *window; /* or NULL */
	int ticks;	       /* a timer, while there is a window */
	bool to_files, needs_redraw;
	unsigned file_count;
	struct error failure; /* the first, or empty */
};

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

static bool open_window(struct screen *screen, struct error *err)
{
	const struct itimerspec period = { .it_interval.tv_nsec = TICK_NANOSECONDS,
					   .it_value.tv_nsec = 1 };
	char title[64];

	screen->ticks = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (screen->ticks < 0 || timerfd_settime(screen->ticks, 0, &period, NULL) != 0)
		return fail(err, "cannot make a timer: %m");
	snprintf(title, sizeof(title), "Orrery %s", screen->setup.name);
	screen->window = window_open(title, screen->last, err);
	return screen->window != NULL;
}

static void choose_outputs(struct screen *screen)
{
	const struct screen_setup *setup = &screen->setup;
	bool has_display = is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
	struct error why;

	if ((setup->choice == SCREEN_WINDOW || (setup->choice == SCREEN_AUTO && has_display)) &&
	    !open_window(screen, &why))
		report_warning(&setup->reporter,
			       "%s: no window for %s (%s); frames go to %sNNNN.bmp", setup->origin,
			       setup->name, why.message, setup->prefix);
	screen->to_files = !screen->window || setup->files_too;
}

/* The first frame's file stays in the run's file set, so no other run can use the same prefix. */
static void save(struct screen *screen)
{
	const struct file_use use = { "a display's frames", FILE_REPLACED, FILE_BITMAP };
	struct file_set *files = screen->setup.files;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%04u.bmp", screen->setup.prefix, screen->file_count++);
	if (file_set_write(files, path, use, bmp_write, screen->last, &screen->failure) &&
	    screen->file_count == 1)
		file_set_add(files, path, use, &screen->failure);
}

static void screen_write(void *self, const uint8_t *bytes, size_t size)
{
	struct screen *screen = self;
	bool is_first = !screen->last;
	struct picture *copy;

	if (screen->setup.choice == SCREEN_NONE || screen->failure.message[0] ||
	    (!is_first && size == screen->last_size && memcmp(bytes, screen->last, size) == 0))
		return;
	copy = realloc(screen->last, size);
	if (!copy) {
		(void)fail_no_memory(&screen->failure);
		return;
	}
	screen->last = memcpy(copy, bytes, size);
	screen->last_size = size;
	screen->needs_redraw = true;
	if (is_first)
		choose_outputs(screen);
	if (screen->to_files)
		save(screen);
}

static void serve_window(struct screen *screen)
{
	struct window_events events;
	uint64_t ticks;

	if (!screen->window || read(screen->ticks, &ticks, sizeof(ticks)) < 0)
		return;
	events = window_poll(screen->window);
	if (screen->needs_redraw || events.exposed)
		window_show(screen->window, screen->last);
	screen->needs_redraw = false;
	if (events.closed)
		error_set(&screen->failure, "the window of %s was closed", screen->setup.name);
}

static ssize_t screen_read(void *self, uint8_t *bytes, size_t size)
{
	struct screen *screen = self;

	serve_window(screen);
	return screen->window ? (ssize_t)window_take_keys(screen->window, bytes, size) : 0;
}

static int screen_input_fd(const void *self)
{
	const struct screen *screen = self;

	return screen->window ? screen->ticks : -1;
}

static bool screen_flush(void *self, struct error *err)
{
	struct screen *screen = self;

	serve_window(screen);
	return !screen->failure.message[0] || fail(err, "%s", screen->failure.message);
}

static void screen_close(void *self)
{
	struct screen *screen = self;

	window_close(screen->window);
	if (screen->ticks >= 0)
		close(screen->ticks);
	free(screen->last);
	free(screen);
}

struct channel *screen_open(const struct screen_setup *setup, struct error *err)
{
	static const struct channel_callbacks callbacks = { .read = screen_read,
							    .write = screen_write,
							    .input_fd = screen_input_fd,
							    .flush = screen_flush,
							    .close = screen_close };
	struct screen *screen = calloc_or_fail(sizeof(*screen), err);

	if (!screen)
		return NULL;
	screen->setup = *setup;
	screen->ticks = -1;
	return channel_from_callbacks(&callbacks, screen, err);
}
