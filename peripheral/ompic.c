/*
 * The OpenRISC multi-core PIC, by which cores interrupt each other. Each core has a control and a
 * status register, and a line to its own PIC. It follows ipi.v of github.com/stffrdhrn/ompic.
 */
#include "peripheral/device.h"

enum { CORE_BYTES = 8, STATUS_OFFSET = 4 };

#define CONTROL_ACKNOWLEDGE 0x80000000U
enum { CONTROL_GENERATE = 1 << 30, STATUS_PENDING = 1 << 30 };
enum { CORE_SHIFT = 16, CORE_MASK = 0x3fff, DATA_MASK = 0xffff };

struct ompic {
	struct device dev;
	uint32_t control[MAX_CORES], status[MAX_CORES];
	uint8_t raised[MAX_CORES];
	struct irq_line lines[MAX_CORES];
	struct device_register registers[2 * MAX_CORES + 1];
};

static const struct bit_field control_fields[] = {
	{ "IRQ_ACK", 31, 1 }, { "IRQ_GEN", 30, 1 }, { "DST_CORE", 16, 14 },
	{ "DATA", 0, 16 },    { .name = NULL },
};

static const struct bit_field status_fields[] = {
	{ "IRQ_PENDING", 30, 1 },
	{ "SRC_CORE", 16, 14 },
	{ "DATA", 0, 16 },
	{ .name = NULL },
};

/* clang-format off */
#define CORE_REGISTERS(n) \
	{ "CTRL" #n, CORE_BYTES * (n), 0, UINT32_MAX, control_fields }, \
	{ "STAT" #n, CORE_BYTES * (n) + STATUS_OFFSET, 0, 0, status_fields }
/* clang-format on */

static const struct device_register all_registers[2 * MAX_CORES + 1] = {
	CORE_REGISTERS(0), CORE_REGISTERS(1), CORE_REGISTERS(2), CORE_REGISTERS(3),
	CORE_REGISTERS(4), CORE_REGISTERS(5), CORE_REGISTERS(6), CORE_REGISTERS(7),
};

static uint32_t core_count(const struct ompic *ompic)
{
	return ompic->dev.wiring->core_count;
}

static void set_line(struct ompic *ompic, uint32_t core, bool raised)
{
	ompic->raised[core] = raised;
	irq_set(&ompic->lines[core], raised);
}

static uint32_t ompic_read(void *self, uint32_t offset, enum width width)
{
	const struct ompic *ompic = self;

	(void)width;
	return (offset & STATUS_OFFSET ? ompic->status : ompic->control)[offset / CORE_BYTES];
}

/* QEMU leaves IRQ_PENDING set after an acknowledge. */
static void ompic_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct ompic *ompic = self;
	const uint32_t source = offset / CORE_BYTES, target = value >> CORE_SHIFT & CORE_MASK;

	(void)width;
	if (offset & STATUS_OFFSET)
		return;
	ompic->control[source] = value;
	if (value & CONTROL_GENERATE && target >= core_count(ompic)) {
		device_blame_guest(self,
				   "the guest sent an interrupt to a core that does not exist");
	} else if (value & CONTROL_GENERATE) {
		ompic->status[target] = STATUS_PENDING | source << CORE_SHIFT | (value & DATA_MASK);
		set_line(ompic, target, true);
	}
	if (value & CONTROL_ACKNOWLEDGE) {
		if (ompic->dev.wiring->core != CORE_QEMU)
			ompic->status[source] &= ~STATUS_PENDING;
		set_line(ompic, source, false);
	}
}

static bool ompic_describe(void *self, struct region *region, struct error *err)
{
	struct ompic *ompic = self;

	(void)err;
	region->size = (uint64_t)CORE_BYTES * core_count(ompic);
	memcpy(ompic->registers, all_registers, 2 * sizeof(*all_registers) * core_count(ompic));
	ompic->dev.registers = ompic->registers;
	for (uint32_t core = 0; core < core_count(ompic); core++)
		irq_connect(&ompic->lines[core], &ompic->dev.wiring->core_pics[core],
			    section_u32(ompic->dev.section, "irq"));
	return true;
}

static void ompic_restored(void *self)
{
	struct ompic *ompic = self;

	for (uint32_t core = 0; core < core_count(ompic); core++)
		ompic->lines[core].raised = ompic->raised[core];
}

const struct device_type ompic_type = {
	.section = { .name = "ompic", .repetition = SECTION_ADDS, .keys = KEYS(DEVICE_KEYS) },
	.size = sizeof(struct ompic),
	.widths = WIDTH_32,
	.needs_baseaddr = true,
	.registers = all_registers,
	.node = { .name = "ompic",
		  .compatible = NAMES("openrisc,ompic"),
		  .flags = NAMES("interrupt-controller"),
		  .numbers = (const struct device_property[]){ { "#interrupt-cells", 0 },
							       { "#address-cells", 0 },
							       { .name = NULL } } },
	.describe = ompic_describe,
	.read = ompic_read,
	.write = ompic_write,
	.saved = (const struct field[]){ ARRAY_FIELD(struct ompic, control),
					 ARRAY_FIELD(struct ompic, status),
					 ARRAY_FIELD(struct ompic, raised),
					 { .name = NULL } },
	.restored = ompic_restored,
};
