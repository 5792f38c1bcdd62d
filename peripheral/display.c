#include "peripheral/display.h"

#include <stdlib.h>

enum { FRAMES_A_SECOND = 50 };

const char *const display_choices[] = { "auto", "window", "files", "none", NULL };

static struct device *find_keyboard(const struct bus *bus)
{
	for (const struct region *at = bus->regions; at < bus->regions + bus->region_count; at++)
		if (at->self && device_has_role(at->self, DEVICE_KEYBOARD))
			return at->self;
	return NULL;
}

bool display_open(struct display *display, const char *default_prefix, struct error *err)
{
	struct device *device = &display->dev;
	const struct section *section = device->section;
	enum screen_choice choice = (enum screen_choice)section_number(section, "display");
	const struct screen_setup setup = {
		.choice = choice,
		.name = device->type->section.name,
		.origin = section->origin,
		.prefix = section_text(section, "txfile", default_prefix),
		.files_too = choice == SCREEN_AUTO && section_sets(section, "txfile"),
		.reporter = device->wiring->reporter,
		.files = device->wiring->files,
	};

	display->frame_cycles = section_u32(section, "refresh_rate");
	if (!display->frame_cycles)
		display->frame_cycles = device_period(device, FRAMES_A_SECOND);
	display->keyboard = find_keyboard(device->wiring->bus);
	if (display->keyboard)
		device->input_irq = &display->keyboard->irq;
	device->channel = screen_open(&setup, err);
	return device->channel != NULL;
}

void display_close(void *self)
{
	free(((struct display *)self)->picture);
}

struct picture *display_begin(struct display *display, uint32_t width, uint32_t height,
			      enum pixel_format format)
{
	const struct picture head = { .width = width, .height = height, .format = format };
	size_t size = sizeof(head) + picture_pixel_bytes(&head);

	if (size > display->room) {
		struct picture *larger = realloc(display->picture, size);

		if (!larger) {
			device_warn(&display->dev, "there is too little memory for a frame");
			return NULL;
		}
		display->picture = larger;
		display->room = size;
	}
	*display->picture = head;
	return display->picture;
}

void display_show(struct display *display)
{
	channel_write(display->dev.channel, display->picture,
		      sizeof(*display->picture) + picture_pixel_bytes(display->picture));
}

void display_take_input(void *self)
{
	const struct display *display = self;
	const uint8_t *code;

	while ((code = channel_peek(display->dev.channel, 1)) &&
	       (!display->keyboard || display->keyboard->type->offer_key(display->keyboard, *code)))
		channel_consume(display->dev.channel, 1);
}

bool display_interrupts_on_input(const void *self)
{
	const struct device *keyboard = ((const struct display *)self)->keyboard;

	return keyboard && keyboard->type->interrupts_on_input(keyboard);
}
