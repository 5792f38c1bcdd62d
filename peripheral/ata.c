/*
 * The OpenCores OCIDEC host controller, with two drives.
 *
 * The host controller follows atahost_wb_slave.v: a rising edge of the drives' INTRQ sets STAT's
 * bit 0, which is the interrupt line. or1ksim has no INTRQ, and lowers the line in more ways.
 */
#include <stdio.h>

#include "peripheral/ata_drive.h"
#include "peripheral/device.h"

enum { CTRL, STAT, PCTR, PFTR0, PFTR1, DTR0, DTR1, HOST_REGISTERS };

enum drive_register {
	DATA = 0x40 / 4,
	ERROR_FEATURES,
	COUNT,
	SECTOR,
	CYLINDER_LOW,
	CYLINDER_HIGH,
	HEAD,
	STATUS_COMMAND,
	ALTERNATE = 0x78 / 4,
};

enum { HOLD_IN_RESET = 1, FAST_TIMING_0 = 1 << 5, DRIVES_ON = 1 << 7, INTERRUPTED = 1 };
enum { NO_INTERRUPTS = 2, SOFT_RESET = 4, BUSY = 0x80 };
enum { ABSENT, IMAGE_FILE, HOST_DISK };
enum { DRIVES = 2, HOST_DELAY = 2, BUSY_AFTER_POLL = 4000 /* cycles */ };

struct ata {
	struct device dev;
	uint32_t generation;
	uint32_t registers[HOST_REGISTERS];
	uint8_t device_control, selected;
	struct drive drives[DRIVES];
	struct event interrupt;
};

static const struct bit_field pio_fields[] = {
	{ "T1", 0, 8 }, { "T2", 8, 8 }, { "T4", 16, 8 }, { "TEOC", 24, 8 }, { .name = NULL },
};

static const struct bit_field dma_fields[] = {
	{ "TM", 0, 8 }, { "TD", 8, 8 }, { "TEOC", 24, 8 }, { .name = NULL }
};

static const struct bit_field status_fields[] = {
	{ "ERR", 0, 1 },  { "DRQ", 3, 1 }, { "DSC", 4, 1 },
	{ "DRDY", 6, 1 }, { "BSY", 7, 1 }, { .name = NULL },
};

static const struct device_register ata_registers[] = {
	WORD_REGISTER(CTRL, HOLD_IN_RESET, UINT32_MAX,
		      BIT_FIELDS({ "ARST", 0, 1 }, { "FTE0", 5, 1 }, { "FTE1", 6, 1 },
				 { "IDE_EN", 7, 1 })),
	WORD_REGISTER(STAT, 0, 0,
		      BIT_FIELDS({ "IDEIS", 0, 1 }, { "REV", 24, 4 }, { "DEV_ID", 28, 4 })),
	WORD_REGISTER(PCTR, 0, UINT32_MAX, pio_fields),
	WORD_REGISTER(PFTR0, 0, UINT32_MAX, pio_fields),
	WORD_REGISTER(PFTR1, 0, UINT32_MAX, pio_fields),
	WORD_REGISTER(DTR0, 0, 0xff00ffff, dma_fields),
	WORD_REGISTER(DTR1, 0, 0xff00ffff, dma_fields),
	WORD_REGISTER(DATA, 0, 0, NULL),
	{ "ERROR/FEATURES", 4 * ERROR_FEATURES, 0, 0,
	  BIT_FIELDS({ "ABRT", 2, 1 }, { "IDNF", 4, 1 }, { "UNC", 6, 1 }) },
	WORD_REGISTER(COUNT, 0, 0xff, NULL),
	WORD_REGISTER(SECTOR, 0, 0xff, NULL),
	WORD_REGISTER(CYLINDER_LOW, 0, 0xff, NULL),
	WORD_REGISTER(CYLINDER_HIGH, 0, 0xff, NULL),
	WORD_REGISTER(HEAD, 0, 0xff,
		      BIT_FIELDS({ "HEAD", 0, 4 }, { "DEV", 4, 1 }, { "LBA", 6, 1 })),
	{ "STATUS/COMMAND", 4 * STATUS_COMMAND, 0, 0, status_fields },
	{ "ALTSTATUS/CONTROL", 4 * ALTERNATE, 0, 0, status_fields },
	{ .name = NULL },
};

/* Every generation (key dev_id) of the RTL has all registers; or1ksim's earlier ones have fewer. */
static bool has_host_register(const struct ata *ata, uint32_t number)
{
	static const uint32_t counts[] = { [1] = PFTR0, [2] = DTR0, [3] = HOST_REGISTERS };

	return number <
	       (device_follows_or1ksim(&ata->dev) ? counts[ata->generation] : HOST_REGISTERS);
}

static bool is_resetting(const struct ata *ata)
{
	return ata->registers[CTRL] & HOLD_IN_RESET || ata->device_control & SOFT_RESET;
}

static bool reaches_task_file(const struct ata *ata, uint32_t number)
{
	return ata->registers[CTRL] & DRIVES_ON && number - DATA < TASK_REGISTERS &&
	       !is_resetting(ata);
}

/* Sets the region's delay for this access; the timing model reads it after the access. */
static void charge_access(struct ata *ata, uint32_t number)
{
	bool fast = number == DATA && ata->generation > 1 &&
		    ata->registers[CTRL] & FAST_TIMING_0 << ata->selected;
	uint32_t timing = ata->registers[fast ? PFTR0 + ata->selected : PCTR];
	uint32_t cycles = (timing & 0xff) + (timing >> 8 & 0xff) + (timing >> 16 & 0xff) + 4;

	ata->dev.region->read_delay = number < DATA ? HOST_DELAY : cycles;
	ata->dev.region->write_delay = ata->dev.region->read_delay;
}

static bool intrq(const struct ata *ata)
{
	return ata->drives[ata->selected].interrupt_pending &&
	       !(ata->device_control & NO_INTERRUPTS);
}

static void latch_interrupt(struct ata *ata)
{
	ata->registers[STAT] |= INTERRUPTED;
	device_set_irq(&ata->dev, true);
}

static void interrupt(void *self)
{
	struct ata *ata = self;
	bool was_asserted = intrq(ata);

	ata->drives[ata->selected].interrupt_pending = !device_follows_or1ksim(&ata->dev);
	if (!was_asserted && !(ata->device_control & NO_INTERRUPTS))
		latch_interrupt(ata);
}

/* or1ksim's drives show a command's result at once. */
static bool is_busy(const struct ata *ata)
{
	return !device_follows_or1ksim(&ata->dev) && ata->interrupt.scheduled;
}

/* Shortens the busy time, so that a polling driver does not pay a seek for every sector. */
static void finish_soon(struct ata *ata)
{
	if (is_busy(ata) && ata->interrupt.when > ata->dev.wiring->clock->now + BUSY_AFTER_POLL)
		device_wake_after(&ata->dev, &ata->interrupt, BUSY_AFTER_POLL);
}

/* Ends the busy time now, so that a driver that does not wait gets no late interrupt. */
static void finish_now(struct ata *ata)
{
	if (!is_busy(ata))
		return;
	clock_cancel(ata->dev.wiring->clock, &ata->interrupt);
	interrupt(ata);
}

static void withdraw_interrupt(struct ata *ata)
{
	ata->drives[ata->selected].interrupt_pending = false;
	if (device_follows_or1ksim(&ata->dev))
		device_set_irq(&ata->dev, false);
}

static void interrupt_after(struct ata *ata, uint32_t cycles)
{
	if (cycles)
		device_wake_after(&ata->dev, &ata->interrupt, cycles);
}

static void reset_drives(struct ata *ata)
{
	for (uint32_t i = 0; i < DRIVES; i++)
		drive_reset(&ata->drives[i]);
	ata->selected = 0;
	clock_cancel(ata->dev.wiring->clock, &ata->interrupt);
	withdraw_interrupt(ata);
}

/* Drive 0 answers for an absent drive 1, but for the status (ATA/ATAPI-4, 9.16.1). */
static const struct drive *answering_drive(const struct ata *ata, uint32_t number)
{
	const struct drive *drive = &ata->drives[ata->selected];

	return drive->setup.disk || device_follows_or1ksim(&ata->dev) || number == STATUS_COMMAND ||
			       number == DATA
		       ? drive
		       : &ata->drives[0];
}

static uint32_t ata_peek(const void *self, uint32_t offset, enum width width)
{
	const struct ata *ata = self;
	uint32_t number = offset / 4 == ALTERNATE ? STATUS_COMMAND : offset / 4;
	const struct drive *drive = answering_drive(ata, number);

	(void)width;
	if (has_host_register(ata, number))
		return ata->registers[number];
	if (reaches_task_file(ata, number) && !(number == STATUS_COMMAND && is_busy(ata)))
		return drive_peek(drive, number - DATA);
	if (number == STATUS_COMMAND && ata->registers[CTRL] & DRIVES_ON && drive->setup.disk)
		return BUSY;
	return 0;
}

static uint32_t ata_read(void *self, uint32_t offset, enum width width)
{
	struct ata *ata = self;
	uint32_t number = offset / 4;
	uint32_t value = ata_peek(ata, offset, width);

	charge_access(ata, number);
	if (number == STATUS_COMMAND || number == ALTERNATE)
		finish_soon(ata);
	else if (number >= DATA)
		finish_now(ata);
	if (number == DATA && reaches_task_file(ata, number))
		interrupt_after(ata, drive_word_read(&ata->drives[ata->selected]));
	else if (number == STATUS_COMMAND && reaches_task_file(ata, number))
		withdraw_interrupt(ata);
	return value;
}

static void give_command(struct ata *ata, uint8_t code)
{
	struct drive *drive;
	uint32_t cycles;

	if (code == DIAGNOSE && !device_follows_or1ksim(&ata->dev))
		reset_drives(ata);
	drive = &ata->drives[ata->selected];
	withdraw_interrupt(ata);
	cycles = drive_command(drive, code);
	/* Only or1ksim interrupts to ask for the first sector of a write. */
	if (device_follows_or1ksim(&ata->dev) || !drive_awaits_data(drive))
		interrupt_after(ata, cycles);
}

static void write_task_file(struct ata *ata, enum task_register number, uint32_t value)
{
	if (number == TASK_DATA) {
		interrupt_after(ata, drive_word_written(&ata->drives[ata->selected], value));
	} else if (number == TASK_COMMAND) {
		give_command(ata, (uint8_t)value);
	} else {
		for (uint32_t i = 0; i < DRIVES; i++)
			ata->drives[i].task[number] = (uint8_t)value;
		if (number == TASK_HEAD)
			ata->selected = (value & HEAD_SECOND_DRIVE) != 0;
	}
}

static void ata_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct ata *ata = self;
	uint32_t number = offset / 4;
	bool was_asserted;

	(void)width;
	charge_access(ata, number);
	if (number >= DATA)
		finish_now(ata);
	was_asserted = intrq(ata);
	if (number == STAT && !(value & INTERRUPTED)) {
		ata->registers[STAT] &= ~(uint32_t)INTERRUPTED;
		device_set_irq(&ata->dev, false);
	} else if (has_host_register(ata, number)) {
		register_store(&ata->registers[number], &ata_registers[number], value);
	} else if (reaches_task_file(ata, number)) {
		write_task_file(ata, number - DATA, value);
	} else if (number == ALTERNATE && ata->registers[CTRL] & DRIVES_ON) {
		ata->device_control = (uint8_t)value;
	}
	if (is_resetting(ata))
		reset_drives(ata);
	if (intrq(ata) && !was_asserted)
		latch_interrupt(ata);
}

/* A drive's registers use only the low two byte lanes, so they accept low halfwords too. */
static bool ata_describe(void *self, struct region *region, struct error *err)
{
	(void)self;
	(void)err;
	region->low_halves_from = 4 * DATA;
	return true;
}

static const struct setting *drive_setting(const struct ata *ata, uint32_t number, const char *key)
{
	char name[32];

	snprintf(name, sizeof(name), "dev_%s%u", key, (unsigned)number);
	return section_setting(ata->dev.section, name);
}

static const char *text_or(const struct setting *setting, const char *otherwise)
{
	return setting->text ? setting->text : otherwise;
}

static bool open_image(struct ata *ata, uint32_t number, struct error *err)
{
	const struct setting *type = drive_setting(ata, number, "type");
	const struct setting *file = drive_setting(ata, number, "file");
	struct disk_setup setup = {
		.path = text_or(file, number ? "ata_file1" : "ata_file0"),
		.origin = file->origin ? file->origin : type->origin,
		.read_only = drive_setting(ata, number, "read_only")->number,
		.detached = !drive_setting(ata, number, "write_back")->number,
	};
	const char *problem = NULL;

	if (type->origin ? type->number == ABSENT : !file->origin)
		return true;
	if (type->number == HOST_DISK)
		problem = "needs type = 1, also for a disk of the host's";
	setup.size = disk_file_size(setup.path);
	if (!setup.size)
		setup.size = (uint64_t)drive_setting(ata, number, "size")->number << 20;
	if (!problem && setup.size < SECTOR_BYTES)
		problem = "has no image and no size for a new one";
	if (problem) {
		report_warning(&ata->dev.wiring->reporter,
			       "%s: ATA drive %u (%s) %s; it is left out", setup.origin,
			       (unsigned)number, setup.path, problem);
		return true;
	}
	ata->drives[number].setup.disk = disk_open(ata->dev.wiring->disks, &setup, err);
	return ata->drives[number].setup.disk != NULL;
}

/* DMA is not modelled, and a driver that is offered it would use it. or1ksim offers it anyway. */
static int32_t best_dma_mode(const struct ata *ata, uint32_t number)
{
	const struct setting *mode = drive_setting(ata, number, "mwdma");

	return mode->origin || device_follows_or1ksim(&ata->dev) ? (int32_t)mode->number : -1;
}

static bool ata_open(void *self, const struct section *section, struct error *err)
{
	struct ata *ata = self;
	uint32_t *registers = ata->registers;

	ata->generation = section_u32(section, "dev_id");
	ata->interrupt = (struct event){ .fire = interrupt, .self = ata };
	registers[CTRL] = HOLD_IN_RESET;
	registers[STAT] = ata->generation << 28 | section_u32(section, "rev") << 24;
	registers[PCTR] = registers[PFTR0] = registers[PFTR1] =
		section_u32(section, "pio_mode0_teoc") << 24 |
		section_u32(section, "pio_mode0_t4") << 16 |
		section_u32(section, "pio_mode0_t2") << 8 | section_u32(section, "pio_mode0_t1");
	if (ata->generation == 3)
		registers[DTR0] = registers[DTR1] = section_u32(section, "dma_mode0_teoc") << 24 |
						    section_u32(section, "dma_mode0_td") << 8 |
						    section_u32(section, "dma_mode0_tm");
	for (uint32_t i = 0; i < DRIVES; i++) {
		ata->drives[i].setup = (struct drive_setup){
			.packet = drive_setting(ata, i, "packet")->number,
			.heads = (uint32_t)drive_setting(ata, i, "heads")->number,
			.sectors = (uint32_t)drive_setting(ata, i, "sectors")->number,
			.firmware = text_or(drive_setting(ata, i, "firmware"), "02207031"),
			.best_dma_mode = best_dma_mode(ata, i),
			.best_pio_mode = (uint32_t)drive_setting(ata, i, "pio")->number,
		};
		if (!open_image(ata, i, err))
			return false;
	}
	reset_drives(ata);
	return true;
}

static const struct field ata_saved[] = {
	ARRAY_FIELD(struct ata, registers),
	FIELD(struct ata, device_control),
	BOUNDED_FIELD(struct ata, selected, DRIVES - 1),
	DRIVE_FIELDS(struct ata, drives[0]),
	DRIVE_FIELDS(struct ata, drives[1]),
	EVENT_FIELD(struct ata, interrupt),
	{ .name = NULL },
};

/* clang-format off */
#define BYTE_KEY(key, start) { NUMBER_KEY(key, start, 0, 0xff) }

/* Outside a drive's block in the configuration, a short name such as "file" means drive 0. */
#define DRIVE_KEY(kind, key, ...) \
	{ kind("dev_" key "0", __VA_ARGS__), .alias = (key) }, { kind("dev_" key "1", __VA_ARGS__) }
#define DRIVE_TEXT_KEY(key) \
	{ TEXT_KEY("dev_" key "0"), .alias = (key) }, { TEXT_KEY("dev_" key "1") }
/* clang-format on */

static const struct config_key ata_keys[] = {
	DEVICE_KEYS,
	{ NUMBER_KEY("dev_id", 1, 1, 3) },
	{ NUMBER_KEY("rev", 0, 0, 0xf) },
	BYTE_KEY("pio_mode0_t1", 6),
	BYTE_KEY("pio_mode0_t2", 28),
	BYTE_KEY("pio_mode0_t4", 2),
	BYTE_KEY("pio_mode0_teoc", 23),
	BYTE_KEY("dma_mode0_tm", 4),
	BYTE_KEY("dma_mode0_td", 21),
	BYTE_KEY("dma_mode0_teoc", 21),
	DRIVE_KEY(NUMBER_KEY, "type", ABSENT, ABSENT, HOST_DISK),
	DRIVE_TEXT_KEY("file"),
	DRIVE_KEY(NUMBER_KEY, "size", 0, 0, 128 << 10),
	DRIVE_KEY(FLAG_KEY, "read_only", 0),
	DRIVE_KEY(FLAG_KEY, "write_back", 1),
	DRIVE_KEY(FLAG_KEY, "packet", 0),
	DRIVE_KEY(NUMBER_KEY, "heads", 7, 1, 16),
	DRIVE_KEY(NUMBER_KEY, "sectors", 32, 1, 255),
	DRIVE_TEXT_KEY("firmware"),
	DRIVE_KEY(NUMBER_KEY, "mwdma", 2, -1, 2),
	DRIVE_KEY(NUMBER_KEY, "pio", 4, 0, 4),
	{ .name = NULL },
};

const struct device_type ata_type = {
	.section = { .name = "ata", .repetition = SECTION_ADDS, .keys = ata_keys, .units = DRIVES },
	.size = sizeof(struct ata),
	.span = 0x80,
	.widths = WIDTH_32,
	.registers = ata_registers,
	.describe = ata_describe,
	.open = ata_open,
	.read = ata_read,
	.write = ata_write,
	.peek = ata_peek,
	.saved = ata_saved,
};
