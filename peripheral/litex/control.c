/* LiteX's SoCController, and its identifier, a ROM with one character in each word. */
#include <string.h>

#include "peripheral/litex/csr.h"

enum { RESET, SCRATCH, BUS_ERRORS };

static const struct csr_kind control_csrs[] = {
	[RESET] = { "reset", 2, .fields = BIT_FIELDS({ "SOC_RST", 0, 1 }, { "CPU_RST", 1, 1 }) },
	[SCRATCH] = { "scratch", 32, .initial = 0x12345678 },
	[BUS_ERRORS] = { "bus_errors", 32, .initial = 0 },
	{ .name = NULL },
};

static uint64_t control_value(const void *self, uint32_t kind)
{
	const struct csr_block *block = self;

	return kind == SCRATCH ? block->stored[SCRATCH] : 0;
}

static void control_written(void *self, uint32_t kind)
{
	struct csr_block *block = self;

	if (kind == RESET && block->stored[RESET])
		device_reboot(&block->dev);
}

static bool control_describe(void *self, struct region *region, struct error *err)
{
	static const struct csr_model model = { control_csrs, control_value, control_written };

	return csr_describe(self, &model, region, err);
}

const struct device_type litex_control_type = {
	CSR_DEVICE,
	.section = { .name = "litex_ctrl",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS_WITHOUT_IRQ, CSR_KEYS) },
	.roles = DEVICE_REBOOTS,
	.size = sizeof(struct csr_block),
	.node = { .name = "soc-controller", .compatible = NAMES("litex,soc-controller") },
	.describe = control_describe,
	.read = csr_read,
	.saved = (const struct field[]){ CSR_FIELDS, { .name = NULL } },
};

enum { IDENTIFIER_WORDS = 256 };

static uint32_t identifier_read(void *self, uint32_t offset, enum width width)
{
	const char *text = section_text(((const struct device *)self)->section, "text", "");
	const uint32_t index = offset / WIDTH_32;

	offset = csr_lane(offset, width, csr_bytes_of(self));
	if ((offset + width) % WIDTH_32 || index >= strnlen(text, IDENTIFIER_WORDS - 1))
		return 0;
	return (uint8_t)text[index];
}

static void identifier_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	(void)self;
	(void)offset;
	(void)width;
	(void)value;
}

const struct device_type litex_identifier_type = {
	.section = { .name = "litex_identifier",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS_WITHOUT_IRQ, CSR_WIDTH_KEY, { TEXT_KEY("text") }) },
	.size = sizeof(struct device),
	.span = IDENTIFIER_WORDS * WIDTH_32,
	.widths = WIDTH_8 | WIDTH_16 | WIDTH_32,
	.needs_baseaddr = true,
	.registers = (const struct device_register[]){ { .name = "TEXT" }, { .name = NULL } },
	.node = { .name = "identifier", .compatible = NAMES("litex,identifier") },
	.read = identifier_read,
	.write = identifier_write,
	.saved = (const struct field[]){ { .name = NULL } },
};
