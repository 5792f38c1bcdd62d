/* SiFive's test device, with which a guest of QEMU powers off, exits with a status or reboots. */
#include "peripheral/device.h"

enum command { COMMAND_EXIT = 0x3333, COMMAND_POWER_OFF = 0x5555, COMMAND_REBOOT = 0x7777 };

static uint32_t test_read(void *self, uint32_t offset, enum width width)
{
	(void)self;
	(void)offset;
	(void)width;
	return 0;
}

static void test_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	const uint32_t command = offset ? 0 : value & UINT16_MAX;

	if (command == COMMAND_EXIT)
		device_power_off(self, width == WIDTH_32 ? value >> 16 : 0);
	else if (command == COMMAND_POWER_OFF)
		device_power_off(self, 0);
	else if (command == COMMAND_REBOOT)
		device_reboot(self);
	else
		device_blame_guest(self, "the guest wrote something other than 0x3333, 0x5555 or "
					 "0x7777 to its first register, which has no effect");
}

/* Any syscon is a bank of registers, so that name alone must not choose this model in an import. */
static const char *const *test_compatible(const void *self)
{
	static const char *const names[] = { "sifive,test0", "syscon", NULL };

	(void)self;
	return names;
}

static void write_command_node(struct node_writer *writer, const char *name, const char *compatible,
			       uint32_t handle, enum command command)
{
	writer->next_node(writer, name);
	writer->texts(writer, "compatible", NAMES(compatible));
	writer->number(writer, "regmap", handle);
	writer->number(writer, "offset", 0);
	writer->number(writer, "value", command);
}

static void test_write_node(const void *self, struct node_writer *writer)
{
	const uint32_t handle = writer->new_handle(writer);

	(void)self;
	write_command_node(writer, "poweroff", "syscon-poweroff", handle, COMMAND_POWER_OFF);
	write_command_node(writer, "reboot", "syscon-reboot", handle, COMMAND_REBOOT);
}

/* QEMU's tree calls the device just a syscon, but shows what powers it off. */
static bool test_recognises(const struct node_reader *node)
{
	return node->is(node, "syscon") &&
	       node->user_number(node, "syscon-poweroff", "value") == COMMAND_POWER_OFF &&
	       node->user_number(node, "syscon-poweroff", "offset") == 0;
}

const struct device_type sifive_test_type = {
	.section = { .name = "sifive_test",
		     .repetition = SECTION_ADDS,
		     .most = 1,
		     .keys = KEYS(DEVICE_KEYS_WITHOUT_IRQ) },
	.roles = DEVICE_REBOOTS,
	.size = sizeof(struct device),
	.span = 0x1000,
	.widths = WIDTH_16 | WIDTH_32,
	.needs_baseaddr = true,
	.registers = (const struct device_register[]){ { .name = "FINISHER" }, { .name = NULL } },
	.node = { .name = "test",
		  .compatible = NAMES("sifive,test0"),
		  .compatible_of = test_compatible,
		  .flags = NAMES("big-endian"),
		  .write = test_write_node,
		  .recognises = test_recognises },
	.read = test_read,
	.write = test_write,
	.saved = (const struct field[]){ { .name = NULL } },
};
