/* The contents of a register bank, and what reads and writes do to them. */
#include "peripheral/bank/internal.h"

#include "peripheral/litex/lanes.h"
#include "support/base/digest.h"

#define PICOSECONDS_A_SECOND UINT64_C(1000000000000)

__extension__ typedef unsigned __int128 uint128;

static int compare_with_offset(const void *key, const void *item)
{
	const uint32_t offset = *(const uint32_t *)key;
	const struct bank_register *reg = item;

	return offset < reg->offset ? -1 : offset >= reg->offset + reg->width;
}

const struct bank_register *bank_register_at(const struct bank *bank, uint32_t offset)
{
	return vector_search(&bank->described, &offset, compare_with_offset);
}

const struct section *bank_section_at(const struct device *bank, uint32_t offset)
{
	const struct bank_register *reg = bank_register_at((const struct bank *)bank, offset);

	return reg ? reg->section : NULL;
}

/* A byte that no section describes acts as a register without behaviour. */
static struct bank_register register_or_byte(const struct bank *bank, uint32_t offset)
{
	const struct bank_register *reg = bank_register_at(bank, offset);

	return reg ? *reg : (struct bank_register){ .offset = offset, .width = WIDTH_8 };
}

static struct bank_page *find_page(const struct bank *bank, uint32_t offset)
{
	uint32_t number = offset / BANK_PAGE_BYTES;
	uint32_t index = intern_find(&bank->page_numbers, &number, sizeof(number));

	return index == INTERN_FAILED ? NULL : &bank->pages.items[index];
}

static struct bank_page *add_page(struct bank *bank, uint32_t number)
{
	if (!vector_reserve(&bank->pages, bank->pages.count + 1) ||
	    intern(&bank->page_numbers, &number, sizeof(number)) != bank->pages.count ||
	    !vector_push(&bank->pages, (struct bank_page){ 0 }))
		return NULL;
	store_be32(vector_last(&bank->pages)->number, number);
	return vector_last(&bank->pages);
}

static uint32_t stored_value(const struct bank *bank, const struct bank_register *reg)
{
	const struct bank_page *page = find_page(bank, reg->offset);
	uint32_t changes = 0;

	for (uint32_t i = 0; page && i < reg->width; i++)
		changes = changes << 8 | page->changes[(reg->offset + i) % BANK_PAGE_BYTES];
	return changes ^ reg->reset;
}

static uint64_t digest_value(uint32_t offset, uint32_t value)
{
	const uint32_t words[] = { offset, value };

	return digest_bytes(0, words, sizeof(words));
}

static void store_value(struct bank *bank, const struct bank_register *reg, uint32_t value)
{
	const uint32_t mask = width_mask(reg->width);
	uint32_t before = stored_value(bank, reg);
	struct bank_page *page = find_page(bank, reg->offset);

	value &= mask;
	if (value == before)
		return;
	if (!page)
		page = add_page(bank, reg->offset / BANK_PAGE_BYTES);
	if (!page) {
		device_warn(&bank->dev, "out of memory, so a write is lost");
		return;
	}
	bank->digest ^= digest_value(reg->offset, before) ^ digest_value(reg->offset, value);
	for (uint32_t i = 0; i < reg->width; i++)
		page->changes[(reg->offset + i) % BANK_PAGE_BYTES] =
			(uint8_t)((value ^ reg->reset) >> 8 * (reg->width - 1 - i));
}

/* The counts of a counter in each cycle, times PICOSECONDS_A_SECOND. */
static uint128 count_rate(const struct bank *bank, const struct bank_register *reg)
{
	return (uint128)bank->dev.wiring->clock_period_ps * reg->hertz;
}

/* The rate is split so that no product overflows, however late it is. */
static uint32_t counts_so_far(const struct bank *bank, const struct bank_register *reg)
{
	uint128 rate = count_rate(bank, reg);
	uint64_t now = bank->dev.wiring->clock->now;

	return (uint32_t)(rate / PICOSECONDS_A_SECOND * now +
			  rate % PICOSECONDS_A_SECOND * now / PICOSECONDS_A_SECOND);
}

static void await_next_count(struct bank *bank, const struct bank_register *reg)
{
	uint128 rate = count_rate(bank, reg);
	uint64_t now = bank->dev.wiring->clock->now;
	uint128 lacking =
		PICOSECONDS_A_SECOND - rate % PICOSECONDS_A_SECOND * now % PICOSECONDS_A_SECOND;
	uint64_t cycles = (uint64_t)((lacking + rate - 1) / rate);

	if (!bank->count_changes.scheduled || now + cycles < bank->count_changes.when)
		device_wake_after(&bank->dev, &bank->count_changes, cycles);
}

static uint32_t present_value(const struct bank *bank, const struct bank_register *reg)
{
	const uint32_t mask = width_mask(reg->width);
	uint32_t value = stored_value(bank, reg) + (reg->hertz ? counts_so_far(bank, reg) : 0);

	return ((value & ~reg->self_clearing) | reg->always_set) & mask;
}

static void set_value(struct bank *bank, const struct bank_register *reg, uint32_t value)
{
	store_value(bank, reg, value - (reg->hertz ? counts_so_far(bank, reg) : 0));
}

static uint32_t end_of(const struct bank_register *reg)
{
	return reg->offset + reg->width;
}

/* What the registers at these bytes hold themselves, wherever their reads come from. */
static uint32_t own_value(const struct bank *bank, uint32_t offset, enum width width)
{
	uint32_t value = 0;

	for (uint32_t at = offset; at < offset + width;) {
		const struct bank_register reg = register_or_byte(bank, at);

		at = end_of(&reg);
		value |= move_lanes(present_value(bank, &reg), at, offset + width);
	}
	return value & width_mask(width);
}

static uint32_t lane_of(const struct bank *bank, uint32_t offset, enum width width)
{
	return csr_lane(offset, width, bank->csr_bytes);
}

static uint32_t bank_peek(const void *self, uint32_t offset, enum width width)
{
	uint32_t value = 0;

	offset = lane_of(self, offset, width);
	for (uint32_t at = offset; at < offset + width;) {
		const struct bank_register reg = register_or_byte(self, at);

		at = end_of(&reg);
		value |= move_lanes(reg.has_source ? own_value(self, reg.source, reg.width) |
							     reg.always_set
						   : present_value(self, &reg),
				    at, offset + width);
	}
	return value & width_mask(width);
}

static uint32_t bank_read(void *self, uint32_t offset, enum width width)
{
	uint32_t value = bank_peek(self, offset, width);

	offset = lane_of(self, offset, width);
	for (uint32_t at = offset; at < offset + width;) {
		const struct bank_register reg = register_or_byte(self, at);
		uint32_t cleared;

		at = end_of(&reg);
		cleared = reg.read_clears & move_lanes(width_mask(width), offset + width, at);
		if (cleared)
			set_value(self, &reg, present_value(self, &reg) & ~cleared);
		if (reg.hertz)
			await_next_count(self, &reg);
	}
	return value;
}

static void bank_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	offset = lane_of(self, offset, width);
	for (uint32_t at = offset; at < offset + width;) {
		const struct bank_register reg = register_or_byte(self, at);
		uint32_t written, bits, replaced;

		at = end_of(&reg);
		written = move_lanes(width_mask(width), offset + width, at) & ~reg.read_only;
		bits = move_lanes(value, offset + width, at) & written;
		replaced = written & ~reg.write_one_clears;
		set_value(self, &reg,
			  (present_value(self, &reg) & ~replaced & ~bits) |
				  (bits & replaced & ~reg.self_clearing));
	}
}

static void bank_snapshot(void *self, struct snapshot *snapshot)
{
	struct bank *bank = self;
	const uint32_t page_count =
		(uint32_t)((bank->dev.region->size + BANK_PAGE_BYTES - 1) / BANK_PAGE_BYTES);
	const uint8_t *bytes = (const uint8_t *)bank->pages.items;
	size_t size = snapshot->loading ? 0 : bank->pages.count * sizeof(struct bank_page);

	snapshot_bytes(snapshot, "pages", &bytes, &size, page_count * sizeof(struct bank_page));
	if (!snapshot_loaded(snapshot) ||
	    !snapshot_require(snapshot, size % sizeof(struct bank_page) == 0, "pages"))
		return;
	bank->pages.count = 0;
	intern_clear(&bank->page_numbers);
	for (size_t at = 0; at < size; at += sizeof(struct bank_page)) {
		uint32_t number = load_be32(bytes + at);
		struct bank_page *page = number < page_count ? add_page(bank, number) : NULL;

		if (!snapshot_require(snapshot, page != NULL, "pages") || !page)
			return;
		memcpy(page, bytes + at, sizeof(*page));
	}
}

static bool bank_describe(void *self, struct region *region, struct error *err)
{
	const struct section *section = ((const struct device *)self)->section;

	region->name = section_text(section, "name", region->name);
	region->size = section_u32(section, "size");
	region->is_backdrop = true;
	if (!section_sets(section, "size"))
		return fail(err, "%s: a bank of registers needs a size", section->origin);
	return region->size % WIDTH_32 == 0 ||
	       fail(err, "%s: registers.size must be a multiple of 4",
		    section_setting(section, "size")->origin);
}

static bool bank_open(void *self, const struct section *section, struct error *err)
{
	struct bank *bank = self;

	(void)section;
	(void)err;
	bank->csr_bytes = csr_bytes_of(&bank->dev);
	bank->count_changes = (struct event){ .fire = device_register_changes };
	return true;
}

static void bank_close(void *self)
{
	struct bank *bank = self;

	for (size_t i = 0; i < bank->described.count; i++)
		free(bank->described.items[i].fields);
	vector_free(&bank->described);
	vector_free(&bank->names);
	vector_free(&bank->pages);
	intern_clear(&bank->page_numbers);
}

static enum width bank_register_width(const void *self, const struct device_register *entry)
{
	const struct bank *bank = self;

	return bank->described.items[entry - bank->names.items].width;
}

static const struct config_key bank_keys[] = {
	DEVICE_KEYS_WITHOUT_IRQ, { NUMBER_KEY("size", 0, WIDTH_32, MAX_BANK_BYTES) },
	{ TEXT_KEY("name") },	 CSR_WIDTH_KEY,
	{ .name = NULL },
};

static const struct field bank_saved[] = {
	FIELD(struct bank, digest),
	EVENT_FIELD(struct bank, count_changes),
	{ .name = NULL },
};

const struct device_type bank_type = {
	.section = { .name = "registers", .repetition = SECTION_ADDS, .keys = bank_keys },
	.size = sizeof(struct bank),
	.widths = WIDTH_8 | WIDTH_16 | WIDTH_32,
	.registers = (const struct device_register[]){ { .name = NULL } },
	.describe = bank_describe,
	.open = bank_open,
	.close = bank_close,
	.read = bank_read,
	.write = bank_write,
	.peek = bank_peek,
	.register_width = bank_register_width,
	.saved = bank_saved,
	.snapshot = bank_snapshot,
};
