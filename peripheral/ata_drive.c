#include "peripheral/ata_drive.h"

#include <string.h>

#include "support/base/bits.h"

enum { FAILED = 0x01, WANTS_DATA = 0x08, READY = 0x40 | 0x10 };
enum { DIAGNOSIS_GOOD = 0x01, ABORTED = 0x04, NOT_FOUND = 0x10, UNREADABLE = 0x40 };
enum { HEAD_NUMBER = 0x0f, HEAD_LBA = 0x40, MAX_BLOCKS = (1 << 28) - 1 };

enum ata_command {
	DEVICE_RESET = 0x08,
	RECALIBRATE = 0x10,
	READ_SECTORS = 0x20,
	WRITE_SECTORS = 0x30,
	VERIFY_SECTORS = 0x40,
	SEEK = 0x70,
	SET_GEOMETRY = 0x91,
	READ_MULTIPLE = 0xc4,
	WRITE_MULTIPLE = 0xc5,
	SET_MULTIPLE = 0xc6,
	STANDBY_IMMEDIATE = 0xe0,
	IDLE_IMMEDIATE = 0xe1,
	STANDBY = 0xe2,
	IDLE = 0xe3,
	CHECK_POWER_MODE = 0xe5,
	SLEEP = 0xe6,
	FLUSH_CACHE = 0xe7,
	IDENTIFY = 0xec,
	SET_FEATURES = 0xef,
	READ_NATIVE_MAXIMUM = 0xf8,
};

enum { NO_RETRIES = 1 }; /* added to the commands that read, write and verify */
enum { FEATURE_TRANSFER_MODE = 0x03 };

/* Cycles until the interrupt. */
enum { AT_ONCE = 4000, SOON = 40000, AFTER_SEEKING = 400000, AFTER_TESTING = 4000000 };

static uint32_t block_count(const struct drive *drive)
{
	return (uint32_t)min_u64(disk_size(drive->setup.disk) / SECTOR_BYTES, MAX_BLOCKS);
}

void drive_reset(struct drive *drive)
{
	const struct drive_setup setup = drive->setup;

	*drive = (struct drive){
		.setup = setup,
		.task = { [TASK_COUNT] = 1,
			  [TASK_SECTOR] = 1,
			  [TASK_CYLINDER_LOW] = setup.packet ? 0x14 : 0,
			  [TASK_CYLINDER_HIGH] = setup.packet ? 0xeb : 0 },
		.status = setup.packet ? 0 : READY,
		.error = DIAGNOSIS_GOOD,
		.heads = (uint8_t)setup.heads,
		.sectors = (uint8_t)setup.sectors,
	};
}

static uint32_t fail_command(struct drive *drive, uint8_t error)
{
	drive->status = READY | FAILED;
	drive->error = error;
	return SOON;
}

/* The block that the task file addresses, or UINT32_MAX if the geometry has none such. */
static uint32_t addressed_block(const struct drive *drive)
{
	const uint8_t *task = drive->task;
	uint32_t cylinder = (uint32_t)task[TASK_CYLINDER_HIGH] << 8 | task[TASK_CYLINDER_LOW];
	uint32_t head = task[TASK_HEAD] & HEAD_NUMBER;

	if (task[TASK_HEAD] & HEAD_LBA)
		return head << 24 | cylinder << 8 | task[TASK_SECTOR];
	if (!task[TASK_SECTOR] || task[TASK_SECTOR] > drive->sectors || head >= drive->heads)
		return UINT32_MAX;
	return (cylinder * drive->heads + head) * drive->sectors + task[TASK_SECTOR] - 1;
}

static void set_task_address(struct drive *drive, uint32_t block)
{
	uint8_t *task = drive->task;
	uint32_t sector = block, cylinder = block >> 8, head = block >> 24;

	if (!(task[TASK_HEAD] & HEAD_LBA) && drive->heads && drive->sectors) {
		sector = block % drive->sectors + 1;
		head = block / drive->sectors % drive->heads;
		cylinder = block / drive->sectors / drive->heads;
	}
	task[TASK_SECTOR] = (uint8_t)sector;
	task[TASK_CYLINDER_LOW] = (uint8_t)cylinder;
	task[TASK_CYLINDER_HIGH] = (uint8_t)(cylinder >> 8);
	task[TASK_HEAD] = (task[TASK_HEAD] & ~HEAD_NUMBER) | (head & HEAD_NUMBER);
}

static uint64_t block_offset(const struct drive *drive)
{
	return (uint64_t)drive->block * SECTOR_BYTES;
}

static uint32_t begin_block(struct drive *drive)
{
	bool writing = drive->task[TASK_COMMAND] == WRITE_SECTORS;

	if (drive->block >= block_count(drive))
		return fail_command(drive, NOT_FOUND);
	set_task_address(drive, drive->block);
	if (writing ? disk_is_read_only(drive->setup.disk)
		    : !disk_read(drive->setup.disk, block_offset(drive), drive->buffer,
				 SECTOR_BYTES))
		return fail_command(drive, writing ? ABORTED : UNREADABLE);
	drive->status = READY | WANTS_DATA;
	return writing ? SOON : AFTER_SEEKING;
}

static void put_word(struct drive *drive, size_t number, uint32_t value)
{
	store_be16(drive->buffer + 2 * number, value);
}

static void put_long(struct drive *drive, size_t number, uint32_t value)
{
	put_word(drive, number, value);
	put_word(drive, number + 1, value >> 16);
}

static void put_text(struct drive *drive, size_t number, size_t words, const char *text)
{
	memset(drive->buffer + 2 * number, ' ', 2 * words);
	memcpy(drive->buffer + 2 * number, text, min_u64(strlen(text), 2 * words));
}

static uint32_t cylinder_count(const struct drive *drive, uint32_t heads, uint32_t sectors)
{
	return heads && sectors ? (uint32_t)min_u64(block_count(drive) / heads / sectors, 0xffff)
				: 0;
}

static void describe_geometry(struct drive *drive)
{
	const struct drive_setup *setup = &drive->setup;
	uint32_t cylinders = cylinder_count(drive, drive->heads, drive->sectors);

	put_word(drive, 1, cylinder_count(drive, setup->heads, setup->sectors));
	put_word(drive, 3, setup->heads);
	put_word(drive, 6, setup->sectors);
	put_word(drive, 54, cylinders);
	put_word(drive, 55, drive->heads);
	put_word(drive, 56, drive->sectors);
	put_long(drive, 57, cylinders * drive->heads * drive->sectors);
	put_long(drive, 60, block_count(drive));
}

static void describe_modes(struct drive *drive)
{
	static const uint16_t dma_cycle_ns[] = { 0, 480, 150, 120 };
	static const uint16_t pio_cycle_ns[] = { 600, 383, 240, 180, 120 };
	uint32_t dma_modes = (uint32_t)(drive->setup.best_dma_mode + 1);
	uint32_t pio = drive->setup.best_pio_mode;

	put_word(drive, 49, 0x0a00 | (dma_modes ? 0x100 : 0)); /* IORDY, LBA, DMA */
	put_word(drive, 51, (uint32_t)min_u64(pio, 2) << 8);
	put_word(drive, 53, 3); /* words 54 to 58 and 64 to 70 are valid */
	put_word(drive, 63, (1U << dma_modes) - 1);
	put_word(drive, 64, ((2U << pio) - 1) >> 3);
	put_word(drive, 65, dma_cycle_ns[dma_modes]);
	put_word(drive, 66, dma_cycle_ns[dma_modes]);
	put_word(drive, 67, pio_cycle_ns[pio]);
	put_word(drive, 68, pio_cycle_ns[pio]);
}

static uint32_t identify(struct drive *drive)
{
	uint32_t sum = 0xa5;

	memset(drive->buffer, 0, sizeof(drive->buffer));
	put_word(drive, 0, 0x0040); /* not removable */
	put_text(drive, 10, 10, "ORRERY0001");
	put_text(drive, 23, 4, drive->setup.firmware);
	put_text(drive, 27, 20, "Orrery ATA disk");
	put_word(drive, 47, 0x8001); /* a multiple transfer has one sector to a block */
	put_word(drive, 50, 0x4000);
	put_word(drive, 59, 0x0101); /* the multiple setting is valid, and is one sector */
	put_word(drive, 80, 0x003e); /* ATA-1 to ATA-5 */
	put_word(drive, 82, 0x0008); /* power management is supported */
	put_word(drive, 83, 0x4000);
	put_word(drive, 84, 0x4000);
	put_word(drive, 85, 0x0008); /* power management is enabled */
	put_word(drive, 87, 0x4000);
	describe_geometry(drive);
	describe_modes(drive);
	for (size_t i = 0; i < SECTOR_BYTES; i++)
		sum += drive->buffer[i];
	put_word(drive, 255, -sum << 8 | 0xa5);
	drive->blocks_left = 1;
	drive->status = READY | WANTS_DATA;
	return SOON;
}

static void load_task_range(struct drive *drive)
{
	drive->block = addressed_block(drive);
	drive->blocks_left = drive->task[TASK_COUNT] ? drive->task[TASK_COUNT] : 256;
	drive->standing_by = false;
}

static uint32_t verify(struct drive *drive)
{
	for (load_task_range(drive); drive->blocks_left; drive->block++) {
		if (drive->block >= block_count(drive))
			return fail_command(drive, NOT_FOUND);
		set_task_address(drive, drive->block);
		drive->task[TASK_COUNT] = (uint8_t)--drive->blocks_left;
	}
	return AFTER_SEEKING;
}

/* Maps the commands that do the same on this drive to one of them. */
static uint8_t canonical_command(uint8_t code)
{
	switch (code) {
	case READ_SECTORS | NO_RETRIES:
	case READ_MULTIPLE:
		return READ_SECTORS;
	case WRITE_SECTORS | NO_RETRIES:
	case WRITE_MULTIPLE:
		return WRITE_SECTORS;
	case VERIFY_SECTORS | NO_RETRIES:
		return VERIFY_SECTORS;
	case STANDBY_IMMEDIATE:
	case SLEEP:
		return STANDBY;
	case IDLE_IMMEDIATE:
	case RECALIBRATE:
		return IDLE;
	default:
		return code;
	}
}

uint32_t drive_command(struct drive *drive, uint8_t code)
{
	uint8_t command = canonical_command(code);
	uint8_t *task = drive->task;
	uint8_t selection = task[TASK_HEAD] & HEAD_SECOND_DRIVE;

	if (!drive->setup.disk)
		return 0;
	task[TASK_COMMAND] = command;
	drive->status = READY;
	drive->error = 0;
	drive->position = 0;
	switch (command) {
	case READ_SECTORS:
	case WRITE_SECTORS:
		load_task_range(drive);
		return begin_block(drive);
	case VERIFY_SECTORS:
		return verify(drive);
	case SEEK:
		load_task_range(drive);
		return drive->block < block_count(drive) ? AFTER_SEEKING
							 : fail_command(drive, NOT_FOUND);
	case SET_MULTIPLE:
		return task[TASK_COUNT] == 1 ? AT_ONCE : fail_command(drive, ABORTED);
	case STANDBY:
	case IDLE:
		drive->standing_by = command == STANDBY;
		return SOON;
	case CHECK_POWER_MODE:
		task[TASK_COUNT] = drive->standing_by ? 0 : 0xff;
		return AT_ONCE;
	case FLUSH_CACHE:
		return SOON;
	case IDENTIFY:
		return identify(drive);
	case DEVICE_RESET:
	case DIAGNOSE:
		drive_reset(drive);
		task[TASK_HEAD] = selection;
		return AFTER_TESTING;
	case SET_GEOMETRY:
		drive->heads = (task[TASK_HEAD] & HEAD_NUMBER) + 1;
		drive->sectors = task[TASK_COUNT];
		return AFTER_SEEKING;
	case SET_FEATURES:
		return task[TASK_FEATURES] == FEATURE_TRANSFER_MODE ? AT_ONCE
								    : fail_command(drive, ABORTED);
	case READ_NATIVE_MAXIMUM:
		set_task_address(drive, block_count(drive) - 1);
		return SOON;
	default:
		return fail_command(drive, ABORTED);
	}
}

static bool is_transferring(const struct drive *drive, bool writing)
{
	return drive->setup.disk && drive->status & WANTS_DATA &&
	       (drive->task[TASK_COMMAND] == WRITE_SECTORS) == writing;
}

bool drive_awaits_data(const struct drive *drive)
{
	return is_transferring(drive, true);
}

static bool completes_block(struct drive *drive)
{
	drive->position = (drive->position + 1) % (SECTOR_BYTES / 2);
	return !drive->position;
}

static uint32_t next_block(struct drive *drive, uint32_t after_last)
{
	drive->status = READY;
	drive->blocks_left--;
	if (drive->task[TASK_COMMAND] != IDENTIFY)
		drive->task[TASK_COUNT] = (uint8_t)drive->blocks_left;
	if (!drive->blocks_left)
		return after_last;
	drive->block++;
	return begin_block(drive);
}

uint32_t drive_word_read(struct drive *drive)
{
	return is_transferring(drive, false) && completes_block(drive) ? next_block(drive, 0) : 0;
}

/* A sector goes to the image whole or not at all. */
uint32_t drive_word_written(struct drive *drive, uint32_t word)
{
	if (!is_transferring(drive, true))
		return 0;
	put_word(drive, drive->position, word);
	if (!completes_block(drive))
		return 0;
	if (!disk_write(drive->setup.disk, block_offset(drive), drive->buffer, SECTOR_BYTES))
		return fail_command(drive, ABORTED);
	return next_block(drive, SOON);
}

uint32_t drive_peek(const struct drive *drive, enum task_register number)
{
	if (!drive->setup.disk)
		return 0;
	if (number == TASK_DATA)
		return is_transferring(drive, false)
			       ? load_be16(drive->buffer + (size_t)2 * drive->position)
			       : 0;
	if (number == TASK_FEATURES)
		return drive->error;
	return number == TASK_COMMAND ? drive->status : drive->task[number];
}
