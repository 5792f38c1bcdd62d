/* The OpenCores memory controller: it sets the addresses and the delays of memories. */
#include <stdlib.h>

#include "peripheral/device.h"

/* VARIANT is no register, but a saved word: 0 for or1ksim's controller and 1 for the RTL's. */
enum { CSR, POC, BA_MASK, VARIANT, CSC0, TMS0, CHIP_SELECTS = 8, WORDS = 0x80 / 4 };
enum { CHIP_ENABLED = 1, TYPE_SHIFT = 1, WIDTH_SHIFT = 4, WRITE_PROTECTED = 1 << 8 };
enum chip_type { SDRAM, SSRAM, ASYNCHRONOUS, SYNCHRONOUS };

enum { SELECT_SHIFT = 16, FLASH_READY = 1 };

/* Where or1ksim's controller and the RTL (mc_rf.v, mc_cs_rf.v) differ. */
struct variant {
	/* The address bits that select a chip: the lowest of them, and a mask from there up. */
	uint32_t slot_bits, select_mask;
	uint32_t csr_writable, mask_writable;
	bool protection_faults;
};

static const struct variant or1ksim_variant = { 22, 0x3ff, UINT32_MAX, 0x3ff, false };
static const struct variant rtl_variant = { 21, 0xff, 0xff0007fe, 0x7ff, true };

struct chip {
	struct region *memory;
	struct alias alias;
};

struct memory_controller {
	struct device dev;
	uint32_t registers[WORDS];
	struct chip *chips; /* in the order of their chip selects */
	uint32_t chip_count;
};

static const struct bit_field chip_fields[] = {
	{ "EN", 0, 1 }, { "MEM_TYPE", 1, 2 }, { "BW", 4, 2 },	{ "MS", 6, 2 },
	{ "WP", 8, 1 }, { "SEL", 16, 10 },    { .name = NULL },
};

/* TMSn as it is for an asynchronous memory. */
static const struct bit_field timing_fields[] = {
	{ "TRDV", 0, 8 }, { "TRDZ", 8, 4 },  { "TWPW", 12, 4 },
	{ "TWD", 16, 4 }, { "TWWD", 20, 6 }, { .name = NULL },
};

/* clang-format off */
#define CHIP_SELECT(n) \
	{ "CSC" #n, 4 * (CSC0 + 2 * (n)), 0, UINT32_MAX, chip_fields }, \
	{ "TMS" #n, 4 * (TMS0 + 2 * (n)), 0, UINT32_MAX, timing_fields }

static const struct device_register controller_registers[] = {
	WORD_REGISTER(CSR, 0, UINT32_MAX, NULL),
	WORD_REGISTER(POC, 0, 0, BIT_FIELDS({ "BW", 0, 2 }, { "MEM_TYPE", 2, 2 })),
	WORD_REGISTER(BA_MASK, 0, 0x7ff, NULL),
	CHIP_SELECT(0), CHIP_SELECT(1), CHIP_SELECT(2), CHIP_SELECT(3),
	CHIP_SELECT(4), CHIP_SELECT(5), CHIP_SELECT(6), CHIP_SELECT(7),
	{ .name = NULL },
};
/* clang-format on */

static const struct variant *variant_of(const struct memory_controller *mc)
{
	return mc->registers[VARIANT] ? &rtl_variant : &or1ksim_variant;
}

static uint32_t control_of(const struct memory_controller *mc, uint32_t chip_select)
{
	return mc->registers[CSC0 + 2 * chip_select];
}

static uint32_t address_mask(const struct memory_controller *mc)
{
	return (mc->registers[BA_MASK] & variant_of(mc)->select_mask) << variant_of(mc)->slot_bits;
}

static uint32_t selected_address(const struct memory_controller *mc, uint32_t chip_select)
{
	return control_of(mc, chip_select) >> SELECT_SHIFT << variant_of(mc)->slot_bits &
	       address_mask(mc);
}

/* Of the chip selects that have a memory, the lowest that matches; or CHIP_SELECTS. */
static uint32_t decode(const struct memory_controller *mc, uint32_t address)
{
	for (uint32_t i = 0; i < mc->chip_count; i++) {
		uint32_t number = mc->chips[i].memory->chip_select.number;

		if (control_of(mc, number) & CHIP_ENABLED &&
		    (address & address_mask(mc)) == selected_address(mc, number))
			return number;
	}
	return CHIP_SELECTS;
}

/* How many bytes of a memory are decoded at their configured address, and so need no alias. */
static uint64_t bytes_selected_in_place(const struct memory_controller *mc,
					const struct region *memory)
{
	uint64_t end = memory->base + memory->size;
	uint64_t at = memory->base;
	uint32_t slot_bits = variant_of(mc)->slot_bits;

	while (at < end && decode(mc, (uint32_t)at) == memory->chip_select.number)
		at = ((at >> slot_bits) + 1) << slot_bits;
	return min_u64(at, end) - memory->base;
}

static void set_delays(struct region *memory, uint32_t control, uint32_t timing)
{
	enum chip_type type = control >> TYPE_SHIFT & 3;
	uint32_t read = type == SDRAM ? 3 + (timing >> 4 & 3) : 2;
	uint32_t write = read;

	if (type == ASYNCHRONOUS) {
		read = (timing & 0xff) + (timing >> 8 & 0xf);
		write = (timing >> 12 & 0xf) + (timing >> 16 & 0xf) + (timing >> 20 & 0x3f);
	}
	memory->read_delay = (uint32_t)max_u64(read, 1);
	memory->write_delay = (uint32_t)max_u64(write, 1);
}

static void connect(const struct memory_controller *mc, struct chip *chip)
{
	struct region *memory = chip->memory;
	uint32_t number = memory->chip_select.number;
	uint32_t control = control_of(mc, number);

	set_delays(memory, control, mc->registers[TMS0 + 2 * number]);
	memory->write_protected = control & WRITE_PROTECTED;
	memory->protection_faults = variant_of(mc)->protection_faults;
	memory->hidden_bytes = memory->size - bytes_selected_in_place(mc, memory);
	chip->alias.region.read_delay = memory->read_delay;
	chip->alias.region.write_delay = memory->write_delay;
	chip->alias.enabled = control & CHIP_ENABLED;
	chip->alias.mask = address_mask(mc);
	chip->alias.select = selected_address(mc, number);
}

/* Remaps the memories, unless nothing changed: start-up code often rewrites the same values. */
static void apply(void *self)
{
	struct memory_controller *mc = self;
	bool changed = false;

	for (struct chip *chip = mc->chips; chip < mc->chips + mc->chip_count; chip++) {
		const struct region before = *chip->memory;
		const struct alias alias = chip->alias;

		connect(mc, chip);
		changed |= before.read_delay != chip->memory->read_delay ||
			   before.write_delay != chip->memory->write_delay ||
			   before.write_protected != chip->memory->write_protected ||
			   before.hidden_bytes != chip->memory->hidden_bytes ||
			   alias.enabled != chip->alias.enabled || alias.mask != chip->alias.mask ||
			   alias.select != chip->alias.select;
	}
	if (changed)
		bus_remap(mc->dev.wiring->bus, NULL);
}

static uint32_t controller_read(void *self, uint32_t offset, enum width width)
{
	const struct memory_controller *mc = self;

	(void)width;
	return offset / 4 == VARIANT ? 0 : mc->registers[offset / 4];
}

static void controller_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct memory_controller *mc = self;
	const struct device_register *entry = device_find_register(&mc->dev, offset);
	const struct variant *variant = variant_of(mc);

	(void)width;
	if (!entry)
		return;
	if (offset / 4 == CSR)
		value = (value & variant->csr_writable) |
			(mc->registers[CSR] & ~variant->csr_writable);
	else if (offset / 4 == BA_MASK)
		value &= variant->mask_writable;
	register_store(&mc->registers[offset / 4], entry, value);
	apply(mc);
}

static void add_chip(struct memory_controller *mc, struct region *memory)
{
	struct chip *chip = &mc->chips[mc->chip_count++];
	struct alias **link = &mc->dev.wiring->bus->aliases;

	chip->memory = memory;
	chip->alias.region = (struct region){ .name = memory->name,
					      .origin = memory->origin,
					      .kind = REGION_DEVICE,
					      .size = 1ULL << 32,
					      .target = memory,
					      .widths = WIDTH_8 | WIDTH_16 | WIDTH_32 };
	while (*link)
		link = &(*link)->next;
	*link = &chip->alias;
}

static bool has_controller(const struct bus *bus, const struct region *memory)
{
	const struct alias *alias = bus->aliases;

	while (alias && alias->region.target != memory)
		alias = alias->next;
	return alias != NULL;
}

static bool add_chips(struct memory_controller *mc, uint32_t index, struct error *err)
{
	struct bus *bus = mc->dev.wiring->bus;

	mc->chips = calloc(bus->region_count, sizeof(*mc->chips));
	if (!mc->chips)
		return fail_no_memory(err);
	for (uint32_t number = 0; number < CHIP_SELECTS; number++) {
		for (struct region *at = bus->regions; at < bus->regions + bus->region_count;
		     at++) {
			if (!at->chip_select.wired || at->chip_select.controller != index ||
			    at->chip_select.number != number)
				continue;
			if (has_controller(bus, at))
				return fail(err, "%s: another section mc has the same index",
					    mc->dev.section->origin);
			add_chip(mc, at);
		}
	}
	return true;
}

/* A TMSn value that is as near to the memory's configured delays as its fields allow. */
static uint32_t asynchronous_timing(const struct region *memory)
{
	return (uint32_t)(min_u64(memory->read_delay, 0xff) | min_u64(memory->write_delay, 0x3f)
								      << 20);
}

/* A flash's ready pin is not modelled, so CSR always shows it high. */
static void reset_as_rtl(struct memory_controller *mc)
{
	mc->registers[VARIANT] = 1;
	mc->registers[CSR] = FLASH_READY;
	mc->registers[BA_MASK] = rtl_variant.mask_writable;
	mc->registers[TMS0] = UINT32_MAX;
	if (mc->registers[POC] >> 2 == SDRAM)
		mc->registers[CSC0] &= ~(uint32_t)CHIP_ENABLED;
}

static bool controller_open(void *self, const struct section *section, struct error *err)
{
	struct memory_controller *mc = self;
	uint32_t poc = section_u32(section, "POC");

	if (!add_chips(mc, section_u32(section, "index"), err))
		return false;
	mc->registers[POC] = poc;
	mc->registers[CSC0] = CHIP_ENABLED | poc >> 2 << TYPE_SHIFT | (poc & 3) << WIDTH_SHIFT;
	if (!device_follows_or1ksim(&mc->dev))
		reset_as_rtl(mc);
	else if (mc->chip_count && !mc->chips->memory->chip_select.number &&
		 poc >> 2 == ASYNCHRONOUS)
		mc->registers[TMS0] = asynchronous_timing(mc->chips->memory);
	apply(mc);
	return true;
}

static void controller_close(void *self)
{
	struct memory_controller *mc = self;

	mc->dev.wiring->bus->aliases = NULL;
	free(mc->chips);
}

static const struct config_key controller_keys[] = {
	DEVICE_KEYS,
	{ NUMBER_KEY("POC", 0, 0, 0xf) },
	{ NUMBER_KEY("index", 0, 0, 7) },
	{ .name = NULL },
};

const struct device_type memory_controller_type = {
	.section = { .name = "mc", .repetition = SECTION_ADDS, .keys = controller_keys },
	.size = sizeof(struct memory_controller),
	.span = 4 * WORDS,
	.widths = WIDTH_32,
	.registers = controller_registers,
	.open = controller_open,
	.close = controller_close,
	.read = controller_read,
	.write = controller_write,
	.saved = (const struct field[]){ ARRAY_FIELD(struct memory_controller, registers),
					 { .name = NULL } },
	.restored = apply,
};
