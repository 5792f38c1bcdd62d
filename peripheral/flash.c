/*
 * A 16-bit NOR flash with AMD's command set and a CFI table.
 *
 * The chip is a Spansion S29GL-N in word mode. On the bus it is a ROM with a write callback, so
 * code runs from it as from any memory. Reads are diverted here only while the chip answers with
 * something other than its contents.
 */
#include <inttypes.h>
#include <string.h>

#include "mem/fill.h"
#include "peripheral/device.h"
#include "support/trace/timing_config.h"

enum { MIN_BYTES = 16 << 20, MAX_BYTES = 128 << 20, SECTOR_BYTES = 128 << 10 };
enum { BUFFER_WORDS = 32, PIECE_BYTES = 4096, ERASED = 0xff };

/* Addresses of half-words. The chip compares their low bits only. */
enum { UNLOCK_FIRST = 0x555, UNLOCK_SECOND = 0x2aa, QUERY_ADDRESS = 0x55, COMPARED = 0x7ff };

enum flash_command {
	LEAVE_BYPASS = 0x00, /* after IDENTIFY */
	ERASE_CHIP = 0x10,
	ENTER_BYPASS = 0x20,
	LOAD_BUFFER = 0x25,
	PROGRAM_BUFFER = 0x29,
	ERASE_SECTOR = 0x30,
	SECOND_KEY = 0x55,
	PREPARE_ERASE = 0x80,
	IDENTIFY = 0x90,
	QUERY = 0x98,
	PROGRAM = 0xa0,
	FIRST_KEY = 0xaa,
	SUSPEND = 0xb0,
	RESET = 0xf0,
};

enum flash_status {
	BUFFER_ABORTED = 0x02,
	ERASE_TOGGLE = 0x04,
	ERASING = 0x08, /* reads as 0 while more sectors may be added to the erase */
	TOGGLE = 0x40,
	INVERTED_DATA = 0x80,
};

enum { ERASE_WINDOWS_A_SECOND = 20000 }; /* a further sector must follow within 50 us */

/* What a read returns. */
enum mode { MODE_ARRAY, MODE_QUERY, MODE_IDENTIFY, MODE_BUSY, MODE_ABORTED };

/* The place in a command sequence. The keys are the data of the two unlock cycles. */
enum stage {
	AT_FIRST_KEY,
	AT_SECOND_KEY,
	AT_COMMAND,
	AT_WORD,
	AT_COUNT,
	AT_BUFFER,
	AT_CONFIRM,
	AT_BYPASS_EXIT,
};

struct flash {
	struct device dev;
	struct disk *disk;    /* or NULL */
	bool warns_of_change; /* once, unless write_back was given; not saved */
	uint32_t program_delay, erase_delay;
	uint8_t mode, stage, status;
	bool erase_prepared;
	bool bypass;		/* commands need no unlock cycles */
	uint32_t buffer_sector; /* the sector that LOAD_BUFFER named, from 1; or 0 if unknown */
	uint32_t buffer_left, buffer_offset; /* the latter is UINT32_MAX before the first word */
	uint8_t buffer[2 * BUFFER_WORDS], last_loaded;
	struct event ready, erase_window;
};

static void flash_restored(void *self)
{
	struct flash *flash = self;
	struct region *region = flash->dev.region;

	if (region->diverted == (flash->mode != MODE_ARRAY))
		return;
	region->diverted = !region->diverted;
	bus_remap(flash->dev.wiring->bus, region);
}

static void set_mode(struct flash *flash, enum mode mode)
{
	flash->mode = mode;
	flash_restored(flash);
}

static void become_ready(void *self)
{
	struct flash *flash = self;

	clock_cancel(flash->dev.wiring->clock, &flash->ready);
	set_mode(flash, MODE_ARRAY);
}

/* More sectors may join an erase while this event is scheduled, so firing need do nothing. */
static void close_erase_window(void *self)
{
	(void)self;
}

static void stay_busy(struct flash *flash, uint64_t cycles, uint8_t status)
{
	flash->status = status;
	set_mode(flash, cycles ? MODE_BUSY : MODE_ARRAY);
	if (cycles)
		device_wake_after(&flash->dev, &flash->ready, cycles);
}

static const uint8_t *contents(const struct flash *flash)
{
	return flash->dev.wiring->bus->memory + flash->dev.region->base;
}

/* Changes the contents. A failed write to the file is reported later, by disks_check. */
static void change(struct flash *flash, uint32_t offset, const uint8_t *bytes, size_t size)
{
	if (memcmp(contents(flash) + offset, bytes, size) == 0)
		return;
	bus_overwrite(flash->dev.wiring->bus,
		      &(struct bus_write){ flash->dev.region->base + offset, bytes, size,
					   .into_rom = true, .by_store = true });
	if (flash->disk)
		disk_write(flash->disk, offset, bytes, size);
	if (flash->warns_of_change)
		report_warning(
			&flash->dev.wiring->reporter,
			"the guest changed the flash, but %s is left as it is; set "
			"cfi_flash.write_back = 1 to keep changes, or 0 to hear no more of it",
			disk_path(flash->disk));
	flash->warns_of_change = false;
}

static void program(struct flash *flash, uint32_t offset, uint8_t *bytes, size_t size, uint8_t last)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] &= contents(flash)[offset + i];
	change(flash, offset, bytes, size);
	stay_busy(flash, flash->program_delay, ~last & INVERTED_DATA);
}

static void erase(struct flash *flash, uint32_t offset, uint32_t size)
{
	uint64_t backlog =
		flash->ready.scheduled ? flash->ready.when - flash->dev.wiring->clock->now : 0;
	uint8_t erased[PIECE_BYTES];

	memset(erased, ERASED, sizeof(erased));
	for (uint32_t done = 0; done < size; done += PIECE_BYTES)
		change(flash, offset + done, erased, PIECE_BYTES);
	stay_busy(flash, backlog + (uint64_t)flash->erase_delay * (size / SECTOR_BYTES), ERASING);
}

static void erase_sector(struct flash *flash, uint32_t offset)
{
	erase(flash, offset - offset % SECTOR_BYTES, SECTOR_BYTES);
	device_wake_after(&flash->dev, &flash->erase_window,
			  device_period(&flash->dev, ERASE_WINDOWS_A_SECOND));
}

static void check_programmable(struct flash *flash, uint32_t offset, uint32_t word)
{
	if (word != 0xffff && word & ~load_be16(contents(flash) + offset))
		device_blame_guest(&flash->dev, "the guest programmed a word that was not erased; "
						"only an erase can set bits");
}

static enum stage abort_buffer(struct flash *flash)
{
	device_blame_guest(
		&flash->dev,
		"the guest broke the rules of the write buffer, so nothing was programmed");
	flash->status = BUFFER_ABORTED | (~flash->last_loaded & INVERTED_DATA);
	set_mode(flash, MODE_ABORTED);
	return AT_FIRST_KEY;
}

static bool is_in_buffer_sector(const struct flash *flash, uint32_t offset)
{
	return !flash->buffer_sector || flash->buffer_sector == offset / SECTOR_BYTES + 1;
}

static enum stage load_buffer(struct flash *flash, uint32_t offset, uint32_t word)
{
	if (flash->buffer_offset == UINT32_MAX)
		flash->buffer_offset = offset;
	if (!is_in_buffer_sector(flash, offset) ||
	    offset / sizeof(flash->buffer) != flash->buffer_offset / sizeof(flash->buffer))
		return abort_buffer(flash);
	check_programmable(flash, offset, word);
	store_be16(flash->buffer + offset % sizeof(flash->buffer), word);
	flash->last_loaded = (uint8_t)word;
	return flash->buffer_left-- ? AT_BUFFER : AT_CONFIRM;
}

static void program_buffer(struct flash *flash)
{
	uint32_t offset = (uint32_t)(flash->buffer_offset % flash->dev.region->size);

	program(flash, offset - offset % sizeof(flash->buffer), flash->buffer,
		sizeof(flash->buffer), flash->last_loaded);
}

/* The commands that enter the secured sector, or a command set for protecting sectors. */
static bool is_unmodelled(uint8_t command)
{
	static const uint8_t codes[] = { 0x40, 0x50, 0x60, 0x88, 0xc0, 0xe0 };

	return memchr(codes, command, sizeof(codes)) != NULL;
}

static enum stage take_command(struct flash *flash, uint32_t offset, uint8_t command)
{
	bool addressed = flash->bypass || (offset / 2 & COMPARED) == UNLOCK_FIRST;
	bool erase_prepared = flash->erase_prepared;

	flash->erase_prepared = command == PREPARE_ERASE && addressed;
	if (command == LOAD_BUFFER) {
		flash->buffer_sector = offset / SECTOR_BYTES + 1;
		return AT_COUNT;
	}
	if (erase_prepared && command == ERASE_SECTOR)
		erase_sector(flash, offset);
	else if (!addressed)
		return AT_FIRST_KEY;
	else if (erase_prepared && command == ERASE_CHIP)
		erase(flash, 0, (uint32_t)flash->dev.region->size);
	else if (command == IDENTIFY && flash->bypass)
		return AT_BYPASS_EXIT;
	else if (command == IDENTIFY)
		set_mode(flash, MODE_IDENTIFY);
	else if (command == ENTER_BYPASS)
		flash->bypass = true;
	else if (is_unmodelled(command))
		device_warn(&flash->dev, "the guest asked for sector protection or the secured "
					 "sector, which are not modelled");
	return command == PROGRAM ? AT_WORD : AT_FIRST_KEY;
}

static enum stage take_key(struct flash *flash, uint32_t address, uint8_t command)
{
	if (flash->stage == AT_SECOND_KEY && address == UNLOCK_SECOND && command == SECOND_KEY)
		return AT_COMMAND;
	if (address == UNLOCK_FIRST && command == FIRST_KEY)
		return AT_SECOND_KEY;
	flash->erase_prepared = false;
	if (address == QUERY_ADDRESS && command == QUERY && flash->mode != MODE_ABORTED)
		set_mode(flash, MODE_QUERY);
	return AT_FIRST_KEY;
}

/* After an aborted buffer, the only command accepted is a reset after the unlock cycles. */
static enum stage take_key_or_command(struct flash *flash, uint32_t offset, uint8_t code)
{
	bool unlocked = flash->stage == AT_COMMAND;

	if (code == RESET && (unlocked || flash->mode != MODE_ABORTED))
		set_mode(flash, MODE_ARRAY);
	if (flash->mode != MODE_ABORTED && (unlocked || flash->bypass))
		return take_command(flash, offset, code);
	return take_key(flash, offset / 2 & COMPARED, code);
}

static enum stage take_word(struct flash *flash, uint32_t offset, uint32_t word)
{
	uint8_t bytes[WIDTH_16];

	switch (flash->stage) {
	case AT_WORD:
		check_programmable(flash, offset, word);
		store_be16(bytes, word);
		program(flash, offset, bytes, sizeof(bytes), (uint8_t)word);
		return AT_FIRST_KEY;
	case AT_COUNT:
		memset(flash->buffer, ERASED, sizeof(flash->buffer));
		flash->buffer_left = word % BUFFER_WORDS;
		flash->buffer_offset = UINT32_MAX;
		return word < BUFFER_WORDS && is_in_buffer_sector(flash, offset)
			       ? AT_BUFFER
			       : abort_buffer(flash);
	case AT_BUFFER:
		return load_buffer(flash, offset, word);
	case AT_CONFIRM:
		if ((uint8_t)word != PROGRAM_BUFFER || !is_in_buffer_sector(flash, offset))
			return abort_buffer(flash);
		program_buffer(flash);
		return AT_FIRST_KEY;
	case AT_BYPASS_EXIT:
		flash->bypass = (uint8_t)word != LEAVE_BYPASS;
		return AT_FIRST_KEY;
	default:
		return take_key_or_command(flash, offset, (uint8_t)word);
	}
}

/* SUSPEND ends the operation at once. A driver must expect that, as it may just have finished. */
static void write_word(struct flash *flash, uint32_t offset, uint32_t word)
{
	if (flash->erase_window.scheduled && (uint8_t)word == ERASE_SECTOR) {
		erase_sector(flash, offset);
		return;
	}
	clock_cancel(flash->dev.wiring->clock, &flash->erase_window);
	if (flash->mode != MODE_BUSY)
		flash->stage = take_word(flash, offset, word);
	else if ((uint8_t)word == SUSPEND)
		become_ready(flash);
}

static void flash_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	if (width == WIDTH_8) {
		device_blame_guest(self, "the guest wrote a byte, which the 16-bit flash ignores");
		return;
	}
	if (width == WIDTH_32)
		write_word(self, offset, value >> 16);
	write_word(self, offset + width - WIDTH_16, value & 0xffff);
}

static uint32_t query_word(const struct flash *flash, uint32_t address)
{
	uint32_t last_sector = (uint32_t)(flash->dev.region->size / SECTOR_BYTES - 1);
	/* clang-format off */
	const uint8_t table[] = {
		[0x10] = 'Q', 'R', 'Y', 2, 0, 0x40, /* AMD's commands, and where their table is */
		[0x1b] = 0x27, 0x36, 0, 0, /* voltages */
		[0x1f] = 6, 6, 9, 0x13, 3, 5, 3, 2, /* usual and longest times */
		[0x27] = (uint8_t)log2_u64(flash->dev.region->size), 2, 0, 6, 0, /* buffer: 2^6 */
		[0x2c] = 1, (uint8_t)last_sector, (uint8_t)(last_sector >> 8), 0, SECTOR_BYTES >> 16,
		[0x40] = 'P', 'R', 'I', '1', '3', 0x14, 2, 1, 0, 8, 0, 0, 2, 0xb5, 0xc5, 4, 1,
	};
	/* clang-format on */

	return address < sizeof(table) ? table[address] : 0;
}

/* The chip's ID words. or1ksim gives the low bytes of the smallest chip's, whatever the size. */
static uint32_t identity_word(const struct flash *flash, uint32_t address)
{
	static const uint16_t identity[16] = { 0x0001, 0x227e, [3] = 0x0019, [0xe] = 0x2221,
					       0x2201 };
	static const uint16_t by_size[] = { 0x2221, 0x2222, 0x2223, 0x2228 };

	if (address >= ARRAY_LENGTH(identity))
		return 0;
	if (device_follows_or1ksim(&flash->dev))
		return (uint8_t)identity[address];
	return address == 0xe ? by_size[log2_u64(flash->dev.region->size / MIN_BYTES)]
			      : identity[address];
}

static uint32_t answer_word(const struct flash *flash, uint32_t offset)
{
	uint32_t address = offset % SECTOR_BYTES / 2;

	if (flash->mode == MODE_ARRAY)
		return load_be16(contents(flash) + offset);
	if (flash->mode == MODE_QUERY)
		return query_word(flash, address);
	if (flash->mode == MODE_IDENTIFY)
		return identity_word(flash, address & 0xff);
	return flash->erase_window.scheduled ? flash->status & ~ERASING : flash->status;
}

static uint32_t flash_peek(const void *self, uint32_t offset, enum width width)
{
	uint32_t word = answer_word(self, offset & ~1U);

	if (width == WIDTH_32)
		return word << 16 | answer_word(self, offset + 2);
	return width == WIDTH_16 ? word : (uint8_t)(offset % 2 ? word : word >> 8);
}

static uint32_t flash_read(void *self, uint32_t offset, enum width width)
{
	struct flash *flash = self;
	uint32_t value = flash_peek(flash, offset, width);

	flash->status ^= flash->status & ERASING ? TOGGLE | ERASE_TOGGLE : TOGGLE;
	return value;
}

static bool flash_describe(void *self, struct region *region, struct error *err)
{
	const struct section *section = ((const struct device *)self)->section;

	if (section_u32(section, "size") > MAX_BYTES)
		return fail(err, "%s: a flash has at most 128 MiB",
			    section_setting(section, "size")->origin);
	region->name = section_text(section, "name", region->name);
	region->kind = REGION_ROM;
	region->chip_select.wired = true;
	region->read_delay = section_u32(section, "delayr");
	region->write_delay = section_u32(section, "delayw");
	region->size = MIN_BYTES;
	while (region->size < section_u32(section, "size"))
		region->size *= 2;
	return true;
}

static bool flash_load(void *self, struct error *err)
{
	struct flash *flash = self;
	const struct region *region = flash->dev.region;
	struct bus *bus = flash->dev.wiring->bus;
	const struct setting *file = section_setting(flash->dev.section, "file");
	const struct disk_setup setup = { .path = file->text,
					  .origin = file->origin,
					  .size = region->size,
					  .blank = ERASED,
					  .detached =
						  !section_flag(flash->dev.section, "write_back") };
	uint64_t size = file->text ? disk_file_size(file->text) : 0;

	if (!fill_memory(bus, region, &(struct fill){ .kind = FILL_PATTERN, .pattern = ERASED },
			 err))
		return false;
	if (!file->text)
		return true;
	if (size > region->size)
		return fail(err, "%s: %s is larger than the flash, which has %" PRIu64 " MiB",
			    file->origin, file->text, region->size >> 20);
	if (!size && setup.detached)
		report_warning(&flash->dev.wiring->reporter,
			       "%s: %s is missing or empty, so the flash starts erased",
			       file->origin, file->text);
	flash->warns_of_change = !section_sets(flash->dev.section, "write_back");
	flash->disk = disk_open(flash->dev.wiring->disks, &setup, err);
	return flash->disk && (disk_read(flash->disk, 0, bus->memory + region->base, size) ||
			       disks_check(flash->dev.wiring->disks, err));
}

static bool flash_open(void *self, const struct section *section, struct error *err)
{
	struct flash *flash = self;

	(void)err;
	flash->program_delay = section_u32(section, "program_delay");
	flash->erase_delay = section_u32(section, "erase_delay");
	flash->ready = (struct event){ .fire = become_ready, .self = flash };
	flash->erase_window = (struct event){ .fire = close_erase_window, .self = flash };
	return true;
}

static const struct field flash_saved[] = {
	BOUNDED_FIELD(struct flash, mode, MODE_ABORTED),
	BOUNDED_FIELD(struct flash, stage, AT_BYPASS_EXIT),
	FIELD(struct flash, status),
	FLAG_FIELD(struct flash, erase_prepared),
	FIELD(struct flash, buffer_left),
	FIELD(struct flash, buffer_offset),
	ARRAY_FIELD(struct flash, buffer),
	FIELD(struct flash, last_loaded),
	FLAG_FIELD(struct flash, bypass),
	FIELD(struct flash, buffer_sector),
	EVENT_FIELD(struct flash, ready),
	EVENT_FIELD(struct flash, erase_window),
	{ .name = NULL },
};

static void flash_read_node(struct node_reader *node)
{
	struct range window;

	if (node->window(node, 0, &window))
		node->set(node, "size", range_size(window));
}

static const struct config_key flash_keys[] = {
	DEVICE_KEYS,
	{ TEXT_KEY("name") },
	{ NUMBER_KEY("size", MIN_BYTES, 0, UINT32_MAX) },
	{ TEXT_KEY("file") },
	{ FLAG_KEY("write_back", 0) },
	{ NUMBER_KEY("delayr", 1, 1, MAX_DELAY) },
	{ NUMBER_KEY("delayw", 1, 1, MAX_DELAY) },
	{ NUMBER_KEY("program_delay", 0, 0, UINT32_MAX) },
	{ NUMBER_KEY("erase_delay", 0, 0, UINT32_MAX) },
	{ .name = NULL },
};

const struct device_type flash_type = {
	.section = { .name = "cfi_flash", .repetition = SECTION_ADDS, .keys = flash_keys },
	.size = sizeof(struct flash),
	.widths = WIDTH_8 | WIDTH_16 | WIDTH_32,
	.registers = (const struct device_register[]){ { .name = NULL } },
	.node = { .name = "flash",
		  .compatible = NAMES("cfi-flash"),
		  .numbers =
			  (const struct device_property[]){ { "bank-width", 2 }, { .name = NULL } },
		  .read = flash_read_node },
	.describe = flash_describe,
	.load = flash_load,
	.open = flash_open,
	.read = flash_read,
	.write = flash_write,
	.peek = flash_peek,
	.saved = flash_saved,
	.restored = flash_restored,
};
