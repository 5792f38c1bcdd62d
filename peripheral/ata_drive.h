/* An ATA drive on a disk image, as seen through its task file registers. PIO transfers only. */
#ifndef PERIPHERAL_ATA_DRIVE_H
#define PERIPHERAL_ATA_DRIVE_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/field.h"
#include "support/host/disk.h"

enum task_register {
	TASK_DATA,
	TASK_FEATURES, /* the error, when read */
	TASK_COUNT,
	TASK_SECTOR,
	TASK_CYLINDER_LOW,
	TASK_CYLINDER_HIGH,
	TASK_HEAD,
	TASK_COMMAND, /* the status, when read */
	TASK_REGISTERS
};

enum { SECTOR_BYTES = 512, HEAD_SECOND_DRIVE = 0x10 };
enum { DIAGNOSE = 0x90 }; /* the one command that both drives take */

struct drive_setup {
	struct disk *disk; /* NULL if there is no drive */
	bool packet;
	uint32_t heads, sectors;
	const char *firmware;
	int32_t best_dma_mode; /* -1 for none */
	uint32_t best_pio_mode;
};

struct drive {
	struct drive_setup setup;
	uint8_t task[TASK_REGISTERS];
	uint8_t status, error;
	uint8_t heads, sectors; /* the geometry in use */
	bool interrupt_pending, standing_by;
	uint32_t block, blocks_left;
	uint16_t position; /* in `buffer`, counted in half-words */
	uint8_t buffer[SECTOR_BYTES];
};

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): `drive` names a member */
#define DRIVE_FIELDS(type, drive) \
	ARRAY_FIELD(type, drive.task), FIELD(type, drive.status), FIELD(type, drive.error), \
	FIELD(type, drive.heads), FIELD(type, drive.sectors), FIELD(type, drive.block), \
	FIELD(type, drive.blocks_left), BOUNDED_FIELD(type, drive.position, SECTOR_BYTES / 2 - 1), \
	ARRAY_FIELD(type, drive.buffer), FLAG_FIELD(type, drive.interrupt_pending), \
	FLAG_FIELD(type, drive.standing_by)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

void drive_reset(struct drive *drive);
uint32_t drive_peek(const struct drive *drive, enum task_register number);
bool drive_awaits_data(const struct drive *drive);

/* The three actions below return the cycles until the drive interrupts, or 0 if it will not. */
uint32_t drive_command(struct drive *drive, uint8_t code);
uint32_t drive_word_read(struct drive *drive); /* after TASK_DATA was read */
uint32_t drive_word_written(struct drive *drive, uint32_t word);

#endif
