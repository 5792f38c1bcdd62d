/*
 * On the bus it is a ROM that hears of writes, so code runs from it as from any memory. Only while
 * it answers with something else than its contents are reads diverted here.
 */
#include "peripheral/flash.h"

#include <inttypes.h>
#include <string.h>

#include "mem/fill.h"
#include "support/timing_config.h"

enum { LEAST_BYTES = 16 << 20, MOST_BYTES = 128 << 20, SECTOR_BYTES = 128 << 10 };
enum { BUFFER_WORDS = 32, PIECE_BYTES = 4096, ERASED = 0xff };

/* Addresses of half-words. The chip compares their low bits only. */
enum { UNLOCK_FIRST = 0x555, UNLOCK_SECOND = 0x2aa, QUERY_ADDRESS = 0x55, COMPARED = 0x7ff };

enum command {
	ERASE_CHIP = 0x10,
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

enum status_bits { ERASE_TOGGLE = 0x04, ERASING = 0x08, TOGGLE = 0x40, INVERTED_DATA = 0x80 };

/* What reads give. */
enum mode { MODE_ARRAY, MODE_QUERY, MODE_IDENTIFY, MODE_BUSY };

/* What the next write is taken for. */
enum stage { AT_FIRST_KEY, AT_SECOND_KEY, AT_COMMAND, AT_WORD, AT_COUNT, AT_BUFFER, AT_CONFIRM };

struct flash {
	struct device dev;
	struct disk *disk; /* or NULL */
	uint32_t program_delay, erase_delay;
	uint8_t mode, stage, status;
	bool erase_prepared;
	uint32_t buffer_left, buffer_offset; /* the latter is UINT32_MAX before the first word */
	uint8_t buffer[2 * BUFFER_WORDS], last_loaded;
	struct event ready;
};

static void flash_restored(void *self)
{
	struct flash *flash = self;
	struct region *region = flash->dev.region;

	if (region->diverted == (flash->mode != MODE_ARRAY))
		return;
	region->diverted = !region->diverted;
	bus_remap(flash->dev.wiring.bus, region);
}

static void set_mode(struct flash *flash, enum mode mode)
{
	flash->mode = mode;
	flash_restored(flash);
}

static void become_ready(void *self)
{
	struct flash *flash = self;

	clock_cancel(flash->dev.wiring.clock, &flash->ready);
	set_mode(flash, MODE_ARRAY);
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
	return flash->dev.wiring.bus->memory + flash->dev.region->base;
}

/* The file's failure is reported by its set. */
static void change(struct flash *flash, uint32_t offset, const uint8_t *bytes, size_t size)
{
	if (memcmp(contents(flash) + offset, bytes, size) == 0)
		return;
	bus_overwrite(flash->dev.wiring.bus, &(struct bus_write){ flash->dev.region->base + offset,
								  bytes, size, .into_rom = true });
	if (flash->disk)
		disk_write(flash->disk, offset, bytes, size);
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
	uint8_t erased[PIECE_BYTES];

	memset(erased, ERASED, sizeof(erased));
	for (uint32_t done = 0; done < size; done += PIECE_BYTES)
		change(flash, offset + done, erased, PIECE_BYTES);
	stay_busy(flash, (uint64_t)flash->erase_delay * (size / SECTOR_BYTES), ERASING);
}

static void check_programmable(struct flash *flash, uint32_t offset, uint32_t word)
{
	if (word != 0xffff && word & ~load_be16(contents(flash) + offset))
		device_blame_guest(&flash->dev, "the guest programmed a word that was not erased; "
						"only an erase can set bits");
}

/* Words outside the page of the first wrap into it. */
static enum stage load_buffer(struct flash *flash, uint32_t offset, uint32_t word)
{
	if (flash->buffer_offset == UINT32_MAX)
		flash->buffer_offset = offset;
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

static enum stage take_command(struct flash *flash, uint32_t offset, uint8_t command)
{
	bool at_unlock_address = (offset / 2 & COMPARED) == UNLOCK_FIRST;
	bool erase_prepared = flash->erase_prepared;

	flash->erase_prepared = command == PREPARE_ERASE && at_unlock_address;
	if (erase_prepared && command == ERASE_SECTOR)
		erase(flash, offset - offset % SECTOR_BYTES, SECTOR_BYTES);
	else if (erase_prepared && command == ERASE_CHIP && at_unlock_address)
		erase(flash, 0, (uint32_t)flash->dev.region->size);
	else if (command == IDENTIFY && at_unlock_address)
		set_mode(flash, MODE_IDENTIFY);
	else if (command == PROGRAM && at_unlock_address)
		return AT_WORD;
	return command == LOAD_BUFFER ? AT_COUNT : AT_FIRST_KEY;
}

static enum stage take_key(struct flash *flash, uint32_t address, uint8_t command)
{
	if (flash->stage == AT_SECOND_KEY && address == UNLOCK_SECOND && command == SECOND_KEY)
		return AT_COMMAND;
	if (address == UNLOCK_FIRST && command == FIRST_KEY)
		return AT_SECOND_KEY;
	flash->erase_prepared = false;
	if (address == QUERY_ADDRESS && command == QUERY)
		set_mode(flash, MODE_QUERY);
	return AT_FIRST_KEY;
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
		return word < BUFFER_WORDS ? AT_BUFFER : AT_FIRST_KEY;
	case AT_BUFFER:
		return load_buffer(flash, offset, word);
	case AT_CONFIRM:
		if ((uint8_t)word == PROGRAM_BUFFER)
			program_buffer(flash);
		return AT_FIRST_KEY;
	default:
		if ((uint8_t)word == RESET)
			set_mode(flash, MODE_ARRAY);
		return flash->stage == AT_COMMAND
			       ? take_command(flash, offset, (uint8_t)word)
			       : take_key(flash, offset / 2 & COMPARED, (uint8_t)word);
	}
}

/* An operation that is to be suspended just ends, which a driver must expect anyway. */
static void write_word(struct flash *flash, uint32_t offset, uint32_t word)
{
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

static uint32_t answer_word(const struct flash *flash, uint32_t offset)
{
	static const uint8_t identity[16] = { 0x01, 0x7e, [3] = 0x19, [0xe] = 0x21, 0x01 };
	uint32_t address = offset % SECTOR_BYTES / 2;

	if (flash->mode == MODE_QUERY)
		return query_word(flash, address);
	if (flash->mode == MODE_IDENTIFY)
		return address < sizeof(identity) ? identity[address] : 0;
	return flash->mode == MODE_BUSY ? flash->status : load_be16(contents(flash) + offset);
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

	(void)err;
	region->name = section_text(section, "name", region->name);
	region->kind = REGION_ROM;
	region->chip_select.wired = true;
	region->read_delay = section_u32(section, "delayr");
	region->write_delay = section_u32(section, "delayw");
	region->size = LEAST_BYTES;
	while (region->size < min_u64(section_u32(section, "size"), MOST_BYTES))
		region->size *= 2;
	return true;
}

/* or1ksim only reads the file, so one that was made for it need not be writable. */
static bool writes_back(const struct device *device, const struct setting *file)
{
	if (!file->text || section_names(device->section, "write_back") ||
	    !disk_file_is_protected(file->text))
		return section_flag(device->section, "write_back");
	report_warning(&device->wiring.reporter,
		       "%s: %s is read-only, so what the guest programs will not be kept",
		       file->origin, file->text);
	return false;
}

static bool flash_load(void *self, struct error *err)
{
	struct flash *flash = self;
	const struct region *region = flash->dev.region;
	struct bus *bus = flash->dev.wiring.bus;
	const struct setting *file = section_setting(flash->dev.section, "file");
	const struct disk_setup setup = { file->text, file->origin, region->size, ERASED,
					  !writes_back(&flash->dev, file) };
	uint64_t size = file->text ? disk_file_size(file->text) : 0;

	if (!fill_memory(bus, region, &(struct fill){ .kind = FILL_PATTERN, .pattern = ERASED },
			 err))
		return false;
	if (!file->text)
		return true;
	if (size > region->size)
		return fail(err, "%s: %s is larger than the flash, which has %" PRIu64 " MiB",
			    file->origin, file->text, region->size >> 20);
	flash->disk = disk_open(flash->dev.wiring.disks, &setup, err);
	return flash->disk && (disk_read(flash->disk, 0, bus->memory + region->base, size) ||
			       disks_check(flash->dev.wiring.disks, err));
}

static bool flash_open(void *self, const struct section *section, struct error *err)
{
	struct flash *flash = self;

	(void)err;
	flash->program_delay = section_u32(section, "program_delay");
	flash->erase_delay = section_u32(section, "erase_delay");
	flash->ready = (struct event){ .fire = become_ready, .self = flash };
	return true;
}

static const struct field flash_saved[] = {
	BOUNDED_FIELD(struct flash, mode, MODE_BUSY),
	BOUNDED_FIELD(struct flash, stage, AT_CONFIRM),
	FIELD(struct flash, status),
	FLAG_FIELD(struct flash, erase_prepared),
	FIELD(struct flash, buffer_left),
	FIELD(struct flash, buffer_offset),
	ARRAY_FIELD(struct flash, buffer),
	FIELD(struct flash, last_loaded),
	EVENT_FIELD(struct flash, ready),
	{ .name = NULL },
};

static const struct config_key flash_keys[] = {
	DEVICE_KEYS,
	{ TEXT_KEY("name") },
	{ NUMBER_KEY("size", LEAST_BYTES, 0, UINT32_MAX) },
	{ TEXT_KEY("file") },
	{ FLAG_KEY("write_back", 1) },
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
		  .numbers = (const struct device_property[]){ { "bank-width", 2 },
							       { .name = NULL } } },
	.describe = flash_describe,
	.load = flash_load,
	.open = flash_open,
	.read = flash_read,
	.write = flash_write,
	.peek = flash_peek,
	.saved = flash_saved,
	.restored = flash_restored,
};
