#include "peripheral/keyboard.h"

#include <string.h>

#include "peripheral/registers.h"

enum { DATA = 0, STATUS_COMMAND = 4 };
enum { DATA_READY = 1, SYSTEM_FLAG = 4, UNLOCKED = 0x10 };
enum { INTERRUPTS_ON = 1, DISABLED = 0x10, INITIAL_COMMAND_BYTE = 0x65 };

enum controller_command {
	READ_COMMAND_BYTE = 0x20,
	WRITE_COMMAND_BYTE = 0x60,
	SELF_TEST = 0xaa,
	INTERFACE_TEST = 0xab,
	DISABLE_INTERFACE = 0xad,
	ENABLE_INTERFACE = 0xae,
};

enum { ECHO = 0xee, ENABLE_SCANNING = 0xf4, DISABLE_SCANNING = 0xf5, RESET = 0xff };
enum { CONTROLLER_IS_GOOD = 0x55, KEYBOARD_IS_GOOD = 0xaa, ACKNOWLEDGE = 0xfa };
enum { LEFT_SHIFT = 0x2a, RELEASE = 0x80, MOST_CODES_A_CHARACTER = 4 };
enum { QUEUE_SIZE = 256, MOST_REPLIES = 2, STEPS_A_SECOND = 1200 };

struct keyboard {
	struct device dev;
	uint64_t step_cycles;
	uint8_t command_byte;
	bool expects_command_byte;
	uint8_t replies[MOST_REPLIES], reply_count; /* the last is read first */
	uint8_t queue[QUEUE_SIZE], first;
	uint32_t queued;
	struct event step;
};

static const struct device_register keyboard_registers[] = {
	{ "DATA", DATA, 0, 0, NULL },
	{ "STATUS", STATUS_COMMAND, UNLOCKED | SYSTEM_FLAG, 0,
	  BIT_FIELDS({ "OBF", 0, 1 }, { "SYS", 2, 1 }, { "UNLOCKED", 4, 1 }) },
	{ .name = NULL },
};

static bool is_disabled(const struct keyboard *keyboard)
{
	return keyboard->command_byte & DISABLED;
}

/* A disabled keyboard keeps its codes for later, but still answers commands. */
static bool has_data(const struct keyboard *keyboard)
{
	return keyboard->reply_count || (keyboard->queued && !is_disabled(keyboard));
}

static bool wants_interrupt(const struct keyboard *keyboard)
{
	return has_data(keyboard) && keyboard->command_byte & INTERRUPTS_ON;
}

/* Text waits for room in the queue, so none is lost to a slow guest. */
static const uint8_t *next_character(const struct keyboard *keyboard)
{
	if (!keyboard->dev.channel || keyboard->queued > QUEUE_SIZE - MOST_CODES_A_CHARACTER)
		return NULL;
	return channel_peek(keyboard->dev.channel, 1);
}

static void schedule_step(struct keyboard *keyboard)
{
	uint64_t phase = keyboard->dev.wiring.clock->now % keyboard->step_cycles;

	device_wake_after(&keyboard->dev, &keyboard->step, keyboard->step_cycles - phase);
}

/* Follows every change of state. */
static void update(void *self)
{
	struct keyboard *keyboard = self;

	if (!wants_interrupt(keyboard))
		device_set_irq(&keyboard->dev, false);
	if (!keyboard->step.scheduled &&
	    (wants_interrupt(keyboard) != keyboard->dev.raised || next_character(keyboard)))
		schedule_step(keyboard);
}

static void enqueue(struct keyboard *keyboard, uint8_t code)
{
	keyboard->queue[(keyboard->first + keyboard->queued++) % QUEUE_SIZE] = code;
}

/* The keys of a US keyboard from code 1 on, without and with shift. \1 gives no character. */
static void type_character(struct keyboard *keyboard, char character)
{
	static const char plain[] = "\0331234567890-=\b\tqwertyuiop[]\n\1asdfghjkl;'`\1\\zxcvbnm,./"
				    "\1\1\1 ";
	static const char shifted[] =
		"\1!@#$%^&*()_+\1\1QWERTYUIOP{}\1\1ASDFGHJKL:\"~\1|ZXCVBNM<>?";
	const char *layer = strchr(plain, character) ? plain : shifted;
	const char *key = strchr(layer, character);

	if (!key || character <= '\1')
		return;
	if (layer == shifted)
		enqueue(keyboard, LEFT_SHIFT);
	enqueue(keyboard, (uint8_t)(key - layer + 1));
	enqueue(keyboard, (uint8_t)(key - layer + 1) | RELEASE);
	if (layer == shifted)
		enqueue(keyboard, LEFT_SHIFT | RELEASE);
}

static void take_step(void *self)
{
	struct keyboard *keyboard = self;
	const uint8_t *character = next_character(keyboard);

	if (character) {
		type_character(keyboard, (char)*character);
		channel_consume(keyboard->dev.channel, 1);
	}
	device_set_irq(&keyboard->dev, wants_interrupt(keyboard));
	update(keyboard);
}

bool keyboard_offer(struct device *device, uint8_t code)
{
	struct keyboard *keyboard = (struct keyboard *)device;

	if (keyboard->queued == QUEUE_SIZE)
		return false;
	enqueue(keyboard, code);
	update(keyboard);
	return true;
}

static void reply(struct keyboard *keyboard, uint8_t byte)
{
	keyboard->replies[0] = byte;
	keyboard->reply_count = 1;
}

static void set_disabled(struct keyboard *keyboard, bool disabled)
{
	keyboard->command_byte = (keyboard->command_byte & ~DISABLED) | (disabled ? DISABLED : 0);
}

static void command_controller(struct keyboard *keyboard, uint8_t command)
{
	keyboard->expects_command_byte = command == WRITE_COMMAND_BYTE;
	if (command == READ_COMMAND_BYTE)
		reply(keyboard, keyboard->command_byte);
	else if (command == SELF_TEST)
		reply(keyboard, CONTROLLER_IS_GOOD);
	else if (command == INTERFACE_TEST)
		reply(keyboard, 0);
	else if (command == DISABLE_INTERFACE || command == ENABLE_INTERFACE)
		set_disabled(keyboard, command == DISABLE_INTERFACE);
}

static void write_data(struct keyboard *keyboard, uint8_t byte)
{
	reply(keyboard, ACKNOWLEDGE);
	if (keyboard->expects_command_byte) {
		keyboard->command_byte = byte;
	} else if (byte == ECHO) {
		reply(keyboard, ECHO);
	} else if (byte == RESET) {
		reply(keyboard, KEYBOARD_IS_GOOD);
		keyboard->replies[keyboard->reply_count++] = ACKNOWLEDGE;
	} else if (byte == DISABLE_SCANNING || byte == ENABLE_SCANNING) {
		set_disabled(keyboard, byte == DISABLE_SCANNING);
	}
	keyboard->expects_command_byte = false;
}

static uint32_t keyboard_peek(const void *self, uint32_t offset, enum width width)
{
	const struct keyboard *keyboard = self;

	(void)width;
	if (offset == STATUS_COMMAND)
		return (has_data(keyboard) ? DATA_READY : 0) |
		       (keyboard->command_byte & SYSTEM_FLAG) | UNLOCKED;
	if (offset != DATA || !has_data(keyboard))
		return 0;
	return keyboard->reply_count ? keyboard->replies[keyboard->reply_count - 1]
				     : keyboard->queue[keyboard->first];
}

static uint32_t keyboard_read(void *self, uint32_t offset, enum width width)
{
	struct keyboard *keyboard = self;
	uint32_t value = keyboard_peek(keyboard, offset, width);

	if (offset != DATA)
		return value;
	if (keyboard->reply_count) {
		keyboard->reply_count--;
	} else if (has_data(keyboard)) {
		keyboard->first++;
		keyboard->queued--;
	}
	device_set_irq(&keyboard->dev, false);
	update(keyboard);
	return value;
}

static void keyboard_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	(void)width;
	if (offset == DATA)
		write_data(self, (uint8_t)value);
	else if (offset == STATUS_COMMAND)
		command_controller(self, (uint8_t)value);
	update(self);
}

struct device *keyboard_find(const struct bus *bus)
{
	for (uint32_t i = 0; i < bus->region_count; i++)
		if (bus->regions[i].read == keyboard_read)
			return bus->regions[i].self;
	return NULL;
}

static bool keyboard_interrupts_on_input(const void *self)
{
	const struct keyboard *keyboard = self;

	return keyboard->command_byte & INTERRUPTS_ON && !is_disabled(keyboard) &&
	       !keyboard->dev.raised;
}

/* Files in use enable a keyboard whose input does not exist, so that is no error. */
static void open_rxfile(struct device *device, const struct section *section)
{
	const struct channel_context context = device_channel_context(device, section, "rxfile");
	struct error why;

	device->channel = channel_open_appending(section_text(section, "rxfile", "kbd_in"), NULL,
						 &context, &why);
	if (!device->channel && section_names(section, "rxfile"))
		report_warning(&context.reporter, "%s; no text will be typed", why.message);
}

static bool keyboard_open(void *self, const struct section *section, struct error *err)
{
	struct keyboard *keyboard = self;
	struct device *device = self;
	const struct channel_context context = device_channel_context(device, section, "channel");

	keyboard->command_byte = INITIAL_COMMAND_BYTE;
	keyboard->step_cycles = device_cycles_between(device, STEPS_A_SECOND);
	keyboard->step = (struct event){ .fire = take_step, .self = keyboard };
	if (section_names(section, "channel")) {
		device->channel = channel_open(section_text(section, "channel", ""), &context, err);
		if (!device->channel)
			return false;
	} else {
		open_rxfile(device, section);
	}
	if (device->channel)
		schedule_step(keyboard);
	return true;
}

static const struct field keyboard_saved[] = {
	FIELD(struct keyboard, command_byte),
	FLAG_FIELD(struct keyboard, expects_command_byte),
	ARRAY_FIELD(struct keyboard, replies),
	BOUNDED_FIELD(struct keyboard, reply_count, MOST_REPLIES),
	ARRAY_FIELD(struct keyboard, queue),
	FIELD(struct keyboard, first),
	BOUNDED_FIELD(struct keyboard, queued, QUEUE_SIZE),
	EVENT_FIELD(struct keyboard, step),
	{ .name = NULL },
};

const struct device_type keyboard_type = {
	.section = { .name = "kbd",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS, { TEXT_KEY("rxfile") }, { TEXT_KEY("channel") }) },
	.size = sizeof(struct keyboard),
	.span = 8,
	.widths = WIDTH_8,
	.registers = keyboard_registers,
	.node = { .name = "keyboard", .compatible = NAMES("opencores,kbd") },
	.open = keyboard_open,
	.read = keyboard_read,
	.write = keyboard_write,
	.peek = keyboard_peek,
	.saved = keyboard_saved,
	.take_input = update,
	.interrupts_on_input = keyboard_interrupts_on_input,
};
