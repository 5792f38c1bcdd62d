/* A keyboard behind an i8042-like controller. Keys are queued in scan code set 1. */
#include <string.h>

#include "peripheral/device.h"

enum { DATA = 0, STATUS_COMMAND = 4 };
enum { DATA_READY = 1, SYSTEM_FLAG = 4, WROTE_COMMAND = 8, UNLOCKED = 0x10 };
enum { INTERRUPTS_ON = 1, DISABLED = 0x10, MOUSE_DISABLED = 0x20, TRANSLATE = 0x40 };
enum { INITIAL_COMMAND_BYTE = 0x65, INITIAL_OUTPUT_PORT = 0xcf, INPUT_PORT = 0x80 };

enum controller_command {
	READ_COMMAND_BYTE = 0x20,
	WRITE_COMMAND_BYTE = 0x60,
	DISABLE_MOUSE = 0xa7,
	ENABLE_MOUSE = 0xa8,
	MOUSE_TEST = 0xa9,
	SELF_TEST = 0xaa,
	INTERFACE_TEST = 0xab,
	DISABLE_INTERFACE = 0xad,
	ENABLE_INTERFACE = 0xae,
	READ_INPUT_PORT = 0xc0,
	READ_OUTPUT_PORT = 0xd0,
	WRITE_OUTPUT_PORT = 0xd1,
	WRITE_OUTPUT_BUFFER = 0xd2,
	WRITE_MOUSE_BUFFER = 0xd3,
	WRITE_TO_MOUSE = 0xd4,
};

enum keyboard_command {
	SET_LEDS = 0xed,
	ECHO = 0xee,
	SELECT_CODE_SET = 0xf0,
	READ_ID = 0xf2,
	SET_REPEAT_RATE = 0xf3,
	ENABLE_SCANNING = 0xf4,
	DISABLE_SCANNING = 0xf5,
	SET_DEFAULTS = 0xf6,
	RESEND = 0xfe, /* also the answer to what is not understood */
	RESET = 0xff,
};

enum { FIRST_ID_BYTE = 0xab, SET_2_RELEASE = 0xf0 };
enum { CONTROLLER_IS_GOOD = 0x55, KEYBOARD_IS_GOOD = 0xaa, ACKNOWLEDGE = 0xfa };
enum { LEFT_SHIFT = 0x2a, RELEASE = 0x80, MAX_CODES_A_CHARACTER = 4 };
enum { QUEUE_SIZE = 256, MAX_REPLIES = 2, STEPS_A_SECOND = 1200 };

struct keyboard {
	struct device dev;
	uint64_t step_cycles;
	uint8_t command_byte;
	uint8_t output_port;
	bool expects_command_byte, wrote_command;
	/* A command whose argument is still to come, or 0. */
	uint8_t controller_awaits, keyboard_awaits;
	bool scanning_off, uses_set_1;
	bool owes_id;	    /* the ID's last byte follows the replies */
	bool began_release; /* SET_2_RELEASE has been read for the first code of the queue */
	bool after_cr;	    /* the last character typed was a carriage return */
	uint8_t last_read;
	uint8_t replies[MAX_REPLIES], reply_count; /* the last is read first */
	uint8_t queue[QUEUE_SIZE], first;	   /* a ring of codes in set 1 */
	uint32_t queued;
	struct event step;
};

static const struct device_register keyboard_registers[] = {
	{ "DATA", DATA, 0, 0, NULL },
	{ "STATUS", STATUS_COMMAND, UNLOCKED | SYSTEM_FLAG, 0,
	  BIT_FIELDS({ "OBF", 0, 1 }, { "SYS", 2, 1 }, { "A2", 3, 1 }, { "UNLOCKED", 4, 1 }) },
	{ .name = NULL },
};

static bool is_disabled(const struct keyboard *keyboard)
{
	return keyboard->command_byte & DISABLED || keyboard->scanning_off;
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
	if (!keyboard->dev.channel || keyboard->queued > QUEUE_SIZE - MAX_CODES_A_CHARACTER)
		return NULL;
	return channel_peek(keyboard->dev.channel, 1);
}

static void schedule_step(struct keyboard *keyboard)
{
	uint64_t phase = keyboard->dev.wiring->clock->now % keyboard->step_cycles;

	device_wake_after(&keyboard->dev, &keyboard->step, keyboard->step_cycles - phase);
}

/*
 * Call after every change of state. Typing a character and raising the interrupt line wait for the
 * next step, which comes STEPS_A_SECOND times a second.
 */
static void update(void *self)
{
	struct keyboard *keyboard = self;

	if (!wants_interrupt(keyboard))
		device_set_irq(&keyboard->dev, false);
	if (!keyboard->step.scheduled &&
	    (wants_interrupt(keyboard) != keyboard->dev.irq.raised || next_character(keyboard)))
		schedule_step(keyboard);
}

static void enqueue(struct keyboard *keyboard, uint8_t code)
{
	keyboard->queue[(keyboard->first + keyboard->queued++) % QUEUE_SIZE] = code;
}

/*
 * Queues the codes that type a character. The two strings give the keys of a US keyboard from code
 * 1 on, without and with shift; \1 stands for a key that gives no character.
 */
static void type_character(struct keyboard *keyboard, char character)
{
	static const char plain[] = "\0331234567890-=\b\tqwertyuiop[]\n\1asdfghjkl;'`\1\\zxcvbnm,./"
				    "\1\1\1 ";
	static const char shifted[] =
		"\1!@#$%^&*()_+\1\1QWERTYUIOP{}\1\1ASDFGHJKL:\"~\1|ZXCVBNM<>?";
	const char *layer = strchr(plain, character) ? plain : shifted;
	const char *key = strchr(layer, character);

	if (!key || character <= '\1') {
		device_warn(
			&keyboard->dev,
			"the text has a character that a US keyboard lacks, which is not typed");
		return;
	}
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
		/* A raw terminal ends a line with CR, and a file may with CR LF. */
		if (*character != '\n' || !keyboard->after_cr)
			type_character(keyboard, (char)(*character == '\r' ? '\n' : *character));
		keyboard->after_cr = *character == '\r';
		channel_consume(keyboard->dev.channel, 1);
	}
	device_set_irq(&keyboard->dev, wants_interrupt(keyboard));
	update(keyboard);
}

static bool keyboard_offer(void *self, uint8_t code)
{
	struct keyboard *keyboard = self;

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
	keyboard->owes_id = false;
}

static void acknowledge_and_reply(struct keyboard *keyboard, uint8_t byte)
{
	reply(keyboard, byte);
	keyboard->replies[keyboard->reply_count++] = ACKNOWLEDGE;
}

static void set_command_bit(struct keyboard *keyboard, uint8_t bit, bool value)
{
	keyboard->command_byte = (keyboard->command_byte & ~bit) | (value ? bit : 0);
}

static void command_controller(struct keyboard *keyboard, uint8_t command)
{
	keyboard->expects_command_byte = command == WRITE_COMMAND_BYTE;
	keyboard->controller_awaits =
		command >= WRITE_OUTPUT_PORT && command <= WRITE_TO_MOUSE ? command : 0;
	if (command == READ_COMMAND_BYTE)
		reply(keyboard, keyboard->command_byte);
	else if (command == SELF_TEST)
		reply(keyboard, CONTROLLER_IS_GOOD);
	else if (command == INTERFACE_TEST ||
		 (command == MOUSE_TEST && !device_follows_or1ksim(&keyboard->dev)))
		reply(keyboard, 0);
	else if (command == DISABLE_INTERFACE || command == ENABLE_INTERFACE)
		set_command_bit(keyboard, DISABLED, command == DISABLE_INTERFACE);
	else if (device_follows_or1ksim(&keyboard->dev))
		return;
	else if (command == DISABLE_MOUSE || command == ENABLE_MOUSE)
		set_command_bit(keyboard, MOUSE_DISABLED, command == DISABLE_MOUSE);
	else if (command == READ_INPUT_PORT || command == READ_OUTPUT_PORT)
		reply(keyboard, command == READ_INPUT_PORT ? INPUT_PORT : keyboard->output_port);
}

/* The controller translates the number of the set as if it were a key. Set 3 is refused. */
static void select_code_set(struct keyboard *keyboard, uint8_t set)
{
	if (!set && keyboard->command_byte & TRANSLATE)
		acknowledge_and_reply(keyboard, keyboard->uses_set_1 ? 0x43 : 0x41);
	else if (!set)
		acknowledge_and_reply(keyboard, keyboard->uses_set_1 ? 1 : 2);
	else if (set <= 2)
		keyboard->uses_set_1 = set == 1;
	else
		reply(keyboard, RESEND);
}

/* Any byte for the keyboard enables the interface. A command may take the place of an argument. */
static void command_keyboard(struct keyboard *keyboard, uint8_t byte)
{
	uint8_t awaited = byte < SET_LEDS ? keyboard->keyboard_awaits : 0;

	set_command_bit(keyboard, DISABLED, false);
	keyboard->keyboard_awaits = 0;
	reply(keyboard, ACKNOWLEDGE);
	switch (byte) {
	case SET_LEDS:
	case SELECT_CODE_SET:
	case SET_REPEAT_RATE:
		keyboard->keyboard_awaits = byte;
		break;
	case ECHO:
	case RESEND:
		reply(keyboard, byte == ECHO ? ECHO : keyboard->last_read);
		break;
	case READ_ID:
		acknowledge_and_reply(keyboard, FIRST_ID_BYTE);
		keyboard->owes_id = true;
		break;
	case ENABLE_SCANNING:
	case DISABLE_SCANNING:
	case SET_DEFAULTS:
		keyboard->scanning_off = byte == DISABLE_SCANNING;
		break;
	case RESET:
		keyboard->scanning_off = keyboard->uses_set_1 = false;
		acknowledge_and_reply(keyboard, KEYBOARD_IS_GOOD);
		break;
	default:
		if (awaited == SELECT_CODE_SET)
			select_code_set(keyboard, byte);
		else if (!awaited && byte < SET_DEFAULTS)
			reply(keyboard, RESEND);
	}
}

/* There is no mouse, so what is meant for it goes nowhere. */
static void write_data(struct keyboard *keyboard, uint8_t byte)
{
	if (keyboard->expects_command_byte)
		keyboard->command_byte = byte;
	else if (keyboard->controller_awaits == WRITE_OUTPUT_PORT)
		keyboard->output_port = byte;
	else if (keyboard->controller_awaits == WRITE_OUTPUT_BUFFER)
		reply(keyboard, byte);
	else if (!keyboard->controller_awaits)
		command_keyboard(keyboard, byte);
}

/* or1ksim acknowledges even the command byte, and has one switch for scanning and the interface. */
static void write_data_as_or1ksim(struct keyboard *keyboard, uint8_t byte)
{
	reply(keyboard, ACKNOWLEDGE);
	if (keyboard->expects_command_byte)
		keyboard->command_byte = byte;
	else if (byte == ECHO)
		reply(keyboard, ECHO);
	else if (byte == RESET)
		acknowledge_and_reply(keyboard, KEYBOARD_IS_GOOD);
	else if (byte == DISABLE_SCANNING || byte == ENABLE_SCANNING)
		set_command_bit(keyboard, DISABLED, byte == DISABLE_SCANNING);
}

/* The next byte of the queue's first code. The guest sees set 2 if translation is off. */
static uint8_t next_scan_byte(const struct keyboard *keyboard)
{
	static const uint8_t set_2[] = {
		0x00, 0x76, 0x16, 0x1e, 0x26, 0x25, 0x2e, 0x36, 0x3d, 0x3e, 0x46, 0x45, 0x4e, 0x55,
		0x66, 0x0d, 0x15, 0x1d, 0x24, 0x2d, 0x2c, 0x35, 0x3c, 0x43, 0x44, 0x4d, 0x54, 0x5b,
		0x5a, 0x14, 0x1c, 0x1b, 0x23, 0x2b, 0x34, 0x33, 0x3b, 0x42, 0x4b, 0x4c, 0x52, 0x0e,
		0x12, 0x5d, 0x1a, 0x22, 0x21, 0x2a, 0x32, 0x31, 0x3a, 0x41, 0x49, 0x4a, 0x59, 0x7c,
		0x11, 0x29, 0x58, 0x05, 0x06, 0x04, 0x0c, 0x03, 0x0b, 0x83, 0x0a, 0x01, 0x09, 0x77,
		0x7e, 0x6c, 0x75, 0x7d, 0x7b, 0x6b, 0x73, 0x74, 0x79, 0x69, 0x72, 0x7a, 0x70, 0x71,
		0x84, 0x60, 0x61, 0x78, 0x07, 0x0f, 0x17, 0x1f, 0x27, 0x2f,
	};
	uint8_t code = keyboard->queue[keyboard->first];
	size_t key = code & ~RELEASE;

	/* The prefixes 0xe0 and 0xe1 lie beyond the table, and are the same in both sets. */
	if (device_follows_or1ksim(&keyboard->dev) || keyboard->command_byte & TRANSLATE ||
	    keyboard->uses_set_1 || key >= sizeof(set_2))
		return code;
	return code & RELEASE && !keyboard->began_release ? SET_2_RELEASE : set_2[key];
}

static uint32_t keyboard_peek(const void *self, uint32_t offset, enum width width)
{
	const struct keyboard *keyboard = self;

	(void)width;
	if (offset == STATUS_COMMAND)
		return (has_data(keyboard) ? DATA_READY : 0) |
		       (keyboard->command_byte & SYSTEM_FLAG) |
		       (keyboard->wrote_command ? WROTE_COMMAND : 0) | UNLOCKED;
	if (offset != DATA || !has_data(keyboard))
		return 0;
	return keyboard->reply_count ? keyboard->replies[keyboard->reply_count - 1]
				     : next_scan_byte(keyboard);
}

static void consume(struct keyboard *keyboard, uint8_t byte)
{
	keyboard->last_read = byte;
	if (keyboard->reply_count) {
		if (!--keyboard->reply_count && keyboard->owes_id)
			reply(keyboard, keyboard->command_byte & TRANSLATE ? 0x41 : 0x83);
		return;
	}
	keyboard->began_release = byte == SET_2_RELEASE && byte != keyboard->queue[keyboard->first];
	if (!keyboard->began_release) {
		keyboard->first++;
		keyboard->queued--;
	}
}

static uint32_t keyboard_read(void *self, uint32_t offset, enum width width)
{
	struct keyboard *keyboard = self;
	uint32_t value = keyboard_peek(keyboard, offset, width);

	if (offset != DATA)
		return value;
	if (has_data(keyboard))
		consume(keyboard, (uint8_t)value);
	device_set_irq(&keyboard->dev, false);
	update(keyboard);
	return value;
}

static void keyboard_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct keyboard *keyboard = self;

	(void)width;
	if (offset == STATUS_COMMAND) {
		command_controller(keyboard, (uint8_t)value);
		keyboard->wrote_command = !device_follows_or1ksim(&keyboard->dev);
	} else if (offset == DATA) {
		if (device_follows_or1ksim(&keyboard->dev))
			write_data_as_or1ksim(keyboard, (uint8_t)value);
		else
			write_data(keyboard, (uint8_t)value);
		keyboard->expects_command_byte = keyboard->wrote_command = false;
		keyboard->controller_awaits = 0;
	}
	update(keyboard);
}

static bool keyboard_interrupts_on_input(const void *self)
{
	const struct keyboard *keyboard = self;

	return keyboard->command_byte & INTERRUPTS_ON && !is_disabled(keyboard) &&
	       !keyboard->dev.irq.raised;
}

/* Existing configurations enable a keyboard whose rxfile is missing, so that is no error. */
static void open_rxfile(struct device *device, const struct section *section)
{
	const struct channel_context context = device_channel_context(device, "rxfile");
	struct error why;

	device->channel = channel_open_appending(section_text(section, "rxfile", "kbd_in"), NULL,
						 &context, &why);
	if (!device->channel && section_sets(section, "rxfile"))
		report_warning(&context.reporter, "%s; no text will be typed", why.message);
}

static bool keyboard_open(void *self, const struct section *section, struct error *err)
{
	struct keyboard *keyboard = self;
	struct device *device = self;

	keyboard->command_byte = INITIAL_COMMAND_BYTE;
	keyboard->output_port = INITIAL_OUTPUT_PORT;
	keyboard->step_cycles = device_period(device, STEPS_A_SECOND);
	keyboard->step = (struct event){ .fire = take_step, .self = keyboard };
	if (!section_sets(section, "channel"))
		open_rxfile(device, section);
	else if (!device_open_channel(device, "", err))
		return false;
	if (device->channel)
		schedule_step(keyboard);
	return true;
}

static const struct field keyboard_saved[] = {
	FIELD(struct keyboard, command_byte),
	FLAG_FIELD(struct keyboard, expects_command_byte),
	FIELD(struct keyboard, output_port),
	FIELD(struct keyboard, controller_awaits),
	FIELD(struct keyboard, keyboard_awaits),
	FIELD(struct keyboard, last_read),
	FLAG_FIELD(struct keyboard, wrote_command),
	FLAG_FIELD(struct keyboard, scanning_off),
	FLAG_FIELD(struct keyboard, uses_set_1),
	FLAG_FIELD(struct keyboard, owes_id),
	FLAG_FIELD(struct keyboard, began_release),
	FLAG_FIELD(struct keyboard, after_cr),
	ARRAY_FIELD(struct keyboard, replies),
	BOUNDED_FIELD(struct keyboard, reply_count, MAX_REPLIES),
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
	.roles = DEVICE_KEYBOARD,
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
	.offer_key = keyboard_offer,
	.take_input = update,
	.interrupts_on_input = keyboard_interrupts_on_input,
};
