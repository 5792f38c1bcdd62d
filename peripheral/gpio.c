/*
 * The OpenCores GPIO core. Packets of VAPI, or1ksim's test-bench protocol, carry its pin levels.
 *
 * gpio_top.v gives each pin its own choice of clock, in ECLK and NEC. or1ksim has one choice for
 * the whole core, in the bits of CTRL where the RTL has those for interrupts.
 */
#include <string.h>

#include "peripheral/device.h"
#include "support/host/vapi/packet.h"

enum { IN, OUT, OE, INTE, PTRIG, AUX, CTRL, INTS, COMMON_REGISTERS };
enum { ECLK = COMMON_REGISTERS, NEC, REGISTER_COUNT };
enum { INTERRUPTS_ON = 1 };
enum { OR1KSIM_EXTERNAL_CLOCK = 1, OR1KSIM_FALLING_CLOCK = 2, OR1KSIM_INTERRUPTS_ON = 4 };

/* The VAPI ids. From ID_OE on they set the registers from OE to CTRL. */
enum { ID_PINS, ID_AUXILIARY, ID_CLOCK, ID_OE, ID_COUNT = 8 };

struct gpio {
	struct device dev;
	uint32_t registers[COMMON_REGISTERS];
	uint32_t written[COMMON_REGISTERS]; /* the values of OUT to AUX after the next clock edge */
	uint32_t eclk, nec;
	uint32_t sampled;	  /* the pins at their latest edge of the external clock */
	uint32_t pins, auxiliary; /* as the host drives them */
	uint32_t outputs;	  /* as last sent to the host */
	bool clock_level;
	struct event raise, packet_due;
};

/* clang-format off */
#define REGISTERS(...) \
	WORD_REGISTER(IN, 0, 0, NULL), \
	WORD_REGISTER(OUT, 0, UINT32_MAX, NULL), \
	WORD_REGISTER(OE, 0, UINT32_MAX, NULL), \
	WORD_REGISTER(INTE, 0, UINT32_MAX, NULL), \
	WORD_REGISTER(PTRIG, 0, UINT32_MAX, NULL), \
	WORD_REGISTER(AUX, 0, UINT32_MAX, NULL), \
	WORD_REGISTER(CTRL, 0, 0xf, BIT_FIELDS(__VA_ARGS__)), \
	WORD_REGISTER(INTS, 0, UINT32_MAX, NULL)
/* clang-format on */

static const struct device_register gpio_registers[] = {
	REGISTERS({ "INTE", 0, 1 }, { "INTS", 1, 1 }),
	WORD_REGISTER(ECLK, 0, UINT32_MAX, NULL),
	WORD_REGISTER(NEC, 0, UINT32_MAX, NULL),
	{ .name = NULL },
};

static const struct device_register or1ksim_registers[] = {
	REGISTERS({ "ECLK", 0, 1 }, { "NEC", 1, 1 }, { "INTE", 2, 1 }, { "INTS", 3, 1 }),
	{ .name = NULL },
};

/* The bits of CTRL that enable interrupts. The next higher bit says that one has occurred. */
static uint32_t interrupt_enables(const struct gpio *gpio)
{
	return gpio->registers[CTRL] &
	       (OR1KSIM_INTERRUPTS_ON | (device_follows_or1ksim(&gpio->dev) ? 0 : INTERRUPTS_ON));
}

static bool has_or1ksim_bit(const struct gpio *gpio, uint32_t bit)
{
	return device_follows_or1ksim(&gpio->dev) && gpio->registers[CTRL] & bit;
}

static bool wants_interrupt(const struct gpio *gpio)
{
	return gpio->registers[INTS] && interrupt_enables(gpio);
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
	else if (!gpio->dev.irq.raised && !gpio->raise.scheduled)
		device_wake_after(&gpio->dev, &gpio->raise, 1);
}

static uint32_t pin_levels(const struct gpio *gpio, uint32_t outputs)
{
	return outputs | (gpio->pins & ~gpio->registers[OE]);
}

static void clock_edge(struct gpio *gpio)
{
	uint32_t *registers = gpio->registers;
	uint32_t before = registers[IN];
	uint32_t outputs;
	uint32_t edges;

	memcpy(&registers[OUT], &gpio->written[OUT], (CTRL - OUT) * sizeof(*registers));
	outputs = registers[OE] &
		  ((registers[OUT] & ~registers[AUX]) | (gpio->auxiliary & registers[AUX]));
	registers[IN] = (pin_levels(gpio, outputs) & ~gpio->eclk) | (gpio->sampled & gpio->eclk);
	edges = (before ^ registers[IN]) & ~(registers[IN] ^ registers[PTRIG]) & registers[INTE];
	if (interrupt_enables(gpio))
		registers[INTS] |= edges;
	if (registers[INTS])
		registers[CTRL] |= interrupt_enables(gpio) << 1;
	if (outputs != gpio->outputs && gpio->dev.channel)
		vapi_send(gpio->dev.channel, (struct vapi_packet){ ID_PINS, outputs });
	gpio->outputs = outputs;
}

/* An edge of the system clock comes before the next access, so it is applied at once. */
static void settle(struct gpio *gpio)
{
	if (!has_or1ksim_bit(gpio, OR1KSIM_EXTERNAL_CLOCK))
		clock_edge(gpio);
	update_line(gpio);
}

static void store(struct gpio *gpio, uint32_t number, uint32_t value)
{
	uint32_t *words = number < CTRL ? gpio->written : gpio->registers;

	if (number == ECLK)
		gpio->eclk = value;
	else if (number == NEC)
		gpio->nec = value;
	else
		register_store(&words[number], &gpio_registers[number], value);
}

static void drive_clock(struct gpio *gpio, bool level)
{
	uint32_t clocked = level ? ~gpio->nec : gpio->nec;

	if (level == gpio->clock_level)
		return;
	gpio->clock_level = level;
	gpio->sampled = (pin_levels(gpio, gpio->outputs) & clocked) | (gpio->sampled & ~clocked);
	if (level != has_or1ksim_bit(gpio, OR1KSIM_FALLING_CLOCK))
		clock_edge(gpio);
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
	const struct gpio *gpio = self;

	(void)width;
	if (offset / 4 < COMMON_REGISTERS)
		return gpio->registers[offset / 4];
	return offset / 4 == ECLK ? gpio->eclk : gpio->nec;
}

static void gpio_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct gpio *gpio = self;

	(void)width;
	if (offset / 4 == CTRL && !device_follows_or1ksim(&gpio->dev) &&
	    (value & (INTERRUPTS_ON | OR1KSIM_INTERRUPTS_ON)) == OR1KSIM_INTERRUPTS_ON)
		device_blame_guest(&gpio->dev,
				   "the guest enabled interrupts with bit 2 of CTRL, as "
				   "on or1ksim; the hardware has bit 0 for that");
	store(gpio, offset / 4, value);
	settle(gpio);
}

/* Ignores the enable bits, since a VAPI packet can set those too. */
static bool gpio_interrupts_on_input(const void *self)
{
	return !((const struct device *)self)->irq.raised;
}

static const struct device_type or1ksim_type;

static bool gpio_describe(void *self, struct region *region, struct error *err)
{
	struct gpio *gpio = self;

	(void)err;
	if (device_follows_or1ksim(&gpio->dev)) {
		gpio->dev.type = &or1ksim_type;
		region->size = or1ksim_type.span;
	}
	return true;
}

static bool gpio_open(void *self, const struct section *section, struct error *err)
{
	struct gpio *gpio = self;

	gpio->raise = (struct event){ .fire = raise_line, .self = gpio };
	gpio->packet_due = (struct event){ .fire = take_packet, .self = gpio };
	if (!section_sets(section, "channel"))
		return device_open_vapi(&gpio->dev, ID_COUNT, &gpio->dev.channel, err);
	return device_open_channel(&gpio->dev, "", err);
}

static const struct field gpio_saved[] = {
	ARRAY_FIELD(struct gpio, registers),
	ARRAY_FIELD(struct gpio, written),
	FIELD(struct gpio, eclk),
	FIELD(struct gpio, nec),
	FIELD(struct gpio, sampled),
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

/* clang-format off */
#define GPIO_TYPE(table, count) { \
	.section = { .name = "gpio", .repetition = SECTION_ADDS, .keys = gpio_keys }, \
	.roles = DEVICE_PINS, \
	.size = sizeof(struct gpio), \
	.span = 4 * (count), \
	.widths = WIDTH_32, \
	.registers = (table), \
	.describe = gpio_describe, \
	.open = gpio_open, \
	.read = gpio_read, \
	.write = gpio_write, \
	.saved = gpio_saved, \
	.take_input = gpio_take_input, \
	.interrupts_on_input = gpio_interrupts_on_input, \
}
/* clang-format on */

const struct device_type gpio_type = GPIO_TYPE(gpio_registers, REGISTER_COUNT);
static const struct device_type or1ksim_type = GPIO_TYPE(or1ksim_registers, COMMON_REGISTERS);
