#include "peripheral/host/screen/window.h"

#ifdef HAVE_SDL2

#include <SDL2/SDL.h>
#include <stdlib.h>
#include <string.h>

#include "peripheral/host/screen/scan_codes.h"
#include "support/host/shared_library.h"

/* clang-format off */
#define SDL_FUNCTIONS(X) \
	X(ConvertPixels) X(CreateWindow) X(DestroyWindow) X(GetCurrentVideoDriver) X(GetError) \
	X(GetWindowData) X(GetWindowFromID) X(GetWindowSurface) X(InitSubSystem) X(PollEvent) \
	X(QuitSubSystem) X(SetHint) X(SetWindowData) X(SetWindowSize) X(UpdateWindowSurface)
#define MEMBER(name) __typeof__(SDL_##name) *(name);
#define NAME(name) LIBRARY_NAME(SDL_##name)
/* clang-format on */

struct sdl {
	SDL_FUNCTIONS(MEMBER)
};

struct window {
	struct sdl sdl;
	SDL_Window *handle;
	uint32_t width, height;
	struct window_events events;
	uint8_t keys[256];
	size_t key_count;
};

static const char owner_key[] = "orrery";

/* Without a display SDL falls back on a driver that shows nothing, which is refused here. */
static bool create(struct window *window, const char *title, struct error *err)
{
	const struct sdl *sdl = &window->sdl;
	const char *driver = sdl->GetCurrentVideoDriver();

	if (strcmp(driver, "offscreen") == 0 || strcmp(driver, "dummy") == 0)
		return fail(err, "SDL2 finds no display");
	/* X11 can show plain pixels, so there is no need to load OpenGL. */
	if (strcmp(driver, "x11") == 0)
		sdl->SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
	window->handle = sdl->CreateWindow(title, SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
					   (int)window->width, (int)window->height, 0);
	if (!window->handle)
		return fail(err, "SDL2: %s", sdl->GetError());
	sdl->SetWindowData(window->handle, owner_key, window);
	return true;
}

static bool start(struct window *window, const char *title, struct error *err)
{
	const struct sdl *sdl = &window->sdl;

	sdl->SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
	sdl->SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
	if (sdl->InitSubSystem(SDL_INIT_VIDEO) != 0)
		return fail(err, "SDL2: %s", sdl->GetError());
	if (create(window, title, err))
		return true;
	sdl->QuitSubSystem(SDL_INIT_VIDEO);
	return false;
}

struct window *window_open(const char *title, const struct picture *first, struct error *err)
{
	struct window *window = calloc_or_fail(sizeof(*window), err);

	if (!window)
		return NULL;
	window->width = first->width;
	window->height = first->height;
	if (shared_library_load("libSDL2-2.0.so.0", SDL_FUNCTIONS(NAME), &window->sdl, err) &&
	    start(window, title, err))
		return window;
	free(window);
	return NULL;
}

void window_close(struct window *window)
{
	if (!window)
		return;
	window->sdl.DestroyWindow(window->handle);
	window->sdl.QuitSubSystem(SDL_INIT_VIDEO);
	free(window);
}

/* A window manager may have forced another size than the picture's. */
static void draw(const struct sdl *sdl, SDL_Surface *surface, const struct picture *picture)
{
	uint32_t width = (uint32_t)min_u64(picture->width, (uint64_t)surface->w);
	uint32_t *row = malloc(width * sizeof(*row));

	for (uint32_t y = 0; row && y < min_u64(picture->height, (uint64_t)surface->h); y++) {
		for (uint32_t x = 0; x < width; x++)
			row[x] = picture_colour(picture, x, y);
		sdl->ConvertPixels((int)width, 1, SDL_PIXELFORMAT_RGB888, row,
				   (int)(width * sizeof(*row)), surface->format->format,
				   (uint8_t *)surface->pixels + (size_t)y * (size_t)surface->pitch,
				   surface->pitch);
	}
	free(row);
}

void window_show(struct window *window, const struct picture *picture)
{
	const struct sdl *sdl = &window->sdl;
	SDL_Surface *surface;

	if (picture->width != window->width || picture->height != window->height)
		sdl->SetWindowSize(window->handle, (int)picture->width, (int)picture->height);
	window->width = picture->width;
	window->height = picture->height;
	surface = sdl->GetWindowSurface(window->handle);
	if (!surface)
		return;
	draw(sdl, surface, picture);
	sdl->UpdateWindowSurface(window->handle);
}

/* SDL has one event queue for all windows. An event that names no window goes to `asking`. */
static struct window *target_window(struct window *asking, uint32_t id)
{
	SDL_Window *handle = asking->sdl.GetWindowFromID(id);
	struct window *owner = handle ? asking->sdl.GetWindowData(handle, owner_key) : NULL;

	return owner ? owner : asking;
}

static void take_key(struct window *window, const SDL_KeyboardEvent *key)
{
	if (window->key_count + MAX_SCAN_CODE_BYTES <= sizeof(window->keys))
		window->key_count += scan_code_of_usage(key->keysym.scancode, key->state,
							window->keys + window->key_count);
}

static void take_window_event(struct window *window, uint8_t event)
{
	window->events.closed |= event == SDL_WINDOWEVENT_CLOSE;
	window->events.exposed |=
		event == SDL_WINDOWEVENT_EXPOSED || event == SDL_WINDOWEVENT_SIZE_CHANGED;
}

struct window_events window_poll(struct window *window)
{
	struct window_events events;
	SDL_Event event;

	while (window->sdl.PollEvent(&event)) {
		if (event.type == SDL_KEYDOWN || event.type == SDL_KEYUP)
			take_key(target_window(window, event.key.windowID), &event.key);
		else if (event.type == SDL_WINDOWEVENT)
			take_window_event(target_window(window, event.window.windowID),
					  event.window.event);
	}
	events = window->events;
	window->events.exposed = false;
	return events;
}

size_t window_take_keys(struct window *window, uint8_t *codes, size_t size)
{
	size = min_u64(size, window->key_count);
	memcpy(codes, window->keys, size);
	window->key_count -= size;
	memmove(window->keys, window->keys + size, window->key_count);
	return size;
}

#else

struct window *window_open(const char *title, const struct picture *first, struct error *err)
{
	(void)title, (void)first;
	error_set(err, "this Orrery was built without SDL2");
	return NULL;
}

/* Without SDL2 no window opens, so the other functions have nothing to do. */
void window_close(struct window *window)
{
	(void)window;
}

void window_show(struct window *window, const struct picture *picture)
{
	(void)window, (void)picture;
}

struct window_events window_poll(struct window *window)
{
	(void)window;
	return (struct window_events){ 0 };
}

size_t window_take_keys(struct window *window, uint8_t *codes, size_t size)
{
	(void)window, (void)codes, (void)size;
	return 0;
}

#endif
