#include "peripheral/gpio.h"

#include <string.h>

#include "peripheral/registers.h"
#include "support/vapi/packet.h"

enum { IN, OUT, OE, INTE, PTRIG, AUX, CTRL, INTS, REGISTER_COUNT };
enum { EXTERNAL_CLOCK = 1, FALLING_CLOCK = 2, INTERRUPTS_ON = 4, INTERRUPTED = 8 };

/* The ids after these set the registers from OE to CTRL. */
enum { ID_PINS, ID_AUXILIARY, ID_CLOCK, ID_OE, ID_COUNT = 8 };

struct gpio {
	struct device dev;
	uint32_t registers[REGISTER_COUNT];
	uint32_t written[REGISTER_COUNT]; /* what the next clock will make of OUT to AUX */
	uint32_t pins, auxiliary;	  /* as the host drives them */
	uint32_t outputs;		  /* as it was last told */
	bool clock_level;
	struct event raise, packet_due;
};

static const struct device_register gpio_registers[] = {
	WORD_REGISTER(IN, 0, 0, NULL),
	WORD_REGISTER(OUT, 0, UINT32_MAX, NULL),
	WORD_REGISTER(OE, 0, UINT32_MAX, NULL),
	WORD_REGISTER(INTE, 0, UINT32_MAX, NULL),
	WORD_REGISTER(PTRIG, 0, UINT32_MAX, NULL),
	WORD_REGISTER(AUX, 0, UINT32_MAX, NULL),
	WORD_REGISTER(
		CTRL, 0, 0xf,
		BIT_FIELDS({ "ECLK", 0, 1 }, { "NEC", 1, 1 }, { "INTE", 2, 1 }, { "INTS", 3, 1 })),
	WORD_REGISTER(INTS, 0, UINT32_MAX, NULL),
	{ .name = NULL },
};

static bool wants_interrupt(const struct gpio *gpio)
{
	return gpio->registers[INTS] && gpio->registers[CTRL] & INTERRUPTS_ON;
}

static void raise_line(void *self)
{
	struct gpio *gpio = self;

	device_set_irq(&gpio->dev, wants_interrupt(gpio));
}

static void update_line(struct gpio *gpio)
{
	if (!wants_interrupt(gpio))
		device_set_irq(&gpio->dev, false);
	else if (!gpio->dev.raised && !gpio->raise.scheduled)
		device_wake_after(&gpio->dev, &gpio->raise, 1);
}

static void take_clock(struct gpio *gpio)
{
	uint32_t *registers = gpio->registers;
	uint32_t before = registers[IN];
	uint32_t outputs;
	uint32_t edges;

	gpio->written[OUT] &= gpio->written[OE];
	memcpy(&registers[OUT], &gpio->written[OUT], (CTRL - OUT) * sizeof(*registers));
	outputs = registers[OE] &
		  ((registers[OUT] & ~registers[AUX]) | (gpio->auxiliary & registers[AUX]));
	registers[IN] = outputs | (gpio->pins & ~registers[OE]);
	edges = (before ^ registers[IN]) & ~(registers[IN] ^ registers[PTRIG]) & registers[INTE];
	if (edges && registers[CTRL] & INTERRUPTS_ON) {
		registers[INTS] |= edges;
		registers[CTRL] |= INTERRUPTED;
	}
	if (outputs != gpio->outputs && gpio->dev.channel)
		vapi_send(gpio->dev.channel, (struct vapi_packet){ ID_PINS, outputs });
	gpio->outputs = outputs;
}

/* The system's clock comes before anything can look, so it is taken at once. */
static void settle(struct gpio *gpio)
{
	if (!(gpio->registers[CTRL] & EXTERNAL_CLOCK))
		take_clock(gpio);
	update_line(gpio);
}

static void store(struct gpio *gpio, uint32_t number, uint32_t value)
{
	uint32_t *words = number < CTRL ? gpio->written : gpio->registers;

	register_store(&words[number], &gpio_registers[number], value);
}

static void drive_clock(struct gpio *gpio, bool level)
{
	uint32_t control = gpio->registers[CTRL];

	if (level != gpio->clock_level && level == !(control & FALLING_CLOCK))
		take_clock(gpio);
	gpio->clock_level = level;
}

static void gpio_take_input(void *self)
{
	struct gpio *gpio = self;
	struct vapi_packet packet;

	if (!gpio->packet_due.scheduled && vapi_peek(gpio->dev.channel, &packet))
		device_wake_after(&gpio->dev, &gpio->packet_due, 1);
}

static void take_packet(void *self)
{
	struct gpio *gpio = self;
	struct vapi_packet packet;

	if (!gpio->dev.channel || !vapi_peek(gpio->dev.channel, &packet))
		return;
	vapi_consume(gpio->dev.channel);
	if (packet.id == ID_PINS)
		gpio->pins = packet.data;
	else if (packet.id == ID_AUXILIARY)
		gpio->auxiliary = packet.data;
	else if (packet.id == ID_CLOCK)
		drive_clock(gpio, packet.data != 0);
	else if (packet.id < ID_COUNT)
		store(gpio, OE + packet.id - ID_OE, packet.data);
	settle(gpio);
	gpio_take_input(gpio);
}

static uint32_t gpio_read(void *self, uint32_t offset, enum width width)
{
	(void)width;
	return ((const struct gpio *)self)->registers[offset / 4];
}

static void gpio_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	(void)width;
	store(self, offset / 4, value);
	settle(self);
}

/* The host can enable the interrupts too. */
static bool gpio_interrupts_on_input(const void *self)
{
	return !((const struct device *)self)->raised;
}

static bool gpio_open(void *self, const struct section *section, struct error *err)
{
	struct gpio *gpio = self;
	const struct channel_context context =
		device_channel_context(&gpio->dev, section, "channel");

	gpio->raise = (struct event){ .fire = raise_line, .self = gpio };
	gpio->packet_due = (struct event){ .fire = take_packet, .self = gpio };
	if (!section_names(section, "channel"))
		return device_open_vapi(&gpio->dev, "vapi_id", ID_COUNT, err);
	gpio->dev.channel = channel_open(section_text(section, "channel", ""), &context, err);
	return gpio->dev.channel != NULL;
}

static const struct field gpio_saved[] = {
	ARRAY_FIELD(struct gpio, registers),
	ARRAY_FIELD(struct gpio, written),
	FIELD(struct gpio, pins),
	FIELD(struct gpio, auxiliary),
	FIELD(struct gpio, outputs),
	FLAG_FIELD(struct gpio, clock_level),
	EVENT_FIELD(struct gpio, raise),
	EVENT_FIELD(struct gpio, packet_due),
	{ .name = NULL },
};

static const struct config_key gpio_keys[] = {
	DEVICE_KEYS,
	{ NUMBER_KEY("vapi_id", 0, 0, UINT32_MAX), .alias = "base_vapi_id" },
	{ TEXT_KEY("channel") },
	{ .name = NULL },
};

const struct device_type gpio_type = {
	.section = { .name = "gpio", .repetition = SECTION_ADDS, .keys = gpio_keys },
	.size = sizeof(struct gpio),
	.span = 4 * REGISTER_COUNT,
	.widths = WIDTH_32,
	.registers = gpio_registers,
	.open = gpio_open,
	.read = gpio_read,
	.write = gpio_write,
	.saved = gpio_saved,
	.take_input = gpio_take_input,
	.interrupts_on_input = gpio_interrupts_on_input,
};
