#include "testsuite/unit/device_traffic.h"

#include <string.h>

#include "support/base/digest.h"

#define ANY UINT32_MAX

enum { MOST_WRITES = 8 };

/* Writes that chance would never find in the right order. The last is made `repeats` more times. */
struct phrase {
	const char *section; /* the start of its name */
	uint32_t count;
	struct {
		uint32_t offset, value;
	} writes[MOST_WRITES];
	uint32_t repeats;
};

/* clang-format off */
#define UNLOCK { 0xaaa, 0xaa }, { 0x554, 0x55 }
#define SELECT_SECTOR { 0, 0x80 }, { 0x78, 0 }, { 0x50, 0 }, { 0x54, 0 }, { 0x58, 0x40 }

static const struct phrase phrases[] = {
	{ "cfi_flash", 4, { UNLOCK, { 0xaaa, 0xa0 }, { ANY, ANY } }, 0 },
	{ "cfi_flash", 3, { UNLOCK, { 0xaaa, 0x90 } }, 0 },
	{ "cfi_flash", 3, { UNLOCK, { 0xaaa, 0x80 } }, 0 },
	{ "cfi_flash", 3, { UNLOCK, { ANY, 0x30 } }, 0 },
	{ "cfi_flash", 5, { UNLOCK, { ANY, 0x25 }, { ANY, 1 }, { ANY, ANY } }, 0 },
	{ "cfi_flash", 1, { { ANY, 0x29 } }, 1 },
	{ "cfi_flash", 1, { { 0xaa, 0x98 } }, 0 },
	{ "cfi_flash", 1, { { 0, 0xf0 } }, 0 },
	{ "ata", 6, { SELECT_SECTOR, { 0x5c, 0x20 } }, 0 },
	{ "ata", 7, { SELECT_SECTOR, { 0x5c, 0x30 }, { 0x40, ANY } }, 200 },
	{ "ata", 1, { { 0x40, ANY } }, 100 },
	{ "ata", 2, { { 0, 0x80 }, { 0x5c, 0xec } }, 0 },
	{ "ata", 2, { { 0x5c, 0x91 }, { 0x5c, 0xf8 } }, 0 },
	{ "dma", 5, { { 4, 3 }, { 0x24, 0x30040 }, { 0x28, 0x100 }, { 0x30, ANY }, { 0x20, 0xe0059 } }, 0 },
	{ "dma", 3, { { 0, 0 }, { 0x58, ANY }, { 0x40, 0x60181 } }, 0 },
	{ "vga", 3, { { 8, 30 }, { 0xc, 20 }, { 0x14, 0x100 } }, 0 },
	{ "virtio", 7, { { 0x70, 0 }, { 0x38, 0x40000 }, { 0x80, 0x100000 }, { 0x90, 0x200000 },
			 { 0xa0, 0x300000 }, { 0x44, 0x1000000 }, { 0x70, 0xf000000 } }, 0 },
	{ "goldfish_rtc", 4, { { 4, 0 }, { 0, 0 }, { 0x10, 0x1000000 }, { 8, 0x100000 } }, 0 },
	{ "kbd", 2, { { 4, 0x60 }, { 0, ANY } }, 0 },
};
/* clang-format on */

struct traffic {
	struct device_bench *bench;
	struct seeded *random;
	uint64_t digest;
};

static void note(struct traffic *traffic, uint64_t value)
{
	traffic->digest = digest_bytes(traffic->digest, (const uint8_t *)&value, sizeof(value));
}

static void note_output(void *self, const uint8_t *bytes, size_t size)
{
	struct traffic *traffic = self;

	traffic->digest = digest_bytes(traffic->digest, bytes, size);
}

static uint32_t any_value(const struct traffic *traffic)
{
	struct seeded *random = traffic->random;
	uint32_t word = seeded_word(random);
	const uint32_t values[] = {
		word,
		word,
		word & 0xff,
		word & 0xf,
		1U << word % 32,
		0,
		UINT32_MAX - word % 8,
		word % BENCH_RAM_BYTES,
		BENCH_RAM_BYTES - word % 64,
		traffic->bench->device->region->base + word % 0x80,
	};

	return SEEDED_PICK(random, values);
}

static uint32_t any_offset(const struct traffic *traffic)
{
	const struct device *device = traffic->bench->device;
	const struct device_register *registers = device->registers;
	uint32_t count = 0;

	while (registers[count].name)
		count++;
	if (count && !seeded_one_in(traffic->random, 3))
		return registers[seeded_below(traffic->random, count)].offset;
	if (seeded_one_in(traffic->random, 2))
		return seeded_below(traffic->random,
				    (uint32_t)min_u64(device->region->size, 0x100));
	return seeded_below(traffic->random, (uint32_t)device->region->size);
}

static enum width any_width(const struct traffic *traffic)
{
	uint32_t width;

	do
		width = 1U << seeded_below(traffic->random, 3);
	while (!(traffic->bench->device->region->widths & width));
	return width;
}

static void write_at(struct traffic *traffic, uint32_t offset, enum width width, uint32_t value)
{
	struct device_bench *bench = traffic->bench;

	offset = (offset == ANY ? any_offset(traffic) : offset) & -width;
	value = (value == ANY ? any_value(traffic) : value) & UINT32_MAX >> (32 - 8 * width);
	note(traffic, bus_write(&bench->bus, bench->device->region->base + offset, width, value));
}

static void read_some(struct traffic *traffic)
{
	struct device_bench *bench = traffic->bench;
	enum width width = any_width(traffic);
	uint32_t address = bench->device->region->base + (any_offset(traffic) & -width);

	for (uint32_t times = seeded_one_in(traffic->random, 8) ? 200 : 1; times; times--) {
		uint32_t value = 0;

		bus_read(&bench->bus, address, width, &value);
		note(traffic, value);
	}
}

static void say_phrase(struct traffic *traffic)
{
	const struct device *device = traffic->bench->device;
	const struct phrase *phrase = &SEEDED_PICK(traffic->random, phrases);
	enum width width = strcmp(phrase->section, "cfi_flash") == 0
				   ? WIDTH_16
				   : 1U << log2_u64(device->region->widths);

	if (strncmp(phrase->section, device->type->section.name, strlen(phrase->section)) != 0)
		return;
	for (uint32_t i = 0; i < phrase->count + phrase->repeats; i++) {
		uint32_t at = (uint32_t)min_u64(i, phrase->count - 1);

		write_at(traffic, phrase->writes[at].offset, width, phrase->writes[at].value);
	}
}

/* It reads as text, as a VAPI packet or as the start of a packet file. */
static void send_input(struct traffic *traffic)
{
	struct device *device = traffic->bench->device;
	uint8_t bytes[8] = { 0 };

	if (!device->channel || !device->type->take_input)
		return;
	bytes[seeded_one_in(traffic->random, 2) ? 0 : 3] =
		(uint8_t)seeded_below(traffic->random, 9);
	store_be32(bytes + 4, any_value(traffic));
	channel_inject(device->channel, bytes, sizeof(bytes));
	/* So that the channel's state holds all of it. */
	channel_peek(device->channel, CHANNEL_MAX_PEEK);
	device->type->take_input(device);
}

uint64_t run_traffic(struct device_bench *bench, struct seeded *random, uint32_t steps)
{
	struct traffic traffic = { bench, random, 0 };

	if (bench->device->channel)
		channel_observe(bench->device->channel, note_output, &traffic);
	for (; steps; steps--) {
		uint32_t choice = seeded_below(random, 16);

		if (choice < 4)
			write_at(&traffic, ANY, any_width(&traffic), ANY);
		else if (choice < 8)
			read_some(&traffic);
		else if (choice < 13)
			say_phrase(&traffic);
		else if (choice < 15)
			bench_wait(bench, seeded_below(random, 1U << seeded_below(random, 14)));
		else
			send_input(&traffic);
		note(&traffic, bench->device->irq.raised);
		note(&traffic, bench->clock.deadline);
		note(&traffic, bench->bus.main->read_delay + bench->bus.main->hidden_bytes);
	}
	if (bench->device->channel)
		channel_observe(bench->device->channel, NULL, NULL);
	return traffic.digest;
}
