/* The latest findings, sealed with a CRC so that they could be trusted after a reset. */
#include "board.h"
#include "monitor.h"
#include "uart.h"

#include <stddef.h>

enum { ENTRIES = 64 };

static struct journal {
	struct finding entries[ENTRIES];
	uint32_t count;
	uint32_t crc;
} journal;

static uint32_t crc_table[256];

void journal_init(void)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
		crc_table[byte] = crc;
	}
}

static uint32_t crc32(const void *data, size_t size)
{
	const uint8_t *bytes = data;
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < size; i++)
		crc = crc >> 8 ^ crc_table[(crc ^ bytes[i]) & 0xff];
	return ~crc;
}

/* No task may see an entry without its CRC. This is the firmware's longest critical section. */
void journal_append(const struct finding *finding)
{
	uint32_t sr = interrupts_disable();

	journal.entries[journal.count++ % ENTRIES] = *finding;
	journal.crc = crc32(&journal, offsetof(struct journal, crc));
	interrupts_restore(sr);
}

uint32_t journal_checksum(void)
{
	return journal.crc;
}

void journal_print(void)
{
	for (uint32_t i = 0; i < journal.count && i < ENTRIES; i++) {
		print_number(journal.entries[i].bin, 10);
		print(" ");
	}
	print("\n");
}
